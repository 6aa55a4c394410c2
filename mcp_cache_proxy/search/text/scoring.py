"""How well a passage answers a text query. Each rule has a case in tests/search/test_ranking.py."""

import re
from itertools import pairwise
from typing import NamedTuple

from mcp_cache_proxy.documents.part import Trail
from mcp_cache_proxy.documents.sections import Sectioned
from mcp_cache_proxy.search.composing import legible
from mcp_cache_proxy.search.text.candidates import Candidate
from mcp_cache_proxy.search.text.keywords import Keywords, Occurrence
from mcp_cache_proxy.search.text.words import fold

# What each rule adds, in units of the weight of the terms that meet it.
_COVERED = 2.0
_NEARBY, _NEARBY_CHARS = 0.6, 220
_REPEATED = 0.7
_ADJACENT, _ADJACENT_CHARS = 0.6, 8
_TITLE_OF_OPENING, _TITLE_OF_REST = 1.2, 0.5
_WHOLE_VALUE, _DEFINITION = 0.5, 1.0

_IN_A_HEADING = 0.9
"""What a word counts for when only a heading above has it."""
_PRESENT = 0.7
"""A term of a lower quality is said to be lacking."""
_BARE_TITLE = 0.35
"""The worth of a heading that has the words among many others, beside one that is nothing else."""
_SATURATION, _LENGTH_SHARE = 1.2, 0.6
"""BM25's k1 and b."""
_HEADINGS = 5
_TITLE_CHARS = 200
"""A title stands at the start of its passage, so a match further on is none, and its trail need not be found."""

_EDGES = '\n",|\t;#='
_DEFINES = ("def ", "class ", "function ", "func ", "fn ", "#define ", "struct ", "interface ")
_BEFORE_CHARS, _AFTER_CHARS = 16, 100
_KINDS = "the link button field input box textbox checkbox radio dropdown select combobox menu tab option"
_KINDS_OF_CONTROL = frozenset(_KINDS.split())
"""What a query may say beside a control's name. People do not tell a link from a button."""


class _Heading(NamedTuple):
    coverage: list[float]
    title: float
    """How nearly it is the query."""


class Scorer:
    def __init__(self, keywords: Keywords) -> None:
        self._keywords = keywords
        self._total = sum(keywords.weights) or 1
        self._words = _words(keywords.text)
        self._has_a_link = False
        self._headings: dict[str, _Heading] = {}

    def weigh(self, candidate: Candidate) -> None:
        """Add what the headings say, without reading the passage."""
        if candidate.lacks or candidate.at < _TITLE_CHARS:
            above, title = self._above(candidate.part.trail(candidate.number))
            candidate.score += sum(above[term] * self._keywords.weights[term] for term in candidate.lacks)
            if title and candidate.part.opens(candidate.number):
                candidate.score += title
                candidate.is_title = self._is_title(candidate)
        if self._may_name_a_control(candidate) and self._names_a_control(candidate):
            candidate.is_control, candidate.lacks = True, ()

    def score(self, candidate: Candidate) -> None:
        keywords, index, part, number = self._keywords, candidate.index, candidate.part, candidate.number
        text, folded = index.text(number), index.folded(number)
        occurrences = keywords.occurrences(text, folded)
        own = keywords.coverage(occurrences)
        above, title = self._above(part.trail(number))
        covered = [max(mine, _IN_A_HEADING * theirs) for mine, theirs in zip(own, above, strict=True)]
        nearby, start, _ = keywords.cluster(occurrences, _NEARBY_CHARS)
        worth = keywords.worth(covered)
        share = worth / self._total
        score = (
            _COVERED * share * worth
            + _NEARBY * (nearby + worth - keywords.worth(own))
            + _REPEATED * self._repeated(occurrences, len(text) / index.mean_chars)
            + _ADJACENT * sum(keywords.weights[term] for term in _adjacent(occurrences, folded))
            + share * title * (_TITLE_OF_OPENING if part.opens(number) else _TITLE_OF_REST)
            + self._standing_alone(occurrences, folded)
        )
        candidate.score = score * (part.weight(number) or 1) if occurrences else 0
        if not (candidate.exact or candidate.is_control):
            candidate.at = candidate.at if candidate.inside else start
            candidate.lacks = _lacking(covered)

    def verify(self, candidate: Candidate) -> None:
        """Of one that is counted without being scored: the scan may have found its words inside others."""
        if not (candidate.exact or candidate.is_control):
            index, number = candidate.index, candidate.number
            own = self._keywords.coverage(self._keywords.occurrences(index.text(number), index.folded(number)))
            candidate.lacks = _lacking(own)

    def _above(self, trail: Trail) -> _Heading:
        """How well the trail holds each term, and how nearly its last name is the query."""
        if not (headings := [self._heading(name) for name in trail[-_HEADINGS:]]):
            return _Heading([0.0] * len(self._keywords.terms), 0)
        coverages = (heading.coverage for heading in headings)
        return _Heading([max(qualities) for qualities in zip(*coverages, strict=True)], headings[-1].title)

    def _heading(self, name: str) -> _Heading:
        if name not in self._headings:
            occurrences = self._keywords.occurrences(legible(name), fold(legible(name)))
            coverage = self._keywords.coverage(occurrences)
            letters = sum(map(str.isalnum, name.partition("(")[0])) or 1
            filled = min(sum(each.end - each.start for each in occurrences) / letters, 1)
            title = self._keywords.worth(coverage) * (_BARE_TITLE + (1 - _BARE_TITLE) * filled)
            self._headings[name] = _Heading(coverage, title)
        return self._headings[name]

    def _repeated(self, occurrences: list[Occurrence], relative_length: float) -> float:
        counts = [0.0] * len(self._keywords.terms)
        for each in occurrences:
            counts[each.term] += each.quality
        damping = _SATURATION * (1 - _LENGTH_SHARE + _LENGTH_SHARE * relative_length)
        return self._keywords.worth([count / (count + damping) for count in counts])

    def _standing_alone(self, occurrences: list[Occurrence], folded: str) -> float:
        """The worth of the best run of matches that is a whole value, cell or line, or a name being defined."""
        best, first = 0.0, 0
        for last, each in enumerate(occurrences):
            if last and each.start - occurrences[last - 1].end > len(", "):
                first = last
            before = folded[max(occurrences[first].start - _BEFORE_CHARS, 0) : occurrences[first].start].rstrip("_")
            after = folded[each.end : each.end + _AFTER_CHARS].lstrip("_ `*")
            is_whole = before.rstrip(" `*+-")[-1:] in _EDGES and after[:1] in _EDGES + "(:["
            is_method = is_whole and after[:1] == "(" and after.partition("\n")[0].endswith("{")
            is_defined = before.endswith(_DEFINES) or is_method
            if is_defined or is_whole:
                strength = _DEFINITION if is_defined else _WHOLE_VALUE
                coverage = self._keywords.coverage(occurrences[first : last + 1])
                best = max(best, strength * self._keywords.worth(coverage))
        return best

    def _is_title(self, candidate: Candidate) -> bool:
        """Not of data, where a key or a name is no more telling than a value."""
        part = candidate.part
        is_heading = bool(candidate.exact) and isinstance(part, Sectioned)
        return is_heading and _words(part.trail(candidate.number)[-1]) == self._words

    def _may_name_a_control(self, candidate: Candidate) -> bool:
        return all(self._keywords.terms[term].word in _KINDS_OF_CONTROL for term in candidate.lacks)

    def _names_a_control(self, candidate: Candidate) -> bool:
        """Whether the query is a control's name, perhaps with its kind.

        Of the links that are, only the first counts: a manual has many, which only point at what is asked for.
        """
        for role, name in candidate.part.named_controls(candidate.number):
            words = _words(name)
            is_named = words and words <= self._words <= words | _KINDS_OF_CONTROL | {role}
            if is_named and not (role == "link" and self._has_a_link):
                self._has_a_link |= role == "link"
                return True
        return False


def _lacking(coverage: list[float]) -> tuple[int, ...]:
    return tuple(term for term, quality in enumerate(coverage) if quality < _PRESENT)


def _words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", fold(legible(text))))


def _adjacent(occurrences: list[Occurrence], folded: str) -> set[int]:
    """The terms that follow one another here as they do in the query."""
    return {
        term
        for left, right in pairwise(occurrences)
        if right.term == left.term + 1 and right.start - left.end <= _ADJACENT_CHARS
        if not any(map(str.isalnum, folded[left.end : right.start]))
        for term in (left.term, right.term)
    }
