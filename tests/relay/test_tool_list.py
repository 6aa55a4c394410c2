"""What is added to the tool list and taken from it, and who answers when names collide."""

import json

import pytest

from tests.relay.ends import LARGE, SIX, ends, eventually, line, names, strictly, text_result, tool
from tests.support.wire import MCP_CACHE, SERVER, proxy, response_id, text_of

pytestmark = pytest.mark.posix

SCHEMA = {"type": "object", "properties": {"result": {"type": "string"}}}


def test_tools_are_added_to_the_first_page_only():
    with ends() as both:
        both.to_server(line(id="page", method="tools/list"))
        both.server.write(line(id="page", result={"tools": [tool("a")], "nextCursor": ""}))
        assert both.answer_the_proxy(tool("a"), nextCursor="ours") == {}
        assert both.answer_the_proxy(tool("b")) == {"cursor": "ours"}
        first = strictly(both.client.read())["result"]
        assert (names(first["tools"]), first["nextCursor"]) == (["a", *SIX], "")
        assert both.is_untouched("tools/list", {"cursor": ""}, {"tools": [tool("b")], "nextCursor": "2"})
        assert both.is_untouched("tools/list", {"cursor": "2"}, {"tools": []})
        assert both.list_tools(tool("a")) == first["tools"]


def test_output_schemas_go_on_every_page_and_all_else_stays():
    kept = tool("a", title="Ä", annotations={"readOnlyHint": True}, _meta={"x/y": [1.5, None]}, novel=True)
    with ends() as both:
        assert both.list_tools(kept | {"outputSchema": SCHEMA})[0] == kept
        assert both.list_tools(kept | {"outputSchema": SCHEMA}, cursor="2") == [kept]


def test_a_server_without_tools_gets_none():
    refusal = b'{"jsonrpc":"2.0","id":@ID@,"error":{"code":-32601,"message":"Method not found"}}\n'
    with ends() as both:
        assert both.is_untouched("initialize", {}, {"capabilities": {"resources": {}}})
        sent, seen = both.exchange_line("tools/list", {}, refusal)
        assert seen == sent
        assert both.is_untouched("tools/list", {}, {})
        assert both.is_untouched("tools/list", {}, {"tools": "none"})


def test_an_empty_list_proves_that_the_server_has_tools():
    with ends() as both:
        assert names(both.list_tools()) == SIX


@pytest.mark.parametrize(
    "flaw",
    [b'"description":"\\ud800"', b'"description":"\xff"', b'"_meta":{"n":NaN}', b'"_meta":{"n":1e999}', b'"_meta":7'],
)
def test_a_flawed_definition_does_not_cost_the_added_tools(flaw):
    listed = b'{"jsonrpc":"2.0","id":@ID@,"result":{"tools":[{"name":"a","outputSchema":{},%s}]}}\r\n' % flaw
    with ends() as both:
        tools = strictly(both.exchange_line("tools/list", {}, listed)[1])["result"]["tools"]
        assert names(tools) == ["a", *SIX]
        assert "outputSchema" not in tools[0]


@pytest.mark.parametrize(
    ("options", "fields"),
    [
        (["--exempt", "other", "--exempt", "sh?w_*"], {}),
        ([], {"_meta": {"ui": {"resourceUri": "ui://chart"}}}),
        ([], {"_meta": {"ui/resourceUri": "ui://chart"}}),
    ],
)
def test_an_exempt_tool_keeps_its_schema_and_results(options, fields):
    exempt = tool("show_chart", outputSchema=SCHEMA, **fields)
    with ends(*options) as both:
        assert both.list_tools(exempt, tool("read", outputSchema=SCHEMA))[:2] == [exempt, tool("read")]
        assert both.is_untouched("tools/call", {"name": "show_chart"}, text_result(LARGE))
        assert not both.is_untouched("tools/call", {"name": "read"}, text_result(LARGE))


def test_calls_may_come_before_any_list():
    with ends("--exempt", "raw", listed=False) as both:
        assert both.is_untouched("tools/call", {"name": "raw"}, text_result(LARGE))
        both.to_server(line(id="call", method="tools/call", params={"name": "never_listed"}))
        both.server.write(line(id="call", result=text_result(LARGE)))
        both.answer_the_proxy()
        summary = strictly(both.client.read())["result"]
        assert both.client.read_back(response_id(summary)) == LARGE


def test_a_tool_that_stops_feeding_an_app_is_summarised_again():
    with ends() as both:
        both.list_tools(tool("show", _meta={"ui/resourceUri": "ui://chart"}))
        both.list_tools(tool("show"))
        assert not both.is_untouched("tools/call", {"name": "show"}, text_result(LARGE))


@pytest.mark.parametrize("taken", SIX[2:])
def test_the_servers_tool_wins_a_name(taken):
    with ends() as both:
        tools = both.list_tools(tool(taken))
        assert tools[0] == tool(taken)
        assert sorted(names(tools)) == sorted(SIX)
        call = {"name": taken, "arguments": {"response_id": "resp_0123456789ab"}}
        assert both.is_untouched("tools/call", call, text_result("the server's"))


def test_the_two_essential_tools_step_aside_under_another_name():
    with ends() as both:
        tools = both.list_tools(tool("query_response"), tool("get_chunk"))
        assert names(tools) == [*SIX[:2], "cached_query_response", "cached_get_chunk", *SIX[2:]]
        assert both.is_untouched("tools/call", {"name": "query_response", "arguments": {"query": "q"}}, text_result(""))
        summary = both.exchange("tools/call", {"name": "get_chunk"}, text_result(LARGE))
        stored = response_id(summary)
        mistake = both.client.call("cached_get_chunk", response_id=stored, chunk_number=999)
        for name in SIX[:2]:
            assert text_of(summary).count(f"cached_{name}(") == text_of(summary).count(f"{name}(")
        assert "cached_query_response(" in text_of(summary)
        assert "cached_get_chunk(" in text_of(mistake)
        assert "walrus signs" in text_of(both.client.call("cached_query_response", response_id=stored, query="walrus"))
        assert "line 0 of" in text_of(both.client.call("cached_get_chunk", response_id=stored, chunk_number=0))


def test_a_collision_on_a_page_that_was_not_announced_goes_to_the_server_and_is_logged():
    with ends() as both:
        both.list_tools(tool("a"))
        assert both.list_tools(tool("get_chunk"), cursor="2") == [tool("get_chunk")]
        assert both.is_untouched("tools/call", {"name": "get_chunk", "arguments": {}}, text_result("the server's"))
        assert eventually(lambda: "get_chunk" in both.client.stderr)
        assert "get_chunk" not in names(both.list_tools(tool("a")))


def test_minimal_leaves_the_other_names_to_the_server():
    with ends("--tools", "minimal") as both:
        assert names(both.list_tools(tool("a"))) == ["a", *SIX[:2]]
        assert both.is_untouched("tools/call", {"name": "list_responses"}, text_result("unknown tool"))


def test_nested_proxies_add_the_tools_once_and_summarise_once():
    with proxy("--client", "cline", server=[MCP_CACHE, *SERVER]) as client:
        assert names(client.tools) == ["read", "write", *SIX]
        stored, _ = client.store(LARGE)
        assert client.read_back(stored) == LARGE
        assert text_of(client.call("list_responses")).count("resp_") == 1
        assert client.stderr == ""


def test_the_outer_proxy_answers_for_what_only_it_stored(tmp_path):
    inner = [MCP_CACHE, "--cache-dir", tmp_path, "--max-tokens", "900000", *SERVER]
    with proxy(server=inner) as client:
        stored, _ = client.store(LARGE)
        assert "walrus signs" in client.search(stored, "walrus")
        assert client.read_back(stored) == LARGE


def test_our_marks_use_no_reserved_prefix():
    with proxy() as client:
        summary = client.call("read", text=LARGE)
        for marked in (*client.tools[2:], summary, client.call("list_responses")):
            assert marked["_meta"], json.dumps(marked)
            assert all(key.startswith("mcp-cache/") for key in marked["_meta"])
