"""How many tokens a text takes: estimated from its classes of bytes, or counted by tiktoken."""

import functools
import os
from pathlib import Path
from typing import TYPE_CHECKING

from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.system import make_private_dir

if TYPE_CHECKING:
    import tiktoken

_ENCODING = "cl100k_base"
# tiktoken names its copy after the SHA-1 of the address it came from, and downloads again if the SHA-256 differs.
_VOCABULARY_FILE = "9b5ad71b2ce5302211f9c61530b329a4922fc6a4"
_VOCABULARY_SHA256 = "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7"


def _classes(**members: bytes) -> bytes:
    table = bytearray(b"." * 256)
    for name, values in members.items():
        for value in values:
            table[value] = ord(name)
    return bytes(table)


_LOWER = b"abcdefghijklmnopqrstuvwxyz"
_KINDS = _classes(
    a=_LOWER, A=_LOWER.upper(), d=b"0123456789", s=b" ", n=b"\t\r\n", u=bytes(range(128, 256)), y=b"\xd0\xd1"
)  # fmt: skip
_ODDITIES = _classes(r=b"jqzJQZ", v=b"aiu", s=b" ,.", c=bytes([*range(9), 11, 12, *range(14, 32), 127]))

# Tokens for each run of classes: typically (a least-squares fit to real results), and at the most.
# Classes: a, A letters; d digit; s space; n line break or tab; . other ASCII; u not ASCII; y starts a Cyrillic letter.
_WEIGHTS = {
    b"a": (0.17, 0.225),
    b"A": (0.21, 0.55),
    b"d": (0.39, 0.40),
    b"s": (0.07, 0.09),
    b"n": (0.22, 0.50),
    b".": (0.30, 0.42),
    b"u": (0.46, 1.0),
    b"y": (0.06, 0.15),
    b"aA": (0.65, 0.9),
    b"aAA": (1.5, 0.0),
    b"dA": (1.2, 0.0),
    b"Ad": (1.2, 0.0),
    b"ad": (1.03, 1.5),
    b"sd": (0.97, 2.35),
    b"nd": (0.97, 1.5),
    b".d": (1.73, 1.9),
    b".a": (0.73, 0.8),
    b"...": (0.0, 0.9),
}
# Signs that the letters are not English words, which the vocabulary holds whole, and control characters.
_ODDITY_WEIGHTS = {b"r": 3.2, b"vs": 1.3, b"c": 0.6}
# Each of these starts a token, however short the word.
_WORD_STARTS = (b"sa", b"sA", b"s.", b"na", b"nA", b"an", b"An", b"nd", b"dn")
# Long words with few of these among them are of another language, and fall into more pieces.
_ENGLISH = (b" the ", b" of ", b" and ", b" to ", b" is ", b" for ", b" that ", b" with ", b"tion", b"ing ")
_WORDS_PER_MARKER, _FOREIGN_WORD = 5, 3.5
_SAMPLES, _SAMPLE_CHARS = 16, 2000


def estimate(text: str) -> int:
    """The likely count, for showing to people and models. Long texts are sampled."""
    step = max(len(text) // _SAMPLES, _SAMPLE_CHARS)
    sample = "".join(text[start : start + _SAMPLE_CHARS] for start in range(0, len(text), step))
    kinds = sample.encode().translate(_KINDS)
    likely = sum(kinds.count(run) * weight for run, (weight, _) in _WEIGHTS.items())
    return round(likely * len(text) / max(len(sample), 1))


def cautious_estimate(data: bytes) -> int:
    """A count that errs on the high side, for deciding what a client will take."""
    kinds, oddities = data.translate(_KINDS), data.translate(_ODDITIES)
    most = sum(kinds.count(run) * weight for run, (_, weight) in _WEIGHTS.items())
    most += sum(oddities.count(run) * weight for run, weight in _ODDITY_WEIGHTS.items())
    most += _FOREIGN_WORD * max(kinds.count(b"saaaaaa") - _WORDS_PER_MARKER * sum(map(data.count, _ENGLISH)), 0)
    words = 1.25 * sum(map(kinds.count, _WORD_STARTS))
    return min(len(data), round(max(most, words)) + 1)


def vocabulary_path(cache_dir: Path) -> Path:
    return cache_dir / "tokenizer" / _VOCABULARY_FILE


def has_vocabulary(cache_dir: Path) -> bool:
    """Whether tiktoken can count without a download."""
    import hashlib

    try:
        return hashlib.sha256(vocabulary_path(cache_dir).read_bytes()).hexdigest() == _VOCABULARY_SHA256
    except OSError:
        return False


def download_vocabulary(cache_dir: Path) -> None:
    try:
        make_private_dir(vocabulary_path(cache_dir).parent)
        _encoding(cache_dir)
        vocabulary_path(cache_dir).chmod(0o600)
    except (OSError, ValueError) as error:
        raise UserError(
            f"Could not fetch the tokenizer's vocabulary ({type(error).__name__}). Check the network or HTTPS_PROXY "
            "and run `mcp-cache doctor --download tokenizer`; until then tokens are estimated."
        ) from error


def count(texts: list[str], cache_dir: Path) -> int:
    """The exact count. Call it in the worker, once `has_vocabulary`: loading takes 0.2 s and 50 MB."""
    return sum(len(_encoding(cache_dir).encode_ordinary(text)) for text in texts)


@functools.cache
def _encoding(cache_dir: Path) -> tiktoken.Encoding:
    import tiktoken

    os.environ["TIKTOKEN_CACHE_DIR"] = str(vocabulary_path(cache_dir).parent)
    return tiktoken.get_encoding(_ENCODING)
