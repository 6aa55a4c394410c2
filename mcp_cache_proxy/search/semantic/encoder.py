"""Running the model: texts in, vectors of length 1 out."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from mcp_cache_proxy.search.semantic.model import Model
from mcp_cache_proxy.search.semantic.wordpiece import WordPiece
from mcp_cache_proxy.support.errors import UserError

Floats = NDArray[np.float32]

THREADS = min(os.cpu_count() or 1, 4)
_BATCH_TOKENS = 384
_FINGERPRINTED_BYTES = 65_536


class Encoder:
    def __init__(self, model: Model) -> None:
        """Raises UserError where the files are no model that we can run."""
        # Unless told before it loads, ONNX Runtime reports its use over the network and keeps an id on disk.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # One batch a thread: threads that share a batch wait for the slowest.
        self._pool = ThreadPoolExecutor(THREADS)
        # ONNX Runtime's errors share no base class.
        native = vars(onnxruntime.capi.onnxruntime_pybind11_state).values()
        refusals = (kind for kind in native if isinstance(kind, type) and issubclass(kind, Exception))
        failures: tuple[type[Exception], ...] = (OSError, ValueError, LookupError, *refusals)
        try:
            self.tokenizer = WordPiece(model.vocabulary.read_text(encoding="utf-8").split("\n"))
            self._session = onnxruntime.InferenceSession(str(model.network), options, ["CPUExecutionProvider"])
            self._inputs = [given.name for given in self._session.get_inputs()]
            probe = self._run([self.tokenizer.encode("probe")])
            with model.network.open("rb") as file:
                file.seek(model.network.stat().st_size // 2)
                self.fingerprint = hashlib.sha256(file.read(_FINGERPRINTED_BYTES)).digest()
        except failures as error:
            raise UserError(
                f"The model in {model.vocabulary.parent} cannot be loaded ({type(error).__name__}). Delete the folder "
                "and run `mcp-cache doctor --download model`, or name another with --model-dir."
            ) from None
        self.dimensions: int = probe.shape[1]

    def encode(self, texts: Sequence[str]) -> Floats:
        tokens = [self.tokenizer.encode(text) for text in texts]
        batches = list(_batches(tokens))
        vectors = np.empty((len(texts), self.dimensions), np.float32)
        results = self._pool.map(self._run, ([tokens[row] for row in rows] for rows in batches))
        for rows, result in zip(batches, results, strict=True):
            vectors[rows] = result
        return vectors

    def _run(self, tokens: list[list[int]]) -> Floats:
        ids = np.zeros((len(tokens), len(tokens[0])), np.int64)
        mask = np.zeros_like(ids)
        for row, own in enumerate(tokens):
            ids[row, : len(own)], mask[row, : len(own)] = own, 1
        known = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, {name: known[name] for name in self._inputs})[0]
        return unit(np.einsum("btd,bt->bd", states, mask.astype(np.float32)))


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    return scaled


def _batches(tokens: list[list[int]]) -> Iterator[list[int]]:
    """Rows of like length, the longest first, since padding costs as much as text."""
    order = sorted(range(len(tokens)), key=lambda row: -len(tokens[row]))
    start = 0
    while start < len(order):
        end = start + _BATCH_TOKENS // len(tokens[order[start]])
        yield order[start:end]
        start = end
