"""Ordering passages for a text query: the exact phrase first, then by how much of the query they hold, and where."""

import math
from collections.abc import Sequence

from mcp_cache_proxy.search.text.candidates import MOST_PARTIAL, Candidate, gather
from mcp_cache_proxy.search.text.index import Index
from mcp_cache_proxy.search.text.keywords import INFLECTED, Keywords
from mcp_cache_proxy.search.text.scoring import Scorer
from mcp_cache_proxy.support import cancellation

# Each stage looks harder at fewer passages. Those that it leaves out follow in the order of the stage before.
_WEIGHED, _SCORED = MOST_PARTIAL, 100
FEWEST_JUDGED = _SCORED // 3
"""Of the passages with only some of the words, so many are scored at least, and the rest dropped."""
_LEAST_RARITY = 1.3
"""Keeps the weight of a word that is everywhere above zero."""
_SHORT_NEEDLE, _SAMPLED = 4, 12
_GRADES = 25
"""Hits whose scores differ by less than one grade keep the order of the text."""


def rank(indexes: Sequence[Index], keywords: Keywords) -> list[Candidate]:
    """Every passage that holds all the words, and the best of those that hold some."""
    holding = {index: [index.holding(needle) for needle in keywords.needles] for index in indexes}
    passages = sum(index.count for index in indexes)
    for term in range(len(keywords.terms)):
        frequency = sum(_frequency(index, held[term], keywords, term) for index, held in holding.items())
        keywords.weights[term] = math.log(_LEAST_RARITY + passages / (frequency + 1))
    candidates = [found for index, held in holding.items() for found in gather(index, held, keywords)]
    scorer = Scorer(keywords)
    for look, count in ((scorer.weigh, _WEIGHED), (scorer.score, _SCORED)):
        candidates.sort(key=lambda found: (*_tier(found), -found.score))
        for candidate in (leaders := _leaders(candidates, count)):
            cancellation.check()
            look(candidate)
    scored = set(map(id, leaders))
    rest = [found for found in candidates if id(found) not in scored and found.is_good]
    for candidate in rest:
        cancellation.check()
        scorer.verify(candidate)
    rest = [found for found in rest if found.is_good]
    leaders = [found for found in leaders if found.score > 0 or found.exact or found.inside]
    grade = max((found.score for found in leaders), default=0) / _GRADES or 1
    leaders.sort(key=lambda found: (-round(found.score / grade), found.part.number, found.number))
    return sorted(leaders + rest, key=_tier)


def _tier(candidate: Candidate) -> tuple[bool, ...]:
    return candidate.hidden, not candidate.is_control, not candidate.is_title, not candidate.exact


def _leaders(candidates: list[Candidate], count: int) -> list[Candidate]:
    """The first of the exact hits and the first of the others, so that neither crowds the other out."""
    exact = [found for found in candidates if found.exact]
    return exact[:count] + [found for found in candidates if not found.exact][: count // 3 if exact else count]


def _frequency(index: Index, numbers: list[int], keywords: Keywords, term: int) -> float:
    """In how many passages the term is a word. A short one is mostly found inside others."""
    if len(keywords.terms) == 1 or len(keywords.terms[term].needle) > _SHORT_NEEDLE or not numbers:
        return len(numbers)
    sample = numbers[:: len(numbers) // _SAMPLED + 1]
    occurrences = (keywords.occurrences(index.text(number), index.folded(number), most=3) for number in sample)
    real = sum(keywords.coverage(found)[term] >= INFLECTED for found in occurrences)
    return len(numbers) * (real + 0.5) / (len(sample) + 0.5)
