"""Ordering passages for a text query: the exact phrase first, then by how much of the query they hold, and where."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec import Struct

from mcp_cache_proxy.documents.part import Trail
from mcp_cache_proxy.search.text.index import Index
from mcp_cache_proxy.search.text.keywords import INFLECTED, Keywords, Place
from mcp_cache_proxy.search.text.words import fold, is_unspaced

# Each stage looks harder at fewer passages. Those that it leaves out follow in the order of the stage before.
_WEIGHED = 1500
_SCORED = 150

_NEARBY_CHARS = 220
_EDGES = '\n",|\t;#=\x02'
_DEFINES = ("def ", "class ", "function ", "func ", "fn ", "#define ", "struct ", "interface ")


class Candidate(Struct, gc=False):
    index: Index
    number: int
    score: float
    exact: int = 0
    """How often the phrase stands here as words of its own."""
    inside: int = 0
    """How often it stands inside longer words."""
    at: int = 0
    """Where in the passage the best match starts."""
    lacks: tuple[int, ...] = ()
    hidden: bool = False


def rank(indexes: Sequence[Index], keywords: Keywords) -> list[Candidate]:
    """Every passage that holds all the words, and the best of those that hold some."""
    holding = [[index.holding(term.needle) for term in keywords.terms] for index in indexes]
    passages = sum(index.count for index in indexes)
    for number in range(len(keywords.terms)):
        frequency = sum(
            _frequency(index, held[number], keywords, number) for index, held in zip(indexes, holding, strict=True)
        )
        keywords.weights[number] = math.log(1.3 + passages / (frequency + 1))
    candidates = [
        found for index, held in zip(indexes, holding, strict=True) for found in _gather(index, held, keywords)
    ]
    candidates.sort(key=_order)
    scorer = _Scorer(keywords)
    for candidate in _leaders(candidates, _WEIGHED):
        scorer.weigh(candidate)
    candidates.sort(key=_order)
    scored = _leaders(candidates, _SCORED)
    for candidate in scored:
        scorer.score(candidate)
    known = set(map(id, scored))
    rest = [
        found for found in candidates if id(found) not in known and (found.exact or found.inside or not found.lacks)
    ]
    scored = [found for found in scored if found.score > 0 or found.exact or found.inside]
    # Hits that are as good as equal keep the order of the text.
    step = max((found.score for found in scored), default=0) / 25 or 1
    scored.sort(key=lambda found: (-round(found.score / step), found.number))
    return sorted(scored + rest, key=lambda found: (found.hidden, not found.exact))


def _order(candidate: Candidate) -> tuple[bool, bool, float]:
    return candidate.hidden, not candidate.exact, -candidate.score


def _leaders(candidates: list[Candidate], count: int) -> list[Candidate]:
    """The first of the exact hits and the first of the others, so that neither crowds the other out."""
    exact = [found for found in candidates if found.exact]
    return exact[:count] + [found for found in candidates if not found.exact][: count // 3 if exact else count]


def _frequency(index: Index, numbers: list[int], keywords: Keywords, term: int) -> float:
    """In how many passages the term is a word. A short one is mostly found inside others."""
    if len(keywords.terms[term].needle) > 4 or not numbers:
        return len(numbers)
    sample = numbers[:: len(numbers) // 12 + 1]
    real = sum(
        keywords.coverage(keywords.places(index.view.passages[n], index.folded(n), 3))[term] >= INFLECTED
        for n in sample
    )
    return len(numbers) * (real + 0.5) / (len(sample) + 0.5)


def _gather(index: Index, holding: list[list[int]], keywords: Keywords) -> list[Candidate]:
    sets = [set(numbers) for numbers in holding]
    complete = set.intersection(*sets) if sets else set(range(index.count))
    worth: dict[int, float] = defaultdict(float)
    for numbers, weight in zip(sets, keywords.weights, strict=True):
        for number in numbers - complete:
            worth[number] += weight
    candidates = {
        number: Candidate(
            index, number, worth[number], lacks=tuple(t for t, held in enumerate(sets) if number not in held)
        )
        for number in heapq.nlargest(_WEIGHED, sorted(worth), key=worth.__getitem__)
    }
    passages, folded, everything = index.view.passages, index.folded, sum(keywords.weights)
    # A line break may part two characters that the query has as a pair.
    wrapped = worth.keys() if any(is_unspaced(term.word[0]) for term in keywords.terms) else ()
    for number in sorted(complete.union(wrapped)):
        whole, inside = keywords.exact(passages[number], folded(number))
        if whole or inside or (sets and number in complete):
            at = (whole or inside or [(0, 0)])[0][0]
            candidates[number] = Candidate(index, number, everything, len(whole), len(inside), at)
    for number, across, within in _across_cuts(index, sets, keywords):
        found = candidates.setdefault(number, Candidate(index, number, everything))
        found.exact, found.inside = found.exact + across, found.inside + within
        found.lacks = () if across else found.lacks
    if not index.view.verbatim:
        for candidate in candidates.values():
            candidate.hidden = not index.view.weight(candidate.number)
    return list(candidates.values())


def _across_cuts(index: Index, sets: list[set[int]], keywords: Keywords) -> Iterator[tuple[int, int, int]]:
    """The passages in which the phrase starts without ending: how often as words, and inside longer ones."""
    passages, reach = index.view.passages, 2 * len(keywords.text) + 80
    between_words = (
        number for number in (sets[0] if len(sets) > 1 else ()) if number + 1 in sets[-1] and index.view.runs_on(number)
    )
    for number in sorted({*between_words, *index.rough_cuts}):
        tail = passages[number].partition("\x02")[0][-reach:]
        seam = tail + passages[number + 1][:reach]
        whole, inside = (sum(a < len(tail) < b for a, b in spans) for spans in keywords.exact(seam, fold(seam)))
        if whole or inside:
            yield number, whole, inside


class _Scorer:
    def __init__(self, keywords: Keywords) -> None:
        self._keywords = keywords
        self._total = sum(keywords.weights) or 1
        groups = [term.group for term in keywords.terms]
        self._compounded = {number for number, group in enumerate(groups) if groups.count(group) > 1}
        self._names: dict[str, tuple[list[float], float]] = {}

    def weigh(self, candidate: Candidate) -> None:
        """Add what the headings say, without reading the passage."""
        view, number = candidate.index.view, candidate.number
        above, title = self._headings(view.trail(number))
        candidate.score += sum(above[term] * self._keywords.weights[term] for term in candidate.lacks)
        candidate.score += title * view.opens(number) + 0.02 * min(candidate.exact, 5)
        candidate.score -= len(candidate.index.folded(number)) // 100 * 1e-4

    def score(self, candidate: Candidate) -> None:
        keywords, index, number = self._keywords, candidate.index, candidate.number
        text, folded = index.view.passages[number], index.folded(number)
        places = keywords.places(text, folded)
        joined = _adjacent(places, folded)
        # The parts of an identifier count for less when they are scattered.
        own = [
            quality * (0.84 if term in self._compounded and term not in joined else 1)
            for term, quality in enumerate(keywords.coverage(places))
        ]
        above, title = self._headings(index.view.trail(number))
        covered = [max(mine, 0.9 * theirs) for mine, theirs in zip(own, above, strict=True)]
        nearby, start, _ = keywords.cluster(places, _NEARBY_CHARS)
        counts = [0.0] * len(own)
        for place in places:
            counts[place.term] += place.quality
        damping = 1.2 * (0.4 + 0.6 * len(text) / index.mean_chars)
        score = (
            2 * keywords.worth(covered) ** 2 / self._total
            + 0.6 * max(nearby, keywords.worth(covered) - keywords.worth(own) + nearby)
            + 0.7 * keywords.worth([count / (count + damping) for count in counts])
            + 0.6 * sum(keywords.weights[term] for term in joined)
            + title * (1.2 if index.view.opens(number) else 0.5)
            + 0.5 * self._standing_alone(places, folded)
        )
        candidate.score = (
            score * (index.view.weight(number) or 1) * (1.1 - 0.1 * start / (len(text) + 1)) * bool(places)
        )
        if not candidate.exact:
            candidate.at = candidate.at if candidate.inside else start
            candidate.lacks = tuple(term for term, quality in enumerate(covered) if quality < 0.7)

    def _headings(self, trail: Trail) -> tuple[list[float], float]:
        """How well the trail holds each term, and how nearly its last name is the query."""
        coverages = [self._name(name)[0] for name in trail[-5:]] or [[0.0] * len(self._keywords.terms)]
        return [max(qualities) for qualities in zip(*coverages, strict=True)], self._name(trail[-1])[1] if trail else 0

    def _name(self, name: str) -> tuple[list[float], float]:
        if name not in self._names:
            places = self._keywords.places(name, fold(name))
            coverage = self._keywords.coverage(places)
            letters = sum(map(str.isalnum, name.partition("(")[0])) or 1
            filled = min(sum(place.end - place.start for place in places) / letters, 1)
            self._names[name] = coverage, self._keywords.worth(coverage) * (0.35 + 0.65 * filled)
        return self._names[name]

    def _standing_alone(self, places: list[Place], folded: str) -> float:
        """The worth of the best run of matches that is a whole value, cell or line, or a name being defined."""
        best, first = 0.0, 0
        for last, place in enumerate(places):
            if last and place.start - places[last - 1].end > 2:
                first = last
            before = folded[max(places[first].start - 16, 0) : places[first].start].rstrip("_")
            after = folded[place.end : place.end + 100].lstrip("_ `*")
            if before.endswith(_DEFINES):
                strength = 2
            elif before.rstrip(" `*+-")[-1:] in _EDGES and after[:1] in _EDGES + "(:[":
                strength = 1 + (after[:1] == "(" and after.partition("\n")[0].endswith("{"))
            else:
                continue
            best = max(best, strength * self._keywords.worth(self._keywords.coverage(places[first : last + 1])))
        return best


def _adjacent(places: list[Place], folded: str) -> set[int]:
    """The terms that follow one another here as they do in the query."""
    return {
        term
        for left, right in pairwise(places)
        if right.term == left.term + 1 and right.start - left.end < 9
        if not any(map(str.isalnum, folded[left.end : right.start]))
        for term in (left.term, right.term)
    }
