"""The session as transcripts: results, cancelling, scripts, and asking the server for its tools."""

import pytest

from mcp_cache_proxy.protocol import listing
from mcp_cache_proxy.relay import session
from mcp_cache_proxy.relay.chain import ToClient, ToServer
from mcp_cache_proxy.relay.stages import catalog
from mcp_cache_proxy.relay.stages.own_tools import RunTool
from mcp_cache_proxy.relay.stages.summaries import Inspect, Load, Replace
from mcp_cache_proxy.tools.arrival import Outcome
from tests.relay.ends import LARGE, MODERN, line, names, text_result, tool
from tests.relay.transcript import Play, call, cancel, kinds, message_in, progress, reply

READ, TYPED = tool("read"), tool("typed", outputSchema={"type": "object"})
APP = tool("chart", _meta={"ui": {"resourceUri": "ui://chart"}})
SMALL_REPLY, LARGE_REPLY = reply(1, text_result("fine")), reply(1, text_result(LARGE))


def inspected(play, name="read", meta=None):
    """What follows once a large result is found not to pass."""
    play.client(call(1, name, meta))
    (inspection,) = play.server(LARGE_REPLY)
    assert isinstance(inspection, Inspect)
    return play.finish(inspection, True)


def test_a_small_call_causes_its_two_lines_and_nothing_else():
    play = Play(READ)
    assert play.client(call(1, "read")) == [ToServer(call(1, "read"))]
    assert play.server(SMALL_REPLY) == [ToClient(SMALL_REPLY)]
    assert play.wait(60) == []
    assert not play.session.pending


def test_the_first_slow_call_loads_what_a_large_result_needs():
    play = Play(READ)
    play.client(call(1, "read"))
    assert play.wait(1) == [Load()]
    play.client(call(2, "read"))
    assert play.wait(1) == []


@pytest.mark.parametrize(
    ("outcome", "sent"),
    [(Outcome(b"summary\n", "resp_1"), b"summary\n"), (Outcome(), LARGE_REPLY), (None, LARGE_REPLY)],
    ids=["replaced", "it fits after all", "our work failed"],
)
def test_an_oversized_result_is_replaced_or_keeps_its_bytes(outcome, sent):
    play = Play(READ)
    (replace,) = inspected(play)
    assert (replace.arrival.line, replace.arrival.tool) == (LARGE_REPLY, "read")
    assert play.finish(replace, outcome) == [ToClient(sent)]
    assert not play.session.pending


def test_a_bug_in_a_stage_lets_the_line_pass(monkeypatch):
    play = Play(READ)
    monkeypatch.delenv("MCP_CACHE_STRICT")
    play.client(call(1, "read"))
    monkeypatch.setattr(play.session.catalog, "tools", None)
    assert play.server(LARGE_REPLY) == [ToClient(LARGE_REPLY)]
    assert play.client(call(2, "read")) == [ToServer(call(2, "read"))]


def test_cancelling_our_tool_stops_it_and_tells_nobody():
    play = Play(READ)
    (work,) = play.client(call(1, "query_response", response_id="resp_0123456789ab", query="x"))
    assert isinstance(work, RunTool)
    assert play.client(cancel(1)) == []
    assert play.is_stopped(work)
    assert play.finish(work, text_result("late")) == []
    assert not play.session.pending


def test_cancelling_stops_a_summary():
    play = Play(READ)
    (replace,) = inspected(play)
    assert play.client(cancel(1)) == [ToServer(cancel(1))]
    assert play.is_stopped(replace)
    assert play.finish(replace, Outcome(b"summary\n")) == []


def test_a_cancelled_call_loses_its_progress_and_an_oversized_late_reply():
    play = Play(READ)
    for request_id in (1, 2):
        play.client(call(request_id, "read", {"progressToken": request_id}))
    assert play.client(cancel(1)) == [ToServer(cancel(1))]
    assert [play.server(progress(1)), play.server(progress(2))] == [[], [ToClient(progress(2))]]
    (late,) = play.server(LARGE_REPLY)
    assert message_in(late)["error"]["message"] == "The call was cancelled."


def test_a_small_late_reply_passes():
    play = Play(READ)
    play.client(call(1, "read"))
    play.client(cancel(1))
    assert play.server(SMALL_REPLY) == [ToClient(SMALL_REPLY)]


def test_cancelled_calls_that_are_never_answered_do_not_pile_up():
    play = Play(READ)
    for request_id in range(session.MAX_CANCELLED + 50):
        play.client(call(request_id, "read"))
        play.client(cancel(request_id))
    assert len(play.session.pending) == session.MAX_CANCELLED
    assert play.exit(1) == []


@pytest.mark.parametrize(
    ("client", "variables", "meta", "is_script", "keeps_schema"),
    [
        ("codex-mcp-client", False, {"callId": "exec-1"}, True, True),
        ("codex-mcp-client", False, {"callId": "call_1"}, False, True),
        ("opencode", True, None, True, True),
        ("opencode", False, None, False, False),
        ("claude-code", True, {"callId": "exec-1"}, False, False),
    ],
)
def test_scripts_are_told_from_direct_calls(client, variables, meta, is_script, keeps_schema):
    play = Play(TYPED, client=client, opencode_scripts=variables)
    assert ("outputSchema" in play.tools["typed"]) is keeps_schema
    (replace,) = inspected(play, "typed", meta)
    assert replace.arrival.for_script is is_script


def test_codex_names_its_model_in_each_call():
    play, result = Play(READ, client="codex-mcp-client"), text_result("word " * 2500)
    for model, expected in (("gpt-5.5", ToClient), ("local", Inspect)):
        play.client(call(1, "read", {"x-codex-turn-metadata": {"model": model}}))
        assert kinds(play.server(reply(1, result))) == [expected]


def test_an_apps_tool_is_exempt_even_before_the_list():
    play = Play()
    (asked,) = inspected(play, "chart", MODERN | {"progressToken": 5})
    request = message_in(asked)
    assert (request["method"], request["params"]) == ("tools/list", {"_meta": MODERN})
    assert play.server(reply(request["id"], {"tools": [APP]})) == [ToClient(LARGE_REPLY)]


def test_a_result_does_not_wait_long_for_the_list():
    play = Play()
    (asked,) = inspected(play)
    assert Replace in kinds(play.wait(catalog.REPLY_PATIENCE_SECONDS))
    assert play.server(reply(message_in(asked)["id"], {"tools": [READ]})) == []


def test_a_result_is_summarised_though_the_server_dies_before_its_list():
    play = Play()
    inspected(play)
    assert kinds(play.exit(1)) == [Replace]


def test_a_name_on_a_later_page_is_left_to_the_server():
    play, first = Play(), {"tools": [READ], "nextCursor": "2"}
    play.client(line(id=1, method="tools/list"))
    (asked,) = play.server(reply(1, first))
    (asked,) = play.server(reply(message_in(asked)["id"], first))
    assert message_in(asked)["params"] == {"cursor": "2"}
    (page,) = play.server(reply(message_in(asked)["id"], {"tools": [tool("get_chunk"), tool("list_responses")]}))
    assert names(message_in(page)["result"]["tools"])[:4] == [
        *("read", "query_response", "cached_get_chunk", "get_response_info")
    ]
    assert kinds(play.client(call(2, "get_chunk")) + play.client(call(3, "cached_get_chunk"))) == [ToServer, RunTool]


def test_cursors_that_go_round_do_not_hold_the_list_back():
    play, page = Play(), {"tools": [READ], "nextCursor": "again"}
    play.client(line(id=1, method="tools/list"))
    (action,) = play.server(reply(1, page))
    for _ in range(listing.MAX_PAGES):
        (action,) = play.server(reply(message_in(action)["id"], page))
    assert (type(action), message_in(action)["id"]) == (ToClient, 1)
