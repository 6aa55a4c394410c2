"""A part's passages, folded for scanning. A scan finds its first hit before an inverted index would be built."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from mcp_cache_proxy.documents.part import Part
from mcp_cache_proxy.search.composing import legible
from mcp_cache_proxy.search.text.words import fold
from mcp_cache_proxy.support import cancellation

_BATCH = 128


class Index:
    """Passages are kept joined in batches, and a batch is split only once a search has a match in it."""

    def __init__(self, part: Part) -> None:
        self.part = part
        self.count = len(part.passages)
        self._batches = [self._batch(start) for start in range(0, self.count, _BATCH)]
        self._split: dict[int, list[str]] = {}
        self.mean_chars = max(sum(map(len, self._batches)) / max(self.count, 1), 1)

    def text(self, number: int) -> str:
        """A passage, with the offsets that it has when folded."""
        return legible(self.part.passages[number])

    def folded(self, number: int) -> str:
        batch, place = divmod(number, _BATCH)
        return (self._split.get(batch) or self._passages(batch))[place]

    def holding(self, needle: str) -> list[int]:
        """The passages in which these characters stand."""
        cancellation.check()
        return [
            number
            for batch, joined in enumerate(self._batches)
            if needle in joined
            for number, folded in enumerate(self._passages(batch), batch * _BATCH)
            if needle in folded
        ]

    @cached_property
    def rough_cuts(self) -> list[int]:
        return self.part.rough_cuts()

    def _batch(self, start: int) -> str:
        cancellation.check()
        return _folded(self.part.joined(start, start + _BATCH), "\0")

    def _passages(self, batch: int) -> list[str]:
        if batch not in self._split:
            numbers = range(self.count)[batch * _BATCH :][:_BATCH]
            split = self._batches[batch].split("\0")
            sound = len(split) == len(numbers)  # Unless the text itself has a NUL.
            self._split[batch] = split if sound else [fold(self.text(number)) for number in numbers]
        return self._split[batch]


def _folded(text: str, separator: str = "\n") -> str:
    """Piece by piece, since ASCII is many times quicker and one other character must not slow all."""
    if text.isascii():
        return text.lower()
    return separator.join(piece.lower() if piece.isascii() else fold(legible(piece)) for piece in text.split(separator))


class Indexes:
    """Those of one document, each built when it is first needed."""

    def __init__(self) -> None:
        self._whole: dict[Part, Index] = {}

    def of(self, parts: Iterable[Part], needles: Sequence[str]) -> list[Index]:
        """Enough of each part to hold every passage that has one of the needles."""
        return [self._of(part, needles) for part in parts]

    def _of(self, part: Part, needles: Sequence[str]) -> Index:
        if part not in self._whole:
            if needles and (narrowed := part.narrowed(needles, _folded)) is not part:
                return Index(narrowed)
            self._whole[part] = Index(part)
        return self._whole[part]
