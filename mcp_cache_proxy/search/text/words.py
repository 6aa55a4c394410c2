"""Words as a search sees them: without case or accents, and split at underscores and humps."""

import functools
import re
import threading
import unicodedata
from itertools import groupby

import Stemmer

_UNSPACED = (
    ("\u0e00", "\u0eff"),
    ("\u3040", "\u30ff"),
    ("\u3400", "\u9fff"),
    ("\uac00", "\ud7af"),
    ("\uf900", "\ufaff"),
)
"""Scripts in which a word does not end at a space. As a regex, they would take 4 ms to compile."""

_WORD = r"""(?x)
      [A-Z]+ (?! [^\W\dA-Z_] )    # Capitals, but for one that starts the next word
    | [^\W\d_] [^\W\dA-Z_]*       # A letter, and the small ones after it
    | \d+ (?: \.\d+ )*
"""
_SHORTEST_ROOT = 3
_SHORTEST_WITHOUT_VOWEL = 4

_STOP_WORDS = """
    a an and are as at be by can did do does for from how in is it of on or that the this to was what when where which
    who why with
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())

_LATIN, _GREEK = "\xc0-\u024f\u1e00-\u1eff", "\u0386-\u0390\u03aa-\u03b0\u03c2\u03ca-\u03ce"
_STROKED = str.maketrans("øØłŁđĐıς", "oOlLdDiσ")

_stemmer, _stemmer_lock = Stemmer.Stemmer("english", 0), threading.Lock()


def fold(text: str) -> str:
    """Lower case without accents, of text that is `legible`. Offsets stay, so a match points into that text too."""
    if text.isascii():
        return text.lower()
    pieces = re.split(f"([{_LATIN}{_GREEK}])", text)
    pieces[1::2] = map(_unaccented, pieces[1::2])
    return "".join(pieces).lower()


@functools.cache
def _unaccented(letter: str) -> str:
    return unicodedata.normalize("NFD", letter)[0].translate(_STROKED)


@functools.lru_cache(4096)
def stem(word: str) -> str:
    with _stemmer_lock:
        return str(_stemmer.stemWord(word))


def root(word: str) -> str:
    """What all forms of a folded word start with: `polic` for `policy`."""
    stemmed = stem(word)
    shared = stemmed[: next((at for at, letter in enumerate(stemmed) if word[at : at + 1] != letter), len(stemmed))]
    if len(shared) > _SHORTEST_WITHOUT_VOWEL and shared[-1] in "ey":
        shared = shared[:-1]
    return shared if len(shared) >= _SHORTEST_ROOT and word.isalpha() else word


def forget() -> None:
    stem.cache_clear()


def split(compound: str) -> list[str]:
    """The words of `HTTPServer2`, or of a run in several scripts."""
    runs = ((unspaced, "".join(run)) for unspaced, run in groupby(compound, is_unspaced))
    return [word for unspaced, run in runs for word in ([run] if unspaced else re.findall(_WORD, run))]


def is_boundary(text: str, at: int) -> bool:
    """Whether a word can start or end here."""
    if not 0 < at < len(text):
        return True
    before, after = text[at - 1], text[at]
    if not (before.isalnum() and after.isalnum()) or before.isdigit() != after.isdigit():
        return True
    if is_unspaced(before) or is_unspaced(after):
        return True
    return after.isupper() and (before.islower() or text[at + 1 : at + 2].islower())


def is_unspaced(character: str) -> bool:
    return character >= "\u0e00" and any(low <= character <= high for low, high in _UNSPACED)
