"""The passages that a text query may be about, found by scanning and counted exactly."""

import heapq
from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct

from mcp_cache_proxy.documents.part import Part
from mcp_cache_proxy.search.text.index import Index
from mcp_cache_proxy.search.text.keywords import Keywords
from mcp_cache_proxy.search.text.words import fold, is_unspaced
from mcp_cache_proxy.support import cancellation

MOST_PARTIAL, _PARTIAL_BESIDE_COMPLETE = 1500, 200
"""Of the passages that hold only some of the words. They matter less where some passage holds all."""

_GAP_CHARS = 80


class Candidate(Struct, gc=False):
    index: Index
    number: int
    keywords: Keywords
    score: float
    exact: int = 0
    """How often the phrase stands here as words of its own."""
    inside: int = 0
    """How often it stands inside longer words."""
    at: int = 0
    """Where in the passage the best match starts."""
    lacks: tuple[int, ...] = ()
    """The numbers of the terms that are neither here nor in the headings above."""
    hidden: bool = False
    is_control: bool = False
    """Whether it holds a control that has the query for its name."""
    is_title: bool = False
    """Whether it opens a section that has the query for its name."""

    @property
    def part(self) -> Part:
        return self.index.part

    @property
    def is_good(self) -> bool:
        return bool(self.exact or self.inside or not self.lacks)


def gather(index: Index, holding: list[list[int]], keywords: Keywords) -> list[Candidate]:
    """`holding` has the passages of each term. A candidate's score is the weight of the terms that it has."""
    sets = [set(numbers) for numbers in holding]
    complete = set.intersection(*sets) if sets else set(range(index.count))
    worth: dict[int, float] = defaultdict(float)
    for numbers, weight in zip(sets, keywords.weights, strict=True):
        for number in numbers - complete:
            worth[number] += weight
    candidates = {}
    most = _PARTIAL_BESIDE_COMPLETE if complete else MOST_PARTIAL
    for number in heapq.nlargest(most, sorted(worth), key=worth.__getitem__):
        lacks = tuple(term for term, numbers in enumerate(sets) if number not in numbers)
        candidates[number] = Candidate(index, number, keywords, worth[number], lacks=lacks)
    everything = sum(keywords.weights)
    # A line break may part two characters that the query has as a pair.
    wrapped = worth.keys() if any(is_unspaced(term.word[0]) for term in keywords.terms) else ()
    for number in sorted(complete.union(wrapped)):
        cancellation.check()
        whole, inside = keywords.exact(index.text(number), index.folded(number))
        if whole or inside or (sets and number in complete):
            at = (whole or inside or [(0, 0)])[0][0]
            candidates[number] = Candidate(index, number, keywords, everything, len(whole), len(inside), at)
    for number, across, within in _across_cuts(index, sets, keywords):
        found = candidates.setdefault(number, Candidate(index, number, keywords, everything))
        found.exact, found.inside = found.exact + across, found.inside + within
        found.lacks = () if across else found.lacks
    if not index.part.verbatim:
        for candidate in candidates.values():
            candidate.hidden = not index.part.weight(candidate.number)
    return list(candidates.values())


def _across_cuts(index: Index, sets: list[set[int]], keywords: Keywords) -> Iterator[tuple[int, int, int]]:
    """The passages in which the phrase starts without ending: how often as words, and inside longer ones."""
    reach = 2 * len(keywords.text) + _GAP_CHARS
    # A phrase may begin or end with words that are no terms, so all its terms may be on one side of the cut.
    has_gaps = bool(sets) and not keywords.text.isalnum()
    starting = {number for numbers in sets[:1] for held in numbers for number in (held - 1, held)} if has_gaps else ()
    between_words = (
        number
        for number in starting
        if number >= 0 and (number in sets[-1] or number + 1 in sets[-1]) and index.part.runs_on(number)
    )
    for number in sorted({*between_words, *index.rough_cuts}):
        cancellation.check()
        tail = index.text(number)[-reach:]
        seam = tail + index.text(number + 1)[:reach]
        found = keywords.exact(seam, fold(seam))
        whole, inside = (sum(start < len(tail) < end for start, end in spans) for spans in found)
        if whole or inside:
            yield number, whole, inside
