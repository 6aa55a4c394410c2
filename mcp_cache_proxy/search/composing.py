"""Searching text as it looks: an accent may be a character of its own (NFD), as in names that macOS wrote."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable
from functools import cached_property

_INVISIBLE = "\xad\u200b\u2060\ufeff"
_LOOK_ALIKES = f"[{_INVISIBLE}\ufb00-\ufb06\uff10-\uff19\uff21-\uff3a\uff41-\uff5a]"
"""Soft hyphens and spaces without width; ligatures, as PDFs have them; full-width letters and digits."""


def composed(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def legible(text: str) -> str:
    """With words spelled as a reader would type them."""
    return text if text.isascii() else re.sub(_LOOK_ALIKES, _plainly, composed(text))


def _plainly(found: re.Match[str]) -> str:
    return "" if found[0] in _INVISIBLE else unicodedata.normalize("NFKC", found[0])


class Respelled:
    """A text as `composed` or `legible` spells it, and the way back from its offsets."""

    def __init__(self, original: str, respell: Callable[[str], str]) -> None:
        self._original, self._respell = original, respell
        self.text = respell(original)

    def original_offset(self, offset: int) -> int:
        ends, shifts = self._shifts
        return max(offset + shifts[bisect_right(ends, offset) - 1], 0)

    @cached_property
    def _shifts(self) -> tuple[list[int], list[int]]:
        """Where each run that changed its length ends, and how much shorter the text is from there on."""
        ends, shifts = [0], [0]
        if self.text != self._original:
            for run in re.finditer(r"[\x00-\x7f]?[^\x00-\x7f]+", self._original):
                if shorter := len(run[0]) - len(self._respell(run[0])):
                    shifts.append(shifts[-1] + shorter)
                    ends.append(run.end() - shifts[-1])
        return ends, shifts
