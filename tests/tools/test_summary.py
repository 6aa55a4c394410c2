"""What stands in for an oversized result, and the definitions that come with it."""

import base64
import json
import random
import re
import subprocess

import pytest

from mcp_cache_proxy.support.settings import Settings
from mcp_cache_proxy.tools.definitions import FIND_ARGUMENT, definitions
from tests.relay.ends import LARGE, SIX, names, text_result
from tests.support.payloads import FORMATS, payload
from tests.support.wire import proxy, response_id, text_of
from tests.tools.library import calls_in
from tests.tools.measures import SENTENCES, count, orders, prose


def test_the_definitions_are_short_and_plain_enough_for_every_client():
    with proxy() as client:
        added = client.tools[2:]
    assert names(added) == SIX
    assert len(json.dumps(added, separators=(",", ":"), ensure_ascii=False)) <= 2400
    read_only = [tool["name"] for tool in added if tool.get("annotations", {}).get("readOnlyHint")]
    assert read_only == SIX[:4]
    for tool in added:
        schema = tool["inputSchema"]
        assert tool["description"]
        assert schema["type"] == "object"
        assert not schema.keys() & {"oneOf", "anyOf", "allOf"}
        assert set(schema.get("required", [])) <= set(schema["properties"])


@pytest.mark.parametrize("tools", ["all", "minimal"])
def test_the_definitions_teach_the_whole_query_string(tools):
    spelled = json.dumps(definitions(Settings(tools=tools, semantic=True)), separators=(",", ":"))
    assert len(spelled) <= 2400
    assert all(
        form in spelled for form in ("find", " | ", "/regex/", "$.", "jq:", "sql:", "css:", "read:", "semantic:")
    )
    assert len(json.dumps({"find": FIND_ARGUMENT})) <= 130


@pytest.mark.posix
def test_the_shell_hint_runs_whatever_the_path(tmp_path):
    with proxy("--cache-dir", tmp_path / "it's a $folder") as client:
        command = client.store(LARGE)[1].partition("In a shell: ")[2]
    assert subprocess.run(["/bin/sh", "-c", command], capture_output=True, env={"PATH": ""}).stdout.decode() == LARGE


def test_the_summary_of_a_table_gives_its_columns_and_suggests_sql(agent):
    summary = agent.read(json.dumps(orders(900)))
    assert re.search(r"SQL table t .*900 rows.*: id integer, sku text, status text, total number", summary)
    ((name, arguments),) = calls_in(summary)
    assert arguments["query"].startswith("sql: ")
    assert "refunded,9" in text_of(agent.call_tool(name, arguments))


@pytest.mark.parametrize("kind", FORMATS)
def test_the_call_that_is_suggested_for_each_format_finds_something(agent, kind):
    ((name, arguments),) = calls_in(agent.read(payload(kind, 30_000)))
    reply = agent.call_tool(name, arguments)
    assert not reply["isError"], (arguments, reply)
    assert not re.match(r"0 |No ", text_of(reply)), (arguments, reply)


def test_a_summary_gives_size_tokens_chunks_and_a_preview():
    text = prose(4000)
    with proxy() as client:
        stored, summary = client.store(text)
        size = float(re.search(r"([\d.]+) KB", summary)[1]) * 1000
        tokens, chunks = (int(re.search(rf"([\d,]+) {unit}", summary)[1].replace(",", "")) for unit in ("tok", "chunk"))
        assert size == pytest.approx(len(text.encode()), rel=0.05)
        assert tokens == pytest.approx(count(text), rel=0.3)
        assert not client.call("get_chunk", response_id=stored, chunk_number=chunks - 1)["isError"]
        assert client.call("get_chunk", response_id=stored, chunk_number=chunks)["isError"]
        assert any(sentence in summary for sentence in SENTENCES)
        assert len(summary) < 3000


@pytest.mark.parametrize(
    "text", [LARGE, json.dumps(orders(900)), "港务长检查了货运单据。" * 9000, '"\\' * 40_000], ids=range(4)
)
def test_every_call_that_a_summary_suggests_works(text):
    with proxy() as client:
        calls = list(calls_in(client.store(text)[1]))
        assert calls
        for name, arguments in calls:
            result = client.call(name, **arguments)
            assert not result["isError"], (arguments, result)
            assert not text_of(result).startswith("0 "), (arguments, result)


def test_a_summary_names_its_own_id_first():
    with proxy() as client:
        earlier, _ = client.store(LARGE)
        text = f"See {earlier}\n{LARGE}"
        stored, _ = client.store(text)
        assert client.read_back(stored) == text


def test_what_text_cannot_replace_is_kept():
    others = [
        {"type": "audio", "mimeType": "audio/wav", "data": "UklGRg=="},
        {"type": "resource_link", "uri": "file:///ledger", "name": "ledger"},
        {"type": "resource", "resource": {"uri": "file:///seal", "blob": "AAEC"}},
    ]
    result = {"content": [{"type": "text", "text": LARGE}, *others], "isError": False, "_meta": {"app/trace": [1]}}
    with proxy() as client:
        summary = client.call("read", result=result)
    assert summary["content"][1:] == others
    assert (summary["isError"], summary["_meta"]["app/trace"]) == (False, [1])


def test_the_parts_of_a_result_are_joined_in_order():
    resource = {"type": "resource", "resource": {"uri": "file:///notes", "text": "second"}}
    result = {"content": [{"type": "text", "text": LARGE}, resource], "structuredContent": {"third": 3}}
    with proxy(client="unknown") as client:
        summary = client.call("read", result=result)
        assert "structuredContent" not in summary
        assert client.read_back(response_id(summary)) == f'{LARGE}\nsecond\n{{"third":3}}'


def test_a_structured_copy_is_not_read_twice():
    data = {"orders": orders(600), "page": 1}
    with proxy() as client:
        for text, copy in ((LARGE, {"result": LARGE}), (json.dumps(data, indent=1), data)):
            summary = client.call("read", result=text_result(text, structuredContent=copy))
            assert "structuredContent" not in summary
            assert client.read_back(response_id(summary)) == text


def test_structured_content_alone_is_searchable():
    with proxy() as client:
        stored = response_id(client.call("read", result=text_result("Done.", structuredContent=orders(900))))
        assert orders(900)[777]["sku"] in client.search(stored, "$[777].sku")


def test_a_result_without_content_is_left_alone():
    with proxy() as client:
        assert client.call("read", result={"toolResult": LARGE}) == {"toolResult": LARGE}


def test_two_different_files_are_not_called_the_same():
    first, second = (base64.b64encode(random.Random(seed).randbytes(90_000)).decode() for seed in range(2))
    with proxy() as client:
        client.store(first)
        assert not re.search(r"(?i)(not|nothing) changed|unchanged|same", client.store(second)[1])
