"""A text query: its exact phrase, its words, and where they stand in a text."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice
from typing import NamedTuple

from mcp_cache_proxy.search.composing import Respelled, legible
from mcp_cache_proxy.search.text.phrase import Phrase
from mcp_cache_proxy.search.text.words import STOP_WORDS, fold, is_boundary, is_unspaced, root, split, stem

SAME, INFLECTED, PREFIX, INSIDE = 1.0, 0.85, 0.45, 0.3
"""How well a word of the text stands for one of the query."""

_MOST_TERMS = 24
_SHORT_WORD = 3
"""A word of up to so many letters is inside too many others for that to mean anything."""
_LONGEST_ENDING = 30
_MOST_TO_RANK, _MOST_TO_SCORE, _MOST_TO_FRAME = 40, 8, 200
_TRIES_FOR_ONE = 10
_MOST_IN_A_CLUSTER = 30
_PHRASE_FACTOR, _ONLY_A_PHRASE = 1.5, 0.01
_WIDTH_PENALTY, _WIDTH_STEP = 0.1, 40
"""The tighter of two clusters wins, but not by a few characters: then the earlier does."""
_COMPOUND = r"""(?x)
      \d++ (?: \.\d++ )++                # A version or an address
    | [^\W_]++ (?: (?<=\d) \.\d++ )*+    # A word, which may end in one: python3.14
"""


class Term(NamedTuple):
    typed: str
    word: str
    needle: str
    """What all forms of the word start with."""
    compound: str
    """The word of the query that this is part of, such as `openssl` for the `ssl` of `OpenSSL`."""
    offset: int
    group: int
    """Which of the query's pieces between spaces it is in: the same for the terms of one identifier or path."""


class Occurrence(NamedTuple):
    start: int
    end: int
    term: int
    quality: float


class Keywords:
    def __init__(self, query: str, case_sensitive: bool = False) -> None:
        query = legible(query).strip()
        self.text = query[1:-1] if re.fullmatch(r'"[^"]+"', query) else query
        self.case_sensitive = case_sensitive
        self.terms = _telling_terms(self.text)
        self.weights = [1.0] * len(self.terms)
        """How much each term tells; the ranking sets these."""
        self.exact = Phrase(self.text, case_sensitive).find
        self._letters = re.compile(r"[^\W\d_]*").match

    @property
    def needles(self) -> list[str]:
        return [term.needle for term in self.terms]

    def occurrences(self, text: str, folded: str, most: int = _MOST_TO_RANK) -> list[Occurrence]:
        """Up to `most` for each term, in the order of the text."""
        occurrences = []
        for number, term in enumerate(self.terms):
            at, tries = folded.find(term.needle), _TRIES_FOR_ONE * most
            while at >= 0 and tries > 0:
                end, quality = self._judge(term, text, folded, at)
                if quality:
                    occurrences.append(Occurrence(at, end, number, quality))
                at, tries = folded.find(term.needle, end), tries - (_TRIES_FOR_ONE if quality else 1)
        return sorted(occurrences)

    def coverage(self, occurrences: Sequence[Occurrence]) -> list[float]:
        """The best quality in which each term is there."""
        best = [0.0] * len(self.terms)
        for each in occurrences:
            if each.quality > best[each.term]:
                best[each.term] = each.quality
        return best

    def worth(self, coverage: Sequence[float]) -> float:
        return sum(map(float.__mul__, coverage, self.weights, strict=True))

    def score(self, text: str) -> float:
        folded = fold(text := legible(text))
        occurrences = self.occurrences(text, folded, _MOST_TO_SCORE)
        if not occurrences and self.terms:
            return 0
        whole, inside = self.exact(text, folded)
        worth = self.worth(self.coverage(occurrences)) * (_PHRASE_FACTOR if whole else 1)
        return worth + (_ONLY_A_PHRASE if whole or inside else 0)

    def window(self, text: str, size: int) -> tuple[int, int]:
        respelled = Respelled(text, legible)
        start, end = self._window(respelled.text, size)
        return respelled.original_offset(start), respelled.original_offset(end)

    def cluster(self, occurrences: Sequence[Occurrence], size: int) -> tuple[float, int, int]:
        """The worth, start and end of the span that holds most of the query; of equals, the tightest."""
        best, best_rank = (0.0, 0, 0), 0.0
        for first, (start, end, _, _) in enumerate(occurrences):
            coverage, worth = [0.0] * len(self.terms), 0.0
            for _, later_end, term, quality in occurrences[first : first + _MOST_IN_A_CLUSTER]:
                if later_end - start > size and worth:
                    break
                if quality > coverage[term]:
                    worth += (quality - coverage[term]) * self.weights[term]
                    coverage[term], end = quality, later_end
            width = (end - start) // _WIDTH_STEP * _WIDTH_STEP
            if (rank := worth * (1 - _WIDTH_PENALTY * width / max(size, end - start))) > best_rank:
                best, best_rank = (worth, start, end), rank
        return best

    def _window(self, text: str, size: int) -> tuple[int, int]:
        folded = fold(text)
        whole, inside = self.exact(text, folded)
        if whole:
            return whole[0][0], max((end for _, end in whole if end - whole[0][0] <= size), default=whole[0][1])
        occurrences = self.occurrences(text, folded, _MOST_TO_FRAME)
        if inside and min(self.coverage(occurrences), default=0) < INFLECTED:
            return inside[0]
        return self.cluster(occurrences, size)[1:]

    def _judge(self, term: Term, text: str, folded: str, at: int) -> tuple[int, float]:
        """Where the word at this offset ends, and how well it stands for the term."""
        end = at + len(term.needle)
        if self.case_sensitive and not text.startswith(term.typed[: len(term.needle)], at):
            return end, 0
        if is_unspaced(term.word[0]):
            return end, SAME
        if term.compound != term.word and folded.startswith(term.compound, at - term.offset):
            return at + len(term.word), SAME
        if not is_boundary(text, at):
            telling = len(term.word) > _SHORT_WORD and term.word.isalpha()
            return end, INSIDE if telling and folded.startswith(term.word, at) else 0
        if not term.word.isalpha():
            return end, SAME if is_boundary(text, end) else 0
        letters = self._letters(folded, end, end + _LONGEST_ENDING)
        limit = letters.end() if letters else end
        while end < limit and not is_boundary(text, end):
            end += 1
        word = folded[at:end]
        if word == term.word:
            return end, SAME
        if stem(word) == stem(term.word):
            return end, INFLECTED
        abbreviates = len(term.word) == _SHORT_WORD and word.startswith(term.word)
        return end, PREFIX if len(term.needle) > _SHORT_WORD or abbreviates else 0


def _telling_terms(query: str) -> list[Term]:
    terms: dict[str, Term] = {}
    for term in islice(_terms(query), 4 * _MOST_TERMS):
        terms.setdefault(term.word, term)
    telling = [term for term in terms.values() if term.word not in STOP_WORDS or term.typed.isupper()]
    return (telling or list(terms.values()))[:_MOST_TERMS]


def _terms(query: str) -> Iterator[Term]:
    for group, piece in enumerate(query.split()):
        for compound in re.findall(_COMPOUND, piece):
            words = [compound] if _is_an_id(compound) else split(compound)
            for word, start in zip(words, accumulate(map(len, words), initial=0), strict=False):
                # Without spaces to go by, pairs of characters stand for words.
                in_pairs = is_unspaced(word[0]) and len(word) > 2
                for at in range(len(word) - 1) if in_pairs else [0]:
                    typed = word[at : at + 2] if in_pairs else word
                    yield Term(typed, fold(typed), root(fold(typed)), fold(compound), start + at, group)


def _is_an_id(compound: str) -> bool:
    """The pieces of an id or a hash mean nothing; those of `sha256` or `base64Encode` do."""
    is_mixed = compound.isascii() and not compound.isalpha()
    return is_mixed and any(len(word) < _SHORT_WORD and word.isalpha() for word in split(compound))
