"""What comes before an offset, for many offsets in one long text."""

from bisect import bisect_right
from collections.abc import Callable
from itertools import accumulate

_BLOCK_CHARS = 4096


class Tally:
    """How often a character occurs."""

    def __init__(self, text: str, character: str) -> None:
        self._text, self._character = text, character
        counts = (text.count(character, at, at + _BLOCK_CHARS) for at in range(0, len(text), _BLOCK_CHARS))
        self._before_block = [0, *accumulate(counts)]

    def before(self, offset: int) -> int:
        block = min(offset, len(self._text)) // _BLOCK_CHARS
        return self._before_block[block] + self._text.count(self._character, block * _BLOCK_CHARS, offset)


class DecodedLines:
    """The lines of a text, by offsets in what `decode` makes of it: there, an escaped line break is one too."""

    def __init__(self, text: str, decode: Callable[[str], str]) -> None:
        self._ends = list(accumulate(len(decode(line)) + 1 for line in text.split("\n")))

    def before(self, offset: int) -> int:
        return bisect_right(self._ends, offset)
