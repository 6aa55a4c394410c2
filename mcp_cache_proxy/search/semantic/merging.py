"""One order for the passages that are close in meaning and those that hold the query's words."""

from typing import NamedTuple

from mcp_cache_proxy.documents.part import Part
from mcp_cache_proxy.search.semantic.job import Likeness
from mcp_cache_proxy.search.semantic.sentences import Sentence
from mcp_cache_proxy.search.text.candidates import Candidate
from mcp_cache_proxy.search.text.search import TextSearch

type Spot = tuple[Part, int]
"""A part, and the number of one of its passages."""

_MOST_HITS = 50
_LEAST_SIMILARITY = 0.15
_MOST_OF_THE_WORDS, _HALF_OF_THE_WORDS = 0.6, 0.5
_AGREEMENT = 0.1
"""A keyword hit whose score by meaning is this near the best is confirmed by it."""
_MAY_LEAD, _MAY_CONFIRM = 20, 3
"""Of the keyword hits."""


class Close(NamedTuple):
    sentence: Sentence
    match: Likeness


class Ranking(NamedTuple):
    sentences: list[Close]
    """The closest first."""
    covered: float
    """The share of the text that was compared."""


def spot_of(hit: Candidate | Close) -> Spot:
    return (hit.part, hit.number) if isinstance(hit, Candidate) else (hit.sentence.part, hit.sentence.passage)


class Merger:
    def __init__(self, ranking: Ranking, text: TextSearch) -> None:
        self._text = text
        self._best_score = max((close.match.score for close in ranking.sentences), default=0)
        self._closest: dict[Spot, Close] = {}
        for close in ranking.sentences:
            if close.match.similarity >= _LEAST_SIMILARITY:
                self._closest.setdefault(spot_of(close), close)

    @property
    def found_any(self) -> bool:
        return bool(self._closest)

    def leaders(self) -> list[Candidate]:
        """The keyword hits that go first: with most of the words, or with half of them and close in meaning too."""
        for found in self._text.ranked[:_MAY_LEAD]:
            share = self._share(found)
            if found.exact or share >= _MOST_OF_THE_WORDS or (share >= _HALF_OF_THE_WORDS and self._agrees(found)):
                return [other for other in self._text.ranked if other.exact or len(other.lacks) <= len(found.lacks)]
        return []

    def confirms_keywords(self) -> bool:
        """Whether words and meaning point at the same passage, as they do when a query has merely a word too many."""
        first = self._text.ranked[:_MAY_CONFIRM]
        return any(self._share(found) >= _MOST_OF_THE_WORDS and self._agrees(found) for found in first)

    def falls_off(self, hit: Candidate | Close, least_share: float) -> bool:
        """Whether a hit scores less than this share of the best."""
        return isinstance(hit, Candidate) or hit.match.score < self._best_score * least_share

    def following(self, shown: list[Candidate]) -> list[Candidate | Close]:
        """All other hits, each passage once: by meaning, and then what only the keywords found."""
        hits: dict[Spot, Candidate | Close] = dict(list(self._closest.items())[:_MOST_HITS])
        for found in self._text.ranked:
            hits.setdefault(spot_of(found), found)
        for found in shown:
            del hits[spot_of(found)]
        return list(hits.values())

    def _share(self, found: Candidate) -> float:
        return 1 - len(found.lacks) / max(len(self._text.keywords.terms), 1)

    def _agrees(self, found: Candidate) -> bool:
        close = self._closest.get(spot_of(found))
        return close is not None and close.match.score >= self._best_score - _AGREEMENT
