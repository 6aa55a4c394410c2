"""From passages to what the model reads: a sentence or two of bare words under their heading, each said once.

The model's time goes by the token. Without markup, numbers and repeats, a megabyte is some 50,000 of them.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mcp_cache_proxy.documents.document import Document
from mcp_cache_proxy.documents.part import Part
from mcp_cache_proxy.support import cancellation

_USUAL_WORDS, _MOST_WORDS, _HEADING_WORDS = 24, 38, 8
_MOST_CHARS = 6_000_000
_MOST_SENTENCES = 30_000
_STRIDES = 16
_LINE_BY_LINE = ("log", "XML")
_PASSAGE_OVERHEAD_CHARS = 20
"""Reading a passage costs something however short it is."""

_NOISE = r"""(?x)
      " [^"\\\s]{1,40} ":                         # A JSON key
    | \\[nrt]                                     # An escape
    | </? [a-z] [^<>]{0,200} >                    # A tag
    | :// [^"\s)>]+ | \b https? \b (?=:)          # An address
    | \b (?= [a-fA-F]{0,9} \d ) [\da-fA-F]++ \b   # A number or a hexadecimal id
"""
_BREAK = r"""(?x)
      (?<= [a-z)] [.!?] ) \s+ (?![a-z]) | (?<= [a-z]\. ) (?= [A-Z\\-] )   # After a sentence
    | \n [ \t*#+>/-]{0,80} \n                                             # After a paragraph
    | (?<= ["\]}\d] ) , (?= ["{] )                                        # After a JSON member
    | \n (?= [+-]? [ \t]{0,80} [*@-] \ ? [@A-Za-z] )                      # Before an item of a list
"""
# The model reads Latin script only.
_WORD = r"[A-Z]{2,30}(?![a-z])|[A-Za-zÀ-ɏ][a-zß-ɏ]{1,30}|\b[aI]\b"


class Sentence(NamedTuple):
    part: Part
    passage: int
    heading: str
    words: str

    @property
    def text(self) -> str:
        repeated = self.words.startswith(self.heading)
        return self.words if repeated else f"{self.heading} : {self.words}"


def sentences_of(document: Document) -> tuple[list[Sentence], float]:
    """The sentences, and the share of the passages that they are from: all, or an even sample of very many."""
    sentences: list[Sentence] = []
    cutter = _Cutter()
    read = chars = 0
    for part, number in _passages(document):
        if chars > _MOST_CHARS or len(sentences) >= _MOST_SENTENCES:
            break
        cancellation.check()
        passage = part.passages[number]
        read, chars = read + 1, chars + len(passage) + _PASSAGE_OVERHEAD_CHARS
        seen = passage if part.weight(number) else ""
        if pieces := list(cutter.cut(seen, part.name in _LINE_BY_LINE)):
            heading = " ".join(cutter.words("".join(part.trail(number)[-1:]))[:_HEADING_WORDS])
            sentences += (Sentence(part, number, heading, " ".join(piece)) for piece in pieces)
    total = sum(len(part.passages) for part in document.parts)
    return sentences, read / total if total else 1


def _passages(document: Document) -> Iterator[tuple[Part, int]]:
    """In order; a long part in several sweeps, so that stopping early leaves a sample of all of it."""
    for part in sorted(document.parts, key=lambda part: len(part.text)):
        count = len(part.passages)
        sweeps = 1 if len(part.text) < _MOST_CHARS // 2 and count < _MOST_SENTENCES // 2 else _STRIDES
        sweeps *= 1 + len(part.text) // (_MOST_CHARS * _STRIDES // 2)
        for first in range(sweeps):
            yield from ((part, number) for number in range(first, count, sweeps))


class _Cutter:
    def __init__(self) -> None:
        self._noise, self._break, self._word = map(re.compile, (_NOISE, _BREAK, _WORD))
        self._shapes: set[bytes] = set()
        self._said: set[str] = set()

    def words(self, text: str) -> list[str]:
        return self._word.findall(self._noise.sub(" ", text))

    def cut(self, passage: str, by_line: bool) -> Iterator[list[str]]:
        """Runs of words, without whatever an earlier passage has said."""
        if not self._is_new(passage):
            return
        run: list[str] = []
        segments = passage.split("\n") if by_line else self._break.split(passage)
        for segment in filter(self._is_new, segments) if len(segments) > 1 else segments:
            words = self.words(segment)
            if not words or (said := " ".join(words).lower()) in self._said:
                continue
            self._said.add(said)
            if run and len(run) + len(words) > _USUAL_WORDS:
                yield run
                run = []
            while len(words) > _MOST_WORDS:
                yield words[:_USUAL_WORDS]
                words = words[_USUAL_WORDS:]
            run += words
        if run:
            yield run

    def _is_new(self, text: str) -> bool:
        """A cheap first test that spares most of a log the regular expressions."""
        shape = text.encode(errors="ignore").translate(None, b"0123456789")
        new = shape not in self._shapes
        self._shapes.add(shape)
        return new
