"""A result is measured as its client shows it. The sizes are those at which the real clients begin to cut."""

import base64
import json

import pytest

from mcp_cache_proxy.protocol import messages
from mcp_cache_proxy.protocol.result import ERROR_PATH
from mcp_cache_proxy.support.limits import CLIENTS
from mcp_cache_proxy.tools.arrival import Arrival
from tests.support.wire import response_id, text_of
from tests.tools.library import Agent, blocks
from tests.tools.measures import cheap, orders

LARGE = cheap(200_000)
SHAPES = {
    "two copies": lambda size: blocks(cheap(size), structuredContent={"content": cheap(size)}),
    "400 blocks": lambda size: blocks(*(cheap(size * (n + 1) // 400 - size * n // 400) for n in range(400))),
    "indented": lambda size: blocks(json.dumps([cheap(size), *[0] * 2000], indent=8)),
    "error": lambda size: blocks(cheap(size), isError=True),
}


def passes(client, result, **meta):
    arrival = Arrival(line=messages.encode({"id": 1, "result": result}), limits=CLIENTS[client].for_call(meta))
    with Agent() as agent:
        return agent.passes(arrival)


@pytest.mark.parametrize(
    ("client", "shape", "most"),
    [
        ("claude-code", "two copies", 49_986),
        ("claude-code", "400 blocks", 50_000),
        ("codex", "two copies", 47_950),
        ("codex", "400 blocks", 46_791),
        ("gemini", "two copies", 39_959),
        ("gemini", "400 blocks", 48_737),
        ("opencode", "two copies", 51_200),
        ("opencode", "400 blocks", 50_402),
        ("copilot-cli", "two copies", 10_232),
        ("copilot-cli", "400 blocks", 20_480),
        ("copilot-cli", "indented", 16_476),
    ],
)
def test_the_largest_size_passes_and_the_next_does_not(client, shape, most):
    assert passes(client, SHAPES[shape](most))
    assert not passes(client, SHAPES[shape](most + 1))


@pytest.mark.parametrize("client", ["gemini", "opencode"])
def test_an_error_is_not_capped_where_the_client_does_not(client):
    assert passes(client, SHAPES["error"](60_000))


@pytest.mark.parametrize(("model", "most"), [("gpt-5.5", 47_964), ("openai/gpt-5.5-fast", 47_964), ("llama", 11_964)])
def test_codex_gives_a_model_that_it_does_not_know_less(model, most):
    meta = {"x-codex-turn-metadata": {"model": model}}
    assert passes("codex", blocks(cheap(most)), **meta)
    assert not passes("codex", blocks(cheap(most + 1)), **meta)


def test_a_script_gets_the_result_and_can_print_our_replies():
    limits = CLIENTS["codex"].for_call({"callId": "exec-1"})
    line = messages.encode({"id": 1, "result": blocks('"those" \\ ' * 20_000)})
    with Agent() as agent:
        outcome = agent.replace(Arrival(line=line, limits=limits, for_script=limits.scripted))
        assert outcome.line is None
        assert outcome.response_id in text_of(agent.call_tool("list_responses"))
        for name, arguments in (("get_chunk", {"count": 99}), ("query_response", {"query": "read: all"})):
            reply = agent.answer(name, {"response_id": outcome.response_id, **arguments}, limits)
            assert 15_000 < len(json.dumps(reply, separators=(",", ":"))) <= 40_000


@pytest.mark.parametrize("client", ["claude-code", "cursor"])
@pytest.mark.parametrize("kind", ["audio", "blob"])
def test_a_binary_block_too_long_for_a_line_is_stored_and_named(client, kind):
    data = "AAAA" * 2_500_000
    audio = {"type": "audio", "mimeType": "audio/wav", "data": data}
    blob = {"type": "resource", "resource": {"uri": "file:///a.zip", "blob": data}}
    with Agent(client=client) as agent:
        reply = agent.give(blocks("Recorded.", audio if kind == "audio" else blob))
    assert len(json.dumps(reply)) < 2000
    assert all(fact in text_of(reply) for fact in ("Recorded.", "Left out", "10.0 MB", response_id(reply)))


def test_thousands_of_links_become_rows(agent):
    links = [{"type": "resource_link", "uri": f"file:///srv/{n}.txt", "name": f"{n}.txt"} for n in range(5000)]
    reply = agent.give(blocks(*links))
    assert len(reply["content"]) == 1
    assert "file:///srv/4321.txt" in agent.ask(response_id(reply), "sql: select uri from t where name = '4321.txt'")


@pytest.mark.parametrize("client", CLIENTS)
def test_structured_content_alone_is_summarised(client):
    with Agent(client=client) as agent:
        stored = agent.store({"structuredContent": {"orders": orders(2000)}})
        assert orders(2000)[1777]["sku"] in agent.read(
            {"structuredContent": orders(2000)}, find="sql: from t offset 1777"
        )
        assert not agent.call_tool("get_response_info", {"response_id": stored})["isError"]


def test_text_in_a_blob_is_part_of_the_text(agent):
    blob = {
        "uri": "file:///a",
        "mimeType": "application/octet-stream",
        "blob": base64.b64encode(b"quince 4417").decode(),
    }
    stored = agent.store(blocks(LARGE, {"type": "resource", "resource": blob}))
    assert "quince 4417" in agent.ask(stored, "quince")


def test_a_block_for_the_user_stays_theirs(agent):
    private = {"type": "text", "text": "Your pickup code is 7731.", "annotations": {"audience": ["user"]}}
    reply = agent.give(blocks(private, LARGE))
    assert [block for block in reply["content"] if "pickup" in str(block)] == [private]


@pytest.mark.parametrize(
    ("data", "stays"), [({"retryAfter": 30}, True), ({"trace": LARGE}, False)], ids=["small", "large"]
)
def test_an_oversized_error_keeps_its_code_and_its_small_data(agent, data, stays):
    line = messages.encode({"id": 1, "error": {"code": -32001, "message": LARGE, "data": data}})
    error = json.loads(agent.replace(Arrival(line=line, path=ERROR_PATH, limits=CLIENTS["claude-code"])).line)["error"]
    assert (error["code"], error.get("data")) == (-32001, data if stays else None)
    assert len(error["message"]) < 3000


def test_each_resource_is_named_with_the_lines_that_read_it(agent):
    texts = {f"file:///{name}.txt": f"{name} starts\n{LARGE[:9000]}\n{name} ends" for name in ("north", "south")}
    summary = agent.give(blocks(*({"type": "resource", "resource": {"uri": u, "text": t}} for u, t in texts.items())))
    assert "Resources: file:///north.txt (lines 1-3); file:///south.txt (lines 4-6)" in text_of(summary)
    assert "south ends" in agent.ask(response_id(summary), "read: line 6")
