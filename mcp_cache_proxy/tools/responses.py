"""Stored responses, decoded. The latest few stay in memory, since searches come in bursts."""

import contextlib
import gc
import threading
from functools import cached_property
from pathlib import Path

from mcp_cache_proxy.documents.document import Document
from mcp_cache_proxy.formats.unwrap import document_of
from mcp_cache_proxy.protocol.result import Result
from mcp_cache_proxy.search.modes import Searcher
from mcp_cache_proxy.store import Entry, Store, StoreError
from mcp_cache_proxy.store.chunks import damaged
from mcp_cache_proxy.support.limits import Limits
from mcp_cache_proxy.support.worker import Workers

_KEPT = 4
_KEPT_BYTES = 20_000_000


class Response:
    def __init__(self, entry: Entry, result: Result, workers: Workers) -> None:
        self.entry, self.result = entry, result
        self._workers = workers
        self._chunk_starts: dict[tuple[Limits, int], list[int]] = {}

    @cached_property
    def searcher(self) -> Searcher:
        try:
            return Searcher(document_of(self.result.texts), self._workers)
        except Exception:  # A payload that cannot be unwrapped is still text.
            return Searcher(document_of(self.result.texts, plain=True), self._workers)

    @property
    def document(self) -> Document:
        return self.searcher.document

    def chunk_starts(self, limits: Limits, chunk_chars: int) -> list[int]:
        """Where each chunk starts, and where the last one ends."""
        if (limits, chunk_chars) not in self._chunk_starts:
            text = self.document.text
            self._chunk_starts[limits, chunk_chars] = [
                *(limits.chunk_starts(text, chunk_chars) if text else [0]),
                len(text),
            ]
        return self._chunk_starts[limits, chunk_chars]


class _Embeddings:
    """Attached to the entry, so that they go with it."""

    def __init__(self, store: Store, entry_id: str) -> None:
        self._store, self._entry_id = store, entry_id

    def load(self) -> bytes:
        with contextlib.suppress(StoreError):
            return self._store.attachment(self._entry_id, "embeddings") or b""
        return b""

    def save(self, embeddings: bytes) -> None:
        with contextlib.suppress(StoreError):
            self._store.attach(self._entry_id, "embeddings", embeddings)


class Responses:
    def __init__(self, store: Store, workers: Workers, model_dir: Path | None = None) -> None:
        self.store, self.workers = store, workers
        self._model_dir = model_dir
        self._recent: dict[str, Response] = {}
        self._dropped_bytes = 0
        self._lock = threading.Lock()

    def open(self, response_id: str) -> Response:
        """Counts as a use. Raises Gone or Damaged."""
        entry = self.store.get(response_id)
        if not (response := self._recent.get(response_id)):
            try:
                response = Response(entry, Result.in_line(self.store.read(response_id), entry.path), self.workers)
            except ValueError, KeyError:
                raise damaged(response_id) from None
        response.entry = entry
        response.searcher.model_dir, response.searcher.shelf = self._model_dir, _Embeddings(self.store, response_id)
        self.keep(response)
        return response

    def keep(self, response: Response) -> None:
        with self._lock:
            self._recent.pop(response.entry.id, None)
        self.make_room(response.entry.size_bytes)
        with self._lock:
            self._recent[response.entry.id] = response

    def make_room(self, size_bytes: int) -> None:
        """Let go of the oldest responses, until one of this size can be kept."""
        with self._lock:
            recent = self._recent
            while recent and (
                len(recent) >= _KEPT or size_bytes + sum(r.entry.size_bytes for r in recent.values()) > _KEPT_BYTES
            ):
                self._dropped_bytes += recent.pop(next(iter(recent))).entry.size_bytes
            collect = self._dropped_bytes > _KEPT_BYTES // 4
            self._dropped_bytes *= not collect
        if collect:  # A document's parts refer to one another, and the collector goes by objects, not by their size.
            gc.collect()

    def rest(self) -> None:
        """Let go of all that can be made again."""
        with self._lock:
            self._recent.clear()
        self.workers.rest()
