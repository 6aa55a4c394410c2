"""A text query: its exact phrase, its words, and where they stand in a text."""

import re
import unicodedata
from itertools import accumulate
from typing import NamedTuple

from mcp_cache_proxy.search.text.words import STOP_WORDS, fold, is_boundary, is_unspaced, split, stem

_MOST_TERMS = 24
_MOST_PLACES = 40

# Between the words of a phrase: white space and light markup, or a line break and a comment or diff marker.
_GAP = r"(?:[\s*`\[\]]{1,200}|\s{0,9}\n[ \t]{0,80}[-+#>/][-+#>/*\s]{0,200})"

SAME, INFLECTED, PREFIX, INSIDE = 1.0, 0.85, 0.45, 0.3


class Term(NamedTuple):
    typed: str
    word: str
    needle: str
    """What all forms of the word start with."""
    compound: str
    """The word of the query that this is part of, such as `openssl` for the `ssl` of `OpenSSL`."""
    offset: int
    group: int
    """The same for the terms of one identifier or path."""


class Place(NamedTuple):
    start: int
    end: int
    term: int
    quality: float


class Keywords:
    def __init__(self, query: str, case_sensitive: bool = False) -> None:
        query = unicodedata.normalize("NFC", query).strip()
        self.text = query[1:-1] if re.fullmatch(r'"[^"]+"', query) else query
        self.case_sensitive = case_sensitive
        self.terms = _terms(self.text)
        self.weights = [1.0] * len(self.terms)
        """How much each term tells; the ranking sets these."""
        self._folded_phrase = re.compile(_phrase(fold(self.text)))
        self._phrase = re.compile(_phrase(self.text), 0 if case_sensitive else re.IGNORECASE)
        self._letters = re.compile(r"[^\W\d_]*").match

    def exact(self, text: str, folded: str) -> tuple[list[tuple[int, int]], list[tuple[int, int]]]:
        """Where the phrase stands as typed: as words of its own, and inside longer ones."""
        whole: list[tuple[int, int]] = []
        inside: list[tuple[int, int]] = []
        for found in self._folded_phrase.finditer(folded):
            start, end = found.span()
            if self._phrase.fullmatch(text, start, end):
                longer_number = (
                    text[end - 1].isdigit() and text[end : end + 1] == "." and text[end + 1 : end + 2].isdigit()
                )
                alone = is_boundary(text, start) and is_boundary(text, end) and not longer_number
                (whole if alone else inside).append((start, end))
        return whole, inside

    def places(self, text: str, folded: str, most: int = _MOST_PLACES) -> list[Place]:
        places = []
        for number, term in enumerate(self.terms):
            at, tries = folded.find(term.needle), 10 * most
            while at >= 0 and tries > 0:
                end, quality = self._judge(term, text, folded, at)
                if quality:
                    places.append(Place(at, end, number, quality))
                at, tries = folded.find(term.needle, end), tries - (10 if quality else 1)
        return sorted(places)

    def coverage(self, places: list[Place]) -> list[float]:
        """The best quality in which each term is there."""
        best = [0.0] * len(self.terms)
        for place in places:
            if place.quality > best[place.term]:
                best[place.term] = place.quality
        return best

    def worth(self, coverage: list[float]) -> float:
        return sum(map(float.__mul__, coverage, self.weights, strict=False))

    def score(self, text: str) -> float:
        folded = fold(text)
        places = self.places(text, folded, 8)
        if not places and self.terms:
            return 0
        whole, inside = self.exact(text, folded)
        return self.worth(self.coverage(places)) * (1.5 if whole else 1) + 0.01 * bool(whole or inside)

    def window(self, text: str, size: int) -> tuple[int, int]:
        folded = fold(text)
        whole, inside = self.exact(text, folded)
        if whole:
            return whole[0][0], max((end for _, end in whole if end - whole[0][0] <= size), default=whole[0][1])
        places = self.places(text, folded, 200)
        if inside and min(self.coverage(places), default=0) < INFLECTED:
            return inside[0]
        return self.cluster(places, size)[1:]

    def cluster(self, places: list[Place], size: int) -> tuple[float, int, int]:
        """The worth, start and end of the span that holds most of the query; of equals, the tightest."""
        best, best_rank = (0.0, 0, 0), 0.0
        for first, (start, end, _, _) in enumerate(places):
            coverage, worth = [0.0] * len(self.terms), 0.0
            for _, later_end, term, quality in places[first : first + 30]:
                if later_end - start > size and worth:
                    break
                if quality > coverage[term]:
                    worth += (quality - coverage[term]) * self.weights[term]
                    coverage[term], end = quality, later_end
            if (rank := worth * (1 - 0.1 * ((end - start) // 40 * 40) / max(size, end - start))) > best_rank:
                best, best_rank = (worth, start, end), rank
        return best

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
            return end, INSIDE if len(term.word) > 3 and folded.startswith(term.word, at) and term.word.isalpha() else 0
        if not term.word.isalpha():
            return end, SAME if is_boundary(text, end) else 0
        letters = self._letters(folded, end, end + 30)
        limit = letters.end() if letters else end
        while end < limit and not is_boundary(text, end):
            end += 1
        word = folded[at:end]
        if word == term.word:
            return end, SAME
        if stem(word) == stem(term.word):
            return end, INFLECTED
        return end, PREFIX if len(term.needle) > 3 or (len(term.word) == 3 and word.startswith(term.word)) else 0


def _terms(query: str) -> list[Term]:
    terms: dict[str, Term] = {}
    for compound in re.finditer(r"\d+(?:\.\d+)+|[^\W_]+(?:(?<=\d)\.\d+)*", query):
        group = len(re.findall(r"\s+", query[: compound.start()]))
        if len(terms) > 2 * _MOST_TERMS:
            break
        words = split(compound[0])
        # The pieces of an id or a hash mean nothing; those of `sha256` or `base64Encode` do.
        if compound[0].isascii() and not compound[0].isalpha() and any(len(w) < 3 and w.isalpha() for w in words):
            words = [compound[0]]
        for word, start in zip(words, accumulate(map(len, words), initial=0), strict=False):
            # Without spaces to go by, pairs of characters stand for words.
            pairs = is_unspaced(word[0]) and len(word) > 2
            for at in range(len(word) - 1) if pairs else [0]:
                typed = word[at : at + 2] if pairs else word
                folded = fold(typed)
                root = next(stem(folded)[:n] for n in range(len(folded), -1, -1) if folded.startswith(stem(folded)[:n]))
                root = root[:-1] if len(root) > 4 and root[-1] in "ey" else root
                needle = root if len(root) > 2 and folded.isalpha() else folded
                terms.setdefault(folded, Term(typed, folded, needle, fold(compound[0]), start + at, group))
    telling = [term for term in terms.values() if term.word not in STOP_WORDS or term.typed.isupper()]
    return (telling or list(terms.values()))[:_MOST_TERMS]


def _phrase(query: str) -> str:
    def spell(found: re.Match[str]) -> str:
        piece, last = found[0], found.end() == len(query)
        if piece[0] in ":,":  # JSON is searched without its layout.
            return piece[0] + ("" if last else rf"{_GAP}?" if piece[1:] else r"\s?")
        if piece.isspace():
            return _GAP
        if piece in "'\"‘’“”":
            return "['\"‘’“”]"
        return re.escape(piece) + (r"\n?" if is_unspaced(piece) and not last else "")

    return re.sub(r"[:,]\s*|\s+|.", spell, query) if query else "(?!)"
