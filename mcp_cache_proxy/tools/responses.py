"""Stored responses, decoded. The latest few stay in memory, since searches come in bursts."""

import contextlib
import functools
import gc
import threading
from pathlib import Path
from typing import Literal

from mcp_cache_proxy.documents.document import Document
from mcp_cache_proxy.protocol.result import Result
from mcp_cache_proxy.search.links import Links
from mcp_cache_proxy.search.modes import Searcher
from mcp_cache_proxy.store import Entry, Gone, Store, StoreError
from mcp_cache_proxy.store.chunks import damaged
from mcp_cache_proxy.support import system
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.worker import Workers
from mcp_cache_proxy.tools.changes import compare
from mcp_cache_proxy.tools.response import Response

_KEPT = 4
_KEPT_BYTES = 20_000_000
_COLLECTED_BYTES = 1_500_000
"""Responses that were let go weigh some four times their size, until the collector has run."""
_LARGE_BYTES = 5_000_000
"""After one of this size, the workers and the system's heap are worth emptying too."""

type Attachment = Literal["earlier", "embeddings", "title"]
"""The id of the result that this one follows, the vectors of semantic search, and the title for lists."""


class Responses:
    def __init__(self, store: Store, workers: Workers, model_dir: Path | None) -> None:
        self._store, self._workers, self._model_dir = store, workers, model_dir
        self._recent: dict[str, Response] = {}
        self._dropped_bytes = 0
        self._lock = threading.Lock()

    def new(self, entry: Entry, result: Result) -> Response:
        return Response(entry, result, functools.partial(self.searcher, response_id=entry.id))

    def searcher(self, document: Document, response_id: str = "") -> Searcher:
        """It can reach the stored responses, also where the document is none of them."""
        return Searcher(document, self._workers, self._model_dir, _StoredLinks(self, response_id))

    def open(self, response_id: str) -> Response:
        """Counts as a use. Raises Gone or Damaged."""
        entry = self._store.get(response_id)
        if not (response := self._recent.get(response_id)):
            self.make_room(entry.size_bytes)
            try:
                response = self.new(entry, Result.in_line(self._store.read(response_id), entry.path))
            except ValueError, KeyError:
                raise damaged(response_id) from None
        response.entry = entry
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
            recent, largest = self._recent, 0
            while recent and (
                len(recent) >= _KEPT or size_bytes + sum(r.entry.size_bytes for r in recent.values()) > _KEPT_BYTES
            ):
                size = recent.pop(next(iter(recent))).entry.size_bytes
                largest, self._dropped_bytes = max(largest, size), self._dropped_bytes + size
            if self._dropped_bytes < _COLLECTED_BYTES:
                return
            self._dropped_bytes = 0
        gc.collect()  # A document's parts refer to one another, and the collector goes by objects, not by their size.
        if largest >= _LARGE_BYTES:
            self._workers.rest()  # An idle one keeps the document that it last searched.
            system.release_memory()

    def attach(self, response_id: str, name: Attachment, data: bytes) -> None:
        """An attachment goes with its entry. Nothing depends on one, so neither this nor `attachment` fails."""
        with contextlib.suppress(StoreError):
            self._store.attach(response_id, name, data)

    def attachment(self, response_id: str, name: Attachment) -> bytes:
        try:
            return self._store.attachment(response_id, name) or b""
        except StoreError:
            return b""

    def rest(self) -> None:
        """Let go of all that can be made again."""
        with self._lock:
            self._recent.clear()
        self._workers.rest()


class _StoredLinks(Links):
    def __init__(self, responses: Responses, response_id: str) -> None:
        self._responses, self.response_id = responses, response_id

    def other(self, response_id: str) -> Document:
        return self._other(response_id).document

    def changes(self) -> str:
        if not (earlier_id := self._responses.attachment(self.response_id, "earlier").decode()):
            raise UserError("No earlier result of the same page or call was stored, so there is nothing to compare.")
        response = self._responses.open(self.response_id)
        return compare(self._other(earlier_id), response).in_full()

    def load_embeddings(self) -> bytes:
        return self._responses.attachment(self.response_id, "embeddings")

    def save_embeddings(self, embeddings: bytes) -> None:
        self._responses.attach(self.response_id, "embeddings", embeddings)

    def _other(self, response_id: str) -> Response:
        """Its loss must not read as the loss of the response that was asked about."""
        try:
            return self._responses.open(response_id)
        except Gone as error:
            raise UserError(str(error)) from None
