"""How often a character occurs before an offset, for many offsets in one long text."""

from itertools import accumulate

_BLOCK_CHARS = 4096


class Tally:
    def __init__(self, text: str, character: str) -> None:
        self._text, self._character = text, character
        counts = (text.count(character, at, at + _BLOCK_CHARS) for at in range(0, len(text), _BLOCK_CHARS))
        self._before_block = [0, *accumulate(counts)]

    def before(self, offset: int) -> int:
        block = min(offset, len(self._text)) // _BLOCK_CHARS
        return self._before_block[block] + self._text.count(self._character, block * _BLOCK_CHARS, offset)
