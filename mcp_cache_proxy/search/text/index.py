"""A part's passages, folded for scanning. A scan finds its first hit before an inverted index would be built."""

from functools import cached_property

from mcp_cache_proxy.documents.part import Part
from mcp_cache_proxy.search.text.words import fold

_BATCH = 128


class Index:
    """Passages are kept joined in batches, and a batch is split only once a search has a match in it."""

    def __init__(self, view: Part) -> None:
        self.view = view
        self.count = len(view.passages)
        self._batches = [fold(view.joined(start, start + _BATCH)) for start in range(0, self.count, _BATCH)]
        self._split: dict[int, list[str]] = {}
        self.mean_chars = max(sum(map(len, self._batches)) / max(self.count, 1), 1)

    def folded(self, number: int) -> str:
        batch, place = divmod(number, _BATCH)
        return (self._split.get(batch) or self._passages(batch))[place]

    def holding(self, needle: str) -> list[int]:
        """The passages in which these characters stand."""
        return [
            number
            for batch, joined in enumerate(self._batches)
            if needle in joined
            for number, folded in enumerate(self._passages(batch), batch * _BATCH)
            if needle in folded
        ]

    @cached_property
    def rough_cuts(self) -> list[int]:
        return self.view.rough_cuts()

    def _passages(self, batch: int) -> list[str]:
        if batch not in self._split:
            start, split = batch * _BATCH, self._batches[batch].split("\0")
            sound = len(split) == min(_BATCH, self.count - start)  # Unless the text itself has a NUL.
            self._split[batch] = split if sound else [*map(fold, self.view.passages[start : start + _BATCH])]
        return self._split[batch]
