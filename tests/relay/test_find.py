"""The `find` argument: which tools get it, and that it never reaches the server."""

import json

import pytest

from mcp_cache_proxy.relay.chain import ToClient, ToServer
from mcp_cache_proxy.relay.stages import catalog
from mcp_cache_proxy.support.jsontext import dumps
from tests.relay.ends import LARGE, MODERN, line, text_result, tool
from tests.relay.transcript import Play, call, cancel, message_in, reply
from tests.support.wire import SERVER, proxy, response_id, text_of


def with_schema(name="read", fields=None, **schema):
    return tool(name, inputSchema={"type": "object", "properties": {"path": {}}} | schema, **(fields or {}))


READ = with_schema()
WRITE = with_schema("write", {"annotations": {"destructiveHint": True}})


def query_for(play, sent):
    """What the server's reply to the call with id 1 is searched for."""
    (inspection,) = play.server(sent)
    return inspection.arrival.find


def has_find(definition):
    return "description" in definition["inputSchema"].get("properties", {}).get("find", {})


@pytest.mark.parametrize(
    ("definition", "settings", "gets_it"),
    [
        (READ, {}, True),
        (with_schema(fields={"annotations": {"readOnlyHint": True}}), {}, True),
        (with_schema(properties={}, additionalProperties=False), {}, True),
        (with_schema(anyOf=[{"required": ["path"]}]), {}, True),
        (WRITE, {}, False),
        (with_schema(fields={"annotations": {"readOnlyHint": False}}), {}, False),
        (with_schema(fields={"_meta": {"ui/resourceUri": "ui://chart"}}), {}, False),
        (with_schema(properties={"find": {}}), {"find": ("read",)}, False),
        (with_schema(allOf=[{"properties": {"find": {}}}]), {}, False),
        (with_schema(oneOf=[{"additionalProperties": False}]), {}, False),
        (with_schema(additionalProperties=True), {}, False),
        (with_schema(additionalProperties={}), {}, False),
        (with_schema(patternProperties={"^f": {}}), {}, False),
        (tool("read"), {}, False),
        (tool("read"), {"find": ("*",)}, False),
        (tool("read"), {"find": ("read",)}, True),
        (READ, {"exempt": ("r*",), "find": ("read",)}, False),
        (READ, {"no_find": True}, False),
        (READ, {"find": ("wr*",)}, False),
        (WRITE, {"find": ("wr*",)}, True),
        (with_schema(fields={"outputSchema": {}}), {"client": "opencode"}, True),
        (with_schema(fields={"outputSchema": {}}), {"client": "opencode", "opencode_scripts": True}, False),
    ],
)
def test_it_is_taken_out_of_just_the_tools_that_got_it(definition, settings, gets_it):
    play, name = Play(definition, **settings), definition["name"]
    assert has_find(play.tools[name]) is gets_it
    (sent,) = play.client(call(1, name, path="a", find="x"))
    assert message_in(sent)["params"]["arguments"] == ({"path": "a"} if gets_it else {"path": "a", "find": "x"})


def test_it_adds_at_most_130_characters():
    assert 0 < len(dumps(Play(READ).tools["read"])) - len(dumps(READ)) <= 130


OTHERS = rb'"n": 123456789012345678901234567890,"f":1.10e+400,"s":"\u00e9\/\ud800\",{","o":{"find":[NaN, "}"]}'


@pytest.mark.parametrize(
    ("arguments", "left"),
    [
        (b'{"find":"x",%s}' % OTHERS, b"{%s}" % OTHERS),
        (b'{%s, "find" : "x" }' % OTHERS, b"{%s}" % OTHERS),
        (rb'{"a":"\\","\u0066ind":"y","b":"caf' + b'\xe9","find":"x"}', b'{"a":"\\\\","b":"caf\xe9"}'),
        (b'{"find":"x"}', b"{}"),
    ],
)
def test_all_else_keeps_its_spelling(arguments, left):
    envelope = b'{ "x":{"params":1}, "params": {"_meta":{"arguments":{"find":1}},"arguments" : %s,"name":"read"},'
    envelope += b'"id":1,"method":"tools/call"}\r\n'
    play = Play(READ)
    assert play.client(envelope % arguments) == [ToServer(envelope % left)]
    assert query_for(play, reply(1, text_result("small"))) == "x"


@pytest.mark.parametrize(("given", "query"), [(None, None), ("", None), (" ", None), (4711, "4711")])
def test_an_empty_one_is_none_and_a_number_is_its_digits(given, query):
    play, small = Play(READ), reply(1, text_result("small"))
    assert message_in(*play.client(call(1, "read", find=given)))["params"]["arguments"] == {}
    assert query_for(play, small) == query if query else play.server(small) == [ToClient(small)]


@pytest.mark.parametrize(
    ("definition", "arguments"), [(READ, {}), (with_schema(properties={"find": {}}), {"find": "x"})]
)
def test_the_server_is_asked_about_an_unseen_tool_and_calls_keep_their_order(definition, arguments):
    play = Play()
    (asked,) = play.client(call(1, "read", find="x"))
    assert play.client(call(2, "write")) + play.client(call(3, "read")) + play.client(cancel(3)) == []
    assert play.client(ping := line(id=4, method="ping")) == [ToServer(ping)]
    first, second = map(message_in, play.server(reply(message_in(asked)["id"], {"tools": [definition, WRITE]})))
    assert (first["id"], first["params"]["arguments"], second["id"]) == (1, arguments, 2)


def test_a_call_goes_on_unchanged_if_no_list_comes():
    play, sent = Play(), call(1, "read", find="x")
    play.client(sent)
    assert play.wait(catalog.CALL_PATIENCE_SECONDS) == [ToServer(sent)]


def test_a_tool_that_came_with_a_change_of_the_list_is_asked_about():
    play = Play(WRITE)
    play.server(line(method="notifications/tools/list_changed"))
    assert message_in(*play.client(call(1, "read", find="x")))["method"] == "tools/list"


def test_it_applies_to_a_tasks_result():
    play, created = Play(READ), reply(1, {"resultType": "task", "taskId": "t", "status": "working"})
    play.client(call(1, "read", MODERN, find="x"))
    assert play.server(created) == [ToClient(created)]
    state = {"taskId": "t", "status": "completed", "result": text_result("small")}
    assert query_for(play, line(method="notifications/tasks", params=state)) == "x"
    play.client(line(id=2, method="tasks/get", params={"taskId": "t"}))
    assert query_for(play, reply(2, state)) == "x"


def test_it_is_taken_out_of_a_retry():
    play, params = Play(READ), {"name": "read", "requestState": "s", "_meta": MODERN}
    (sent,) = play.client(line(id=1, method="tools/call", params=params | {"arguments": {"find": "x"}}))
    assert message_in(sent)["params"] == params | {"arguments": {}}
    assert query_for(play, reply(1, text_result("small"))) == "x"


def test_one_call_answers_and_a_reused_answer_takes_another_query():
    with proxy("--reuse", "read=5m", server=[*SERVER, json.dumps([READ])]) as client:
        first, second = (client.call("read", text=LARGE, find=query) for query in ("walrus", "/line 4321 /"))
        assert "the walrus signs here" in text_of(first)
        assert "line 4321 of the ledger" in text_of(second)
        assert ["Cached answer" in text_of(result) for result in (first, second)] == [False, True]
        assert len(text_of(first)) < 1000
        assert client.read_back(response_id(second)) == LARGE
        failure = text_result("No such file.", isError=True)
        assert client.call("read", result=failure, find="walrus") == failure
