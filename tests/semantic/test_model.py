"""Finding and fetching the model, and advertising the mode."""

import json
import subprocess
import sys

import pytest

from mcp_cache_proxy.search.semantic import model
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.settings import Settings
from mcp_cache_proxy.tools.definitions import definitions


def lay_out(folder, network="onnx/model_quantized.onnx"):
    (folder / network).parent.mkdir(parents=True, exist_ok=True)
    (folder / network).touch()
    (folder / "vocab.txt").touch()


@pytest.mark.parametrize("variable", [None, "XDG_CACHE_HOME", "HF_HOME", "HF_HUB_CACHE"])
def test_the_model_is_looked_for_where_the_hub_client_puts_it(variable, monkeypatch, tmp_path):
    for name in ("XDG_CACHE_HOME", "HF_HOME", "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"):
        monkeypatch.delenv(name, raising=False)
    if variable:
        monkeypatch.setenv(variable, str(tmp_path))
    ask = "from huggingface_hub.constants import HF_HUB_CACHE; print(HF_HUB_CACHE, end='')"
    cache = subprocess.check_output([sys.executable, "-c", ask], text=True)
    assert not model.is_ready()
    lay_out(tmp_path / cache / "models--Xenova--all-MiniLM-L6-v2" / "snapshots" / model.REVISION)
    assert model.is_ready()


def test_a_named_folder_is_used_or_explained(tmp_path):
    with pytest.raises(UserError, match=r"--model-dir .* must hold vocab\.txt"):
        model.find_model(tmp_path)
    lay_out(tmp_path, "model.onnx")
    assert model.find_model(tmp_path).network == tmp_path / "model.onnx"


@pytest.mark.parametrize("use", [model.find_model, model.download_model])
def test_a_missing_extra_names_the_command_that_installs_it(use, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(UserError, match=r"pip install '\.\[semantic\]'"):
        use()


def test_a_failed_download_is_explained(monkeypatch):
    def refuse(*_, **__):
        raise OSError("No space left on device.\nDetails")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", refuse)
    with pytest.raises(UserError, match=r"Could not download .*: No space left on device\. Try again"):
        model.download_model()


@pytest.mark.parametrize("semantic", [False, True])
def test_the_mode_is_advertised_only_where_it_works(semantic):
    tools = definitions(Settings(semantic=semantic))
    assert ("semantic" in tools[0]["inputSchema"]["properties"]["mode"]["enum"]) == semantic
    assert ("semantic" in tools[0]["description"]) == semantic
    assert len(json.dumps(tools, separators=(",", ":"))) <= 2400
