"""One stored result, decoded."""

from collections.abc import Callable
from functools import cached_property

from mcp_cache_proxy.documents.document import Document
from mcp_cache_proxy.formats.unwrap import document_of
from mcp_cache_proxy.protocol.result import Result
from mcp_cache_proxy.search.modes import Searcher
from mcp_cache_proxy.store import Entry
from mcp_cache_proxy.support.guard import guarded
from mcp_cache_proxy.support.limits import Limits


class Response:
    def __init__(self, entry: Entry, result: Result, searcher_of: Callable[[Document], Searcher]) -> None:
        """The `result` itself is not kept, since it holds on to the server's whole line."""
        self.entry, self.texts, self.uris, self.other_blocks = entry, result.texts, result.uris, result.other_blocks
        self.is_outlined = False
        """Whether the model has been given its outline, which a search without a hit then need not repeat."""
        self._searcher_of = searcher_of
        self._searchers: dict[bool, Searcher] = {}
        self._chunk_starts: dict[tuple[Limits, int], list[int]] = {}

    @cached_property
    def text(self) -> str:
        return "\n".join(self.texts)

    @property
    def document(self) -> Document:
        return self.examined(lambda document: document)

    def examined[T](self, work: Callable[[Document], T]) -> T:
        return self.searched(lambda searcher: work(searcher.document))

    def searched[T](self, work: Callable[[Searcher], T]) -> T:
        """A bug in a format must cost neither the summary nor the search: the work is done again on plain text."""
        return guarded(
            "reading a result as plain text",
            lambda: work(self._searcher(plain=False)),
            lambda _: work(self._searcher(plain=True)),
        )

    def chunk_starts(self, limits: Limits, chunk_chars: int) -> list[int]:
        """Where each chunk starts, and where the last one ends."""
        if (limits, chunk_chars) not in self._chunk_starts:
            starts = list(limits.chunk_starts(self.text, chunk_chars)) or [0]
            self._chunk_starts[limits, chunk_chars] = [*starts, len(self.text)]
        return self._chunk_starts[limits, chunk_chars]

    def _searcher(self, plain: bool) -> Searcher:
        if plain not in self._searchers:
            self._searchers[plain] = self._searcher_of(document_of(self.texts, plain=plain))
        return self._searchers[plain]
