"""How many tokens a text takes: estimated from its bytes, or counted by tiktoken."""

import functools
import math
import os
import re
import struct
from collections import Counter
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

_DOWNLOAD_SECONDS = 30
"""For 1.7 MB."""

WEIGHTS_PATH = Path(__file__).with_name("token_weights.bin")
"""One signed byte a weight, made by `tests/support/fit_tokens.py`."""
WEIGHT_UNITS = 100
"""In one token."""
_WINDOW_BYTES = 4
TABLES = ((0x00FFFF00, 0, 8179), (0xFFFFFF00, 8179, 65_521), (0xFFFFFFFF, 73_700, 57_331))
"""Which bytes of a window choose a weight, and where and how many the weights are: a prime, for an even spread."""

_SAMPLE_CHARS, _SAMPLES_TO_SHOW, _SAMPLES_TO_DECIDE = 250, 32, 256
"""A figure to show takes about a millisecond. A text near a limit is read whole, or nearly."""
_LONGEST_TOKEN_CHARS = 128
_MARGIN = 1.08
"""The estimate is seldom lower than this. With more, texts well within a limit would be summarised."""


def estimate(text: str) -> int:
    """The likely count. A long text is sampled."""
    return round(_likely(text, _SAMPLES_TO_SHOW))


def cautious_estimate(data: bytes) -> int:
    """A count that errs on the high side, for deciding what a client will take."""
    return min(len(data), math.ceil(_MARGIN * _likely(data.decode(errors="replace"), _SAMPLES_TO_DECIDE)))


def _likely(text: str, most_samples: int) -> float:
    """Adds up, for each byte, the chance that a token starts there, as the bytes around that point tell it."""
    step = max(len(text) // most_samples, _SAMPLE_CHARS)
    sample = "".join(text[start : start + _SAMPLE_CHARS] for start in range(0, len(text), step))
    counts, weights = Counter(windows(simplified(sample.encode(errors="replace")))).items(), _weights()
    units = sum(
        sum(times * weights[start + (window & mask) % size] for window, times in counts) for mask, start, size in TABLES
    )
    return max(units / WEIGHT_UNITS * len(text) / len(sample), len(text) / _LONGEST_TOKEN_CHARS, 1) if text else 0


def simplified(data: bytes) -> bytes:
    """Digits make tokens in threes, whichever they are."""
    return re.sub(rb"[0-9]{1,3}", b"0", data)


def windows(data: bytes) -> list[int]:
    """For the point before each byte, the two bytes on either side as one number."""
    padded, numbers = b"\n\n" + data + b"\n", [0] * len(data)
    for at in range(_WINDOW_BYTES):
        # Not `struct.unpack_from`, whose cache of formats would keep freed memory from going back to the system.
        layout = struct.Struct(f">{len(range(at, len(data), _WINDOW_BYTES))}I")
        numbers[at::_WINDOW_BYTES] = layout.unpack_from(padded, at)
    return numbers


@functools.cache
def _weights() -> memoryview:
    return memoryview(WEIGHTS_PATH.read_bytes()).cast("b")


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
    """tiktoken's own download has no time limit, so it runs in a thread that is abandoned at ours."""
    from mcp_cache_proxy.support.deadline import within

    try:
        make_private_dir(vocabulary_path(cache_dir).parent)
        within(_DOWNLOAD_SECONDS, lambda: _encoding(cache_dir))
        vocabulary_path(cache_dir).chmod(0o600)
    except (OSError, ValueError) as error:
        cause = f"no answer in {_DOWNLOAD_SECONDS} seconds" if isinstance(error, TimeoutError) else type(error).__name__
        raise UserError(
            f"Could not fetch the tokenizer's vocabulary ({cause}). Check the network or HTTPS_PROXY "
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
