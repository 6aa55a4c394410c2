"""Semantic search as a client meets it."""

import json
import shutil
import subprocess
import sys

import psutil
import pytest

from tests.support.wire import proxy, text_of


def test_embeddings_are_kept_with_the_entry_and_go_with_it(model_folder, handbook, home):
    with proxy() as client:
        stored, _ = client.store(handbook)
        assert "semantic" in json.dumps(client.tools)
        reply = client.search(stored, "bike storage")
        assert reply.startswith("No exact match") and "Closest in meaning" in reply and "locked shed" in reply
        assert list(home.rglob("embeddings*"))
        client.call("delete_response", response_id=stored)
    assert not list(home.rglob("embeddings*"))


def test_progress_rises_and_comes_only_when_asked_for(model_folder, handbook):
    def notifications(client, meta):
        arguments = {"response_id": client.store(handbook)[0], "query": "payday", "mode": "semantic"}
        client.send("tools/call", {"name": "query_response", "arguments": arguments, "_meta": meta})
        sent = []
        while "method" in (message := json.loads(client.read())):
            sent.append(message["params"])
        assert not message["result"]["isError"]
        return sent

    with proxy() as client:
        sent = notifications(client, {"progressToken": "p"})
        values = [params["progress"] for params in sent]
        assert {params["progressToken"] for params in sent} == {"p"}
        assert values == sorted(set(values)) and values[-1] <= 1
        assert notifications(client, {}) == []


def test_the_model_opens_no_socket_and_leaves_nothing_outside_the_cache(model_folder, handbook, home):
    with proxy() as client:
        assert "Salaries" in client.search(client.store(handbook)[0], "payday")
        relay = psutil.Process(client.process.pid)
        assert not any(process.net_connections() for process in [relay, *relay.children(recursive=True)])
    assert [path.name for path in home.iterdir()] == [".mcp-cache"]


def test_the_searching_process_never_imports_the_model_libraries(model_folder):
    program = """
import sys
from mcp_cache_proxy.formats.unwrap import document_of
from mcp_cache_proxy.search.modes import Searcher
from mcp_cache_proxy.search.page import Request
from mcp_cache_proxy.support.worker import Workers
print(Searcher(document_of(["A sofa."]), Workers()).search(Request("couch")).hits[0].text)
print({"numpy", "onnxruntime", "huggingface_hub"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).splitlines() == ["A sofa.", "set()"]


def test_without_the_model_text_search_is_as_ever_and_the_mode_says_how_to_get_it(no_model, handbook):
    with proxy() as client:
        stored, _ = client.store(handbook)
        assert "semantic" not in json.dumps(client.tools)
        assert client.search(stored, "payday").startswith('0 matches for "payday"')
        refusal = client.call("query_response", response_id=stored, query="payday", mode="semantic")
        assert refusal["isError"] and "mcp-cache doctor --download model" in text_of(refusal)


def test_a_named_folder_stands_in_for_the_cache(model_folder, no_model, handbook, tmp_path):
    shutil.copytree(model_folder, tmp_path / "copy")
    with proxy("--model-dir", tmp_path / "copy") as client:
        assert "Salaries" in client.search(client.store(handbook)[0], "payday")


@pytest.mark.parametrize("mode", ["text", "semantic"])
def test_a_broken_model_is_named_and_costs_no_keyword_hits(handbook, tmp_path, mode):
    (tmp_path / "vocab.txt").write_text("[UNK]\n[CLS]\n[SEP]\n")
    (tmp_path / "model.onnx").write_text("not a model")
    with proxy("--model-dir", tmp_path) as client:
        result = client.call("query_response", response_id=client.store(handbook)[0], query="shed payday", mode=mode)
    assert "cannot be loaded" in text_of(result)
    assert result["isError"] == (mode == "semantic")
    assert ("locked shed" in text_of(result)) == (mode == "text")
