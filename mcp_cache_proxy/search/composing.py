"""Searching text as it looks: an accent may be a character of its own (NFD), as in names that macOS wrote."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable
from functools import cached_property

_JOINING = (
    "\u0300-\u036f\u0653-\u0655\u093c\u09be\u09d7\u0b3e\u0b56\u0b57\u0bbe\u0bd7\u0c56\u0cc2\u0cd5\u0cd6\u0d3e\u0d57"
    "\u0dca\u0dcf\u0ddf\u102e\u1161-\u11c2\u3099\u309a"
)
"""What NFC may join to the character before. Normalising only there is several times faster than all of a text."""
_INVISIBLE = "\xad\u200b\u2060\ufeff"
_LOOK_ALIKES = "\ufb00-\ufb06\uff10-\uff19\uff21-\uff3a\uff41-\uff5a"
"""Ligatures, as PDFs have them, and full-width letters and digits."""
_LONGEST_RUN = 30
"""Unicode's own limit for a run of marks. Sorting a longer one takes quadratic time."""


def composed(text: str) -> str:
    return _normalised(text, "")


def legible(text: str) -> str:
    """With words spelled as a reader would type them."""
    return _normalised(text, _INVISIBLE + _LOOK_ALIKES)


def _normalised(text: str, replaced: str) -> str:
    if text.isascii():
        return text
    pieces = re.split(f"([{_JOINING}{replaced}][{_JOINING}]{{0,{_LONGEST_RUN}}})", text)
    for at in range(1, len(pieces), 2):
        before, run = pieces[at - 1], unicodedata.normalize("NFKC", pieces[at].lstrip(_INVISIBLE))
        pieces[at - 1], pieces[at] = before[:-1], unicodedata.normalize("NFC", before[-1:] + run)
    return "".join(pieces)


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
