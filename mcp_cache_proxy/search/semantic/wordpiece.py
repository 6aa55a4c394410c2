"""The uncased tokenizer of BERT models."""

import functools
import re
import unicodedata
from collections.abc import Sequence

_MOST_TOKENS = 128
_LONGEST_PIECE = 20


class WordPiece:
    def __init__(self, vocabulary: Sequence[str]) -> None:
        """Raises KeyError where the vocabulary is not BERT's."""
        self._ids = {piece: number for number, piece in enumerate(vocabulary)}
        self._first, self._last, self._unknown = (self._ids[name] for name in ("[CLS]", "[SEP]", "[UNK]"))
        self.pieces = functools.lru_cache(100_000)(self._pieces)

    def encode(self, text: str) -> list[int]:
        words = re.findall(r"[^\W_]+|\S", unicodedata.normalize("NFC", text).lower())
        return [self._first, *[piece for word in words for piece in self.pieces(word)][: _MOST_TOKENS - 2], self._last]

    def _pieces(self, word: str) -> tuple[int, ...]:
        """The longest known start of a word in lower case, then of the rest, and so on."""
        if not word.isascii():
            word = "".join(letter for letter in unicodedata.normalize("NFD", word) if not unicodedata.combining(letter))
        pieces: list[int] = []
        while word:
            mark = "##" if pieces else ""
            length = next((n for n in range(min(len(word), _LONGEST_PIECE), 0, -1) if mark + word[:n] in self._ids), 0)
            if not length:
                return (self._unknown,)
            pieces.append(self._ids[mark + word[:length]])
            word = word[length:]
        return tuple(pieces)
