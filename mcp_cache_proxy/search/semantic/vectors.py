"""The embeddings of a list of texts: filled in as time allows, and packed to be kept with the entry."""

import hashlib
import time
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from mcp_cache_proxy.search.semantic.encoder import THREADS, Encoder, Floats, unit

_LEAST_ROUND_CHARS, _MOST_ROUND_CHARS = 1000 * THREADS, 16_000 * THREADS
_LARGEST_BYTE = 127
_OVERHEAD_CHARS = 10
"""What the tokens around every text cost."""


class Vectors:
    def __init__(self, encoder: Encoder, texts: Sequence[str]) -> None:
        self._encoder, self._texts = encoder, texts
        self._digest = hashlib.sha256(encoder.fingerprint + "\n".join(texts).encode()).digest()
        self._packed = np.zeros((len(texts), encoder.dimensions), np.int8)
        self.matrix: Floats = np.zeros(self._packed.shape, np.float32)
        self.known = np.zeros(len(texts), np.bool_)

    def fill(self, rows: Iterable[int], deadline: float, progress: Callable[[], None]) -> None:
        """Embed these rows in order until the monotonic clock reaches the deadline; at least a few of them."""
        waiting = [row for row in rows if not self.known[row]][::-1]
        room = float(_LEAST_ROUND_CHARS)
        while waiting:
            started, chars, taken = time.monotonic(), 0, []
            while waiting and chars < room:
                taken.append(waiting.pop())
                chars += len(self._texts[taken[-1]]) + _OVERHEAD_CHARS
            vectors = self._encoder.encode([self._texts[row] for row in taken])
            self._packed[taken] = np.rint(vectors * (_LARGEST_BYTE / np.abs(vectors).max(axis=1, keepdims=True)))
            self.matrix[taken], self.known[taken] = unit(self._packed[taken].astype(np.float32)), True
            progress()
            # Long rounds batch better, and short ones keep the deadline.
            now = time.monotonic()
            room = min(chars * (deadline - now) / max(now - started, 1e-3) / 2, _MOST_ROUND_CHARS)
            if room < _LEAST_ROUND_CHARS / 2:
                return

    def pack(self) -> bytes:
        return self._digest + self.known.tobytes() + self._packed[self.known].tobytes()

    def unpack(self, data: bytes) -> None:
        """Take over what `pack` gave, unless it is for other texts or another model, or holds nothing more."""
        start = len(self._digest) + len(self.known)
        if not data.startswith(self._digest) or len(data) < start:
            return
        known = np.frombuffer(data[len(self._digest) : start], np.bool_)
        if len(data) - start == known.sum() * self._encoder.dimensions and (known & ~self.known).any():
            self._packed[known] = np.frombuffer(data, np.int8, offset=start).reshape(-1, self._encoder.dimensions)
            self.matrix, self.known = unit(self._packed.astype(np.float32)), self.known | known
