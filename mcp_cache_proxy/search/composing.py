"""Searching text whose accents are separate characters (NFD), as macOS writes names, like any other."""

import re
import unicodedata
from bisect import bisect_right
from functools import cached_property


def composed(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFC", text)


class Composed:
    """A text in NFC, and the way back from its offsets."""

    def __init__(self, original: str) -> None:
        self._original, self.text = original, composed(original)

    def original_offset(self, offset: int) -> int:
        if len(self.text) == len(self._original):
            return offset
        ends, shifts = self._shifts
        return offset + shifts[bisect_right(ends, offset) - 1]

    @cached_property
    def _shifts(self) -> tuple[list[int], list[int]]:
        """Where each run that composing shortened ends, and how much shorter the text is from there on."""
        ends, shifts = [0], [0]
        for run in re.finditer(r"(?s)[\x00-\x7f]?[^\x00-\x7f]+", self._original):
            if shorter := len(run[0]) - len(composed(run[0])):
                shifts.append(shifts[-1] + shorter)
                ends.append(run.end() - shifts[-1])
        return ends, shifts
