"""Scoring sentences for a query, in the worker.

A text has far fewer distinct words than sentences have tokens, so the words are embedded first. How near they come to
the query's words is part of the score, and decides which sentences are embedded while there is time.
"""

import functools
import time
from collections import Counter

import numpy as np

from mcp_cache_proxy.search.semantic.encoder import Encoder, Floats, unit
from mcp_cache_proxy.search.semantic.job import Compared, Comparison, Likeness
from mcp_cache_proxy.search.semantic.model import Model
from mcp_cache_proxy.search.semantic.vectors import Vectors
from mcp_cache_proxy.search.text.words import STOP_WORDS
from mcp_cache_proxy.support import worker

_MOST_WORDS = 5000
_MOST_QUERY_WORDS = 16
_MOST_MATCHES = 300
_WORDS_SHARE_OF_TIME = 0.45
_PASSAGE_WEIGHT, _WORDS_WEIGHT = 0.6, 0.55
_UNRELATED = 0.3
"""Any two words are about this similar."""


def rank(job: Comparison) -> Compared:
    encoder = _encoder(job.model)
    table = _table(job.model, job.sentences)
    vectors, first = table.vectors, table.embedded_words
    vectors.unpack(job.embeddings)
    seconds = job.later_seconds if vectors.known.any() else max(job.deadline - time.time(), job.later_seconds)
    started = time.monotonic()

    def progress() -> None:
        worker.report(max(float(vectors.known.mean()), (time.monotonic() - started) / max(seconds, 0.1)))

    words = [word for word in job.query.lower().split() if word not in STOP_WORDS] or [job.query]
    words = [word.strip(".,;:!?()'\"") for word in words[:_MOST_QUERY_WORDS]]
    asked = encoder.encode([job.query, *words])
    vectors.fill(range(first), started + seconds * _WORDS_SHARE_OF_TIME, progress)
    by_words, worth = table.nearness(words, asked[1:])
    vectors.fill((first + np.argsort(-by_words, kind="stable")).tolist(), started + seconds, progress)

    known, similarity = vectors.known[first:], vectors.matrix[first:] @ asked[0]
    passages = unit(np.add.reduceat(vectors.matrix[first:], job.starts)) @ asked[0]
    around = np.repeat(passages, np.diff([*job.starts, len(known)]))
    scores = (1 - _PASSAGE_WEIGHT) * similarity + _PASSAGE_WEIGHT * around + _WORDS_WEIGHT * by_words
    best = np.flatnonzero(known)[np.argsort(-scores[known], kind="stable")[:_MOST_MATCHES]]
    matches = [
        Likeness(row, float(scores[row]), float(similarity[row]), table.words_of(row, worth)) for row in best.tolist()
    ]
    packed = vectors.pack()
    return Compared(matches, float(known.mean()), None if packed == job.embeddings else packed)


class _WordTable:
    """A text's words, which sentences hold them, and the vectors of the words and then of the sentences."""

    def __init__(self, model: Model, text: str) -> None:
        encoder, sentences = _encoder(model), text.split("\n")
        held = [sentence.split() for sentence in text.lower().split("\n")]
        counts = Counter(word for words in held for word in words)
        # A word of many pieces is a name or foreign: it costs more, and the model knows less about it.
        words = sorted(counts, key=lambda word: (len(encoder.tokenizer.pieces(word)), -counts[word]))
        self._numbers = {word: number for number, word in enumerate(words)}
        self._held = np.array([self._numbers[word] for own in held for word in own], np.int32)
        bounds = np.cumsum([0, *map(len, held)])
        self._words, self._starts, self._ends = words, bounds[:-1], bounds[1:]
        self.embedded_words = min(len(words), _MOST_WORDS)
        self.vectors = Vectors(encoder, words[:_MOST_WORDS] + sentences)

    def nearness(self, words: list[str], vectors: Floats) -> tuple[Floats, Floats]:
        """How nearly each sentence holds all these words, from 0 to 1, and what each of the text's words adds.

        A word that few sentences come near counts for more.
        """
        alike = np.zeros((len(words), len(self._numbers)), np.float32)
        alike[:, : self.embedded_words] = vectors @ self.vectors.matrix[: self.embedded_words].T
        for row, word in enumerate(words):
            if word in self._numbers:
                alike[row, self._numbers[word]] = 1
        alike = np.maximum(alike - _UNRELATED, 0) / (1 - _UNRELATED)
        nearest = np.stack([np.maximum.reduceat(row[self._held], self._starts) for row in alike])
        weights = np.log(1 + len(self._starts) / (1 + (nearest**2).sum(axis=1)))
        return weights @ nearest / weights.sum(), (weights[:, None] * alike).max(axis=0)

    def words_of(self, sentence: int, worth: Floats) -> list[str]:
        numbers = dict.fromkeys(self._held[self._starts[sentence] : self._ends[sentence]].tolist())
        return [self._words[number] for number in sorted(numbers, key=lambda number: -worth[number])]


_encoder = functools.lru_cache(1)(Encoder)
_table = functools.lru_cache(2)(_WordTable)
