"""A part's passages, folded for scanning. A scan finds its first hit before an inverted index would be built."""

from functools import cached_property
from itertools import compress, count, repeat
from operator import contains, gt

from mcp_cache_proxy.formats import View
from mcp_cache_proxy.formats.excerpt import SHORTEST_PASSAGE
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

    @cached_property
    def rough_cuts(self) -> list[int]:
        """The passages that had to end in the middle of a run of text, perhaps of a word."""
        long = compress(count(), map(gt, map(len, self.folded), repeat(SHORTEST_PASSAGE)))
        return [number for number in long if not self.folded[number][-1].isspace() and self.view.runs_on(number)]

    def holding(self, needle: str) -> list[int]:
        """The passages in which these characters stand."""
        return list(compress(count(), map(contains, self.folded, repeat(needle))))
