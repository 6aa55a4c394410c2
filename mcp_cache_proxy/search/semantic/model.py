"""Finding and fetching the model for semantic search. This runs at start, so it imports nothing heavy."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from mcp_cache_proxy.support.errors import UserError

NAME = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"

MISSING_EXTRA = (
    "Semantic search needs the semantic extra. In a checkout of mcp-cache, run `pip install '.[semantic]'`, or "
    "`pipx install --force '.[semantic]'`."
)
MISSING_MODEL = "Semantic search needs its model (23 MB). Run `mcp-cache doctor --download model`."

_VOCABULARY = "vocab.txt"
_NETWORKS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")


class Model(NamedTuple):
    network: Path
    vocabulary: Path


def is_ready(model_dir: Path | None = None) -> bool:
    """Whether the extra and the model are both there."""
    try:
        find_model(model_dir)
    except UserError:
        return False
    return True


def find_model(model_dir: Path | None = None) -> Model:
    """The model in this folder, or else in the Hugging Face cache. Raises UserError with what to install."""
    if not (find_spec("onnxruntime") and find_spec("numpy")):
        raise UserError(MISSING_EXTRA)
    folder = model_dir or Path(_hub_cache(), "models--" + NAME.replace("/", "--"), "snapshots", REVISION)
    if os.path.isfile(folder / _VOCABULARY):
        for name in _NETWORKS:
            if os.path.isfile(folder / name):
                return Model(folder / name, folder / _VOCABULARY)
    if model_dir:
        raise UserError(f"--model-dir {model_dir} must hold {_VOCABULARY} and one of {', '.join(_NETWORKS)}.")
    raise UserError(MISSING_MODEL)


def download_model() -> Path:
    """Fetch what the Hugging Face cache lacks of the model, and return its folder. Raises UserError."""
    if not all(map(find_spec, ("huggingface_hub", "numpy", "onnxruntime"))):
        raise UserError(MISSING_EXTRA)
    from httpx2 import HTTPError
    from huggingface_hub import hf_hub_download

    try:
        for name in (_NETWORKS[0], _VOCABULARY):
            hf_hub_download(NAME, name, revision=REVISION, cache_dir=_hub_cache())
    except (HTTPError, OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        raise UserError(f"Could not download {NAME}: {cause}. Try again, or name a copy with --model-dir.") from None
    return find_model().vocabulary.parent


def _hub_cache() -> str:
    """Where huggingface_hub keeps models. Asking it would take longer than the proxy's whole start."""
    variable = os.environ.get
    home = variable("HF_HOME") or os.path.join(variable("XDG_CACHE_HOME") or "~/.cache", "huggingface")
    cache = variable("HF_HUB_CACHE") or variable("HUGGINGFACE_HUB_CACHE") or os.path.join(home, "hub")
    return os.path.expandvars(os.path.expanduser(cache))
