"""The library, as its page describes it."""

import inspect
import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from mcp_cache_proxy import ResultCache
from mcp_cache_proxy.formats.text.log import Log
from tests.support.payloads import payload
from tests.support.wire import cli, response_id, text_of
from tests.tools.library import blocks
from tests.tools.measures import orders

PAGE = (Path(__file__).parent.parent / "docs" / "library.md").read_text(encoding="utf-8")
ORDERS = blocks(json.dumps(orders(900)))
SDK_SERVER = """
import json
from mcp.server.mcpserver import MCPServer

server = MCPServer("shop")

@server.tool()
def orders() -> str:
    return json.dumps([{"id": n, "status": "refunded" if n == 1777 else "paid"} for n in range(3000)])

server.run()
"""


def test_the_example_runs_against_a_server_of_the_sdk(tmp_path):
    (tmp_path / "agent.py").write_text(re.search(r"(?s)```python\n(.*?)```", PAGE)[1])
    (tmp_path / "server.py").write_text(SDK_SERVER)
    command = [sys.executable, "agent.py", sys.executable, "server.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.startswith("Tools: orders query_response get_chunk"), done.stderr
    assert "\n3000\n" in done.stdout
    assert "1777" in done.stdout


def test_every_option_is_on_the_page():
    assert re.findall(r"(?m)^\| `(\w+)` \| `--", PAGE) != []
    assert set(re.findall(r"(?m)^\| `(\w+)` \| `--", PAGE)) == set(inspect.signature(ResultCache).parameters)


def test_importing_the_package_does_not_load_the_library():
    probe = "import sys, mcp_cache_proxy; print([name for name in sys.modules if name.startswith('mcp_cache_proxy.')])"
    assert subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True).stdout == "[]\n"


@pytest.mark.parametrize(
    "result",
    [blocks("Done."), {"resultType": "task", "content": ORDERS["content"]}, {}],
    ids=["small", "task", "empty"],
)
def test_what_needs_no_change_comes_back_itself(result):
    with ResultCache(max_tokens=500) as cache:
        assert cache.shrink(result) is result


def test_a_summary_is_not_summarised_again():
    with ResultCache(max_tokens=2000) as cache, ResultCache(max_tokens=50) as outer:
        summary = cache.shrink(ORDERS)
        assert outer.shrink(summary) is summary


def test_values_that_json_lacks_do_not_fail_it():
    with ResultCache(max_tokens=500) as cache:
        odd = blocks("a lone \ud800 half\n" * 900, structuredContent={"level": float("nan")})
        assert "half" in text_of(cache.shrink(odd, arguments={"path": Path("a")}, find="lone"))


def test_an_id_works_in_the_commands_and_totals_are_saved(tmp_path):
    with ResultCache(cache_dir=str(tmp_path)) as cache:
        stored = response_id(cache.shrink(ORDERS, tool="fetch"))
    assert cli("show", stored, "--raw", "--cache-dir", tmp_path).stdout.decode() == text_of(ORDERS)
    assert json.loads(cli("stats", "--json", "--cache-dir", tmp_path).stdout)["results"] == 1


def test_threads_share_a_cache_and_closing_ends_its_workers():
    def count(size):
        return text_of(cache.shrink(blocks(json.dumps(orders(size))), find="jq: length")).split()[-1]

    earlier = psutil.Process().children()
    with ResultCache() as cache, ThreadPoolExecutor(4) as threads:
        assert list(threads.map(count, range(100, 112))) == list(map(str, range(100, 112)))
    assert psutil.Process().children() == earlier


def test_a_store_that_fails_gives_the_result_back(tmp_path, capfd):
    (tmp_path / "file").touch()
    with ResultCache(cache_dir=tmp_path / "file") as cache:
        assert cache.shrink(ORDERS, find="refunded") is ORDERS
    assert "unchanged" in capfd.readouterr().err


def test_a_bug_in_a_format_costs_neither_the_summary_nor_the_search(monkeypatch, capfd):
    monkeypatch.setattr(Log, "outline", lambda *_: [][0])
    log = blocks(payload("log", 30_000))
    with ResultCache(max_tokens=2000) as cache:
        with pytest.raises(IndexError):
            cache.shrink(log)
        monkeypatch.delenv("MCP_CACHE_STRICT")
        search = {"response_id": response_id(cache.shrink(log)), "query": "chargeback"}
        assert "7731" in text_of(cache.call_tool("query_response", search))
    assert "as plain text after an internal IndexError" in capfd.readouterr().err


def test_an_unknown_tool_is_a_result_for_the_model():
    with ResultCache() as cache:
        reply = cache.call_tool("answer", {})
    assert reply["isError"]
    assert "query_response" in text_of(reply)


def test_find_is_added_to_a_copy_and_never_replaces_the_tools_own():
    plain = {"name": "list", "inputSchema": {"type": "object"}}
    own = {"name": "grep", "inputSchema": {"type": "object", "properties": {"find": {"type": "integer"}}}}
    with ResultCache() as cache:
        assert cache.with_find(plain)["inputSchema"]["properties"]["find"]["type"] == "string"
        assert cache.with_find(own) is own
    assert plain["inputSchema"] == {"type": "object"}


@pytest.mark.parametrize(
    "options",
    [{"client": "nobody"}, {"max_tokens": 0}, {"chunk_chars": -1}, {"tools": "some"}, {"store_url": "http://a"}],
    ids=str,
)
def test_a_wrong_option_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        ResultCache(**options)
