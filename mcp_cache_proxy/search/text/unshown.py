"""A format shows a passage around its best match. The other matches were counted too, so they must be seen."""

import re
from collections import Counter

from mcp_cache_proxy.documents.excerpt import lines_around, marked
from mcp_cache_proxy.search.composing import legible
from mcp_cache_proxy.search.text.candidates import Candidate
from mcp_cache_proxy.search.text.phrase import Span
from mcp_cache_proxy.search.text.words import fold

_GIST_CHARS = 14
_EDGES = re.compile(r'[\n"|\t<>]')
"""Around a line, a value or a cell. A format may leave out what is beyond."""
_BESIDE_CHARS = 110
_RUN_ON_CHARS = 200


class Matches:
    """Those of one candidate that the headline counts."""

    def __init__(self, candidate: Candidate) -> None:
        index, number = candidate.index, candidate.number
        own = len(text := index.text(number))
        if candidate.part.runs_on(number):
            text += index.text(number + 1)[: _RUN_ON_CHARS + len(candidate.keywords.text)]
        self._text, self._folded = text, fold(text)
        whole, inside = candidate.keywords.exact(text, self._folded)
        counted = whole if candidate.exact else inside if candidate.lacks else []
        self.counted = [span for span in counted if span[0] < own]
        self._best = candidate.at, candidate.at + _GIST_CHARS

    def missing_from(self, shown: str) -> list[Span]:
        letters, used = _letters(fold(legible(shown))), Counter[str]()
        missing = []
        for span in self.counted:
            used[gist := self._gist(span)] += 1
            if letters.count(gist) < used[gist]:
                missing.append(span)
        return missing

    def are_in(self, shown: str) -> bool:
        """Where none is counted, the hit's best words stand for them."""
        if self.counted:
            return not self.missing_from(shown)
        return self._gist(self._best) in _letters(fold(legible(shown)))

    def excerpts(self, spans: list[Span]) -> str:
        """A line for each, or for several that stand close together."""
        frames: list[Span] = []
        for start, end in spans:
            low, high = lines_around(self._text, start, end, 0, end - start + _BESIDE_CHARS)
            if frames and low <= frames[-1][1]:
                low = frames.pop()[0]
            frames.append((low, high))
        return "\n".join(marked(self._text, *frame) for frame in frames)

    def _gist(self, span: Span) -> str:
        """A match with what tells it from the others."""
        start, end = span
        before = _EDGES.split(self._folded[max(start - _GIST_CHARS, 0) : start])[-1]
        after = _EDGES.split(self._folded[end : end + _GIST_CHARS])[0]
        return _letters(before + self._folded[start:end] + after)


def _letters(text: str) -> str:
    """Without what formats change as they show text: spacing, escapes, refs and the targets of links."""
    return re.sub(r"""(?x) \\[nrt] | \[(?:ref|uid)=\w+\] | \(\S{1,300}+(?<=\)) | [\s\\\[\]()*`…]""", "", text)
