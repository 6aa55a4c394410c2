"""A part's passages, folded for scanning. A scan finds its first hit before an inverted index would be built."""

from itertools import compress, count, repeat
from operator import contains

from mcp_cache_proxy.formats import View
from mcp_cache_proxy.search.words import fold

_BATCH = 256


class Index:
    def __init__(self, view: View) -> None:
        self.view = view
        self.folded: list[str] = []
        passages = view.passages
        for start in range(0, len(passages), _BATCH):
            batch = passages[start : start + _BATCH]
            folded = fold("\0".join(batch)).split("\0")
            self.folded += folded if len(folded) == len(batch) else map(fold, batch)
        self.mean_chars = sum(map(len, self.folded)) / max(len(self.folded), 1)

    def holding(self, needle: str) -> list[int]:
        """The passages in which these characters stand."""
        return list(compress(count(), map(contains, self.folded, repeat(needle))))
