"""`ttlMs` and `cacheScope` on the way to the client."""

import sys

import mcp_types
import pytest
from mcp_types.methods import CACHEABLE_METHODS

from mcp_cache_proxy.protocol.hints import CACHEABLE
from mcp_cache_proxy.relay.session import Session
from mcp_cache_proxy.support.settings import Settings
from tests.real.session import connect
from tests.support.wire import MCP_CACHE

COUNTING_SERVER = """
from mcp.server import MCPServer

server, methods = MCPServer("counting", log_level="WARNING"), []

async def count(context, call_next):
    methods.append(context.method)
    return await call_next(context)

@server.tool()
def lists() -> int:
    return methods.count("tools/list")

server.middleware.append(count)
server.run()
"""


def hints(client, method, **own):
    result = client.request(method, {"result": own})["result"]
    return result.get("ttlMs"), result.get("cacheScope")


def test_the_sdk_knows_no_other_cacheable_result():
    types = [value for value in vars(mcp_types).values() if isinstance(value, type)]
    results = {kind for kind in types if issubclass(kind, mcp_types.CacheableResult)} - {mcp_types.CacheableResult}
    assert len(results) == len(CACHEABLE)
    assert set(CACHEABLE_METHODS) == set(CACHEABLE)


def test_each_method_gets_its_own_value_or_the_default(server):
    client = server.proxy("--hint-ttl", "tools/list=5m", "--hint-ttl", "default=1", "--hint-ttl", "resources/read=0")
    assert {method: hints(client, method) for method in CACHEABLE} == dict.fromkeys(CACHEABLE, (1000, "private")) | {
        "tools/list": (300_000, "private"),
        "resources/read": (None, None),
    }
    assert hints(client, "prompts/list", ttlMs=0, cacheScope="public") == (1000, "public")
    assert hints(client, "prompts/list", ttlMs=7) == (7, "private")


def test_overwriting_and_the_scope_are_asked_for(server):
    client = server.proxy("--hint-ttl", "prompts/list=1m", "--hint-overwrite", "--hint-scope", "public")
    assert hints(client, "prompts/list", ttlMs=7, cacheScope="private") == (60_000, "public")
    assert hints(client, "resources/read", ttlMs=7, cacheScope="private") == (7, "private")
    assert hints(server.proxy("--hint-scope", "private"), "prompts/list", ttlMs=7, cacheScope="public") == (
        7,
        "private",
    )


@pytest.mark.parametrize(
    ("options", "request_part", "reply_part"),
    [
        ((), b'"prompts/list"', b'"result": {"ttlMs": 0}'),
        (("default=1m",), b'"prompts/list"', b'"error": {"code": -1, "message": "no"}'),
        (("default=1m",), b'"prompts/list"', b'"result": {"ttlMs": 5, "cacheScope": "public"}'),
        (("default=1m",), b'"prompts/get"', b'"result": {"messages": []}'),
        (("default=1m",), b'"tools/call"', b'"result": {"content": []}'),
        (("default=1m",), b'"resources/read"', b'"result": {"resultType": "input_required"}'),
        (("default=1m",), b'"resources/read", "params": {"requestState": "s"}', b'"result": {"ttlMs": 0}'),
    ],
)
def test_all_else_keeps_its_bytes(options, request_part, reply_part):
    session, line = Session(Settings(hint_ttl=options), str), b'{%s,  "id": 1}\n' % reply_part
    session.from_client(b'{"id": 1, "method": %s}\n' % request_part, 0)
    assert [action.line for action in session.from_server(line, 0)] == [line]


@pytest.mark.parametrize(("options", "reaching"), [([], 5), (["--hint-ttl", "tools/list=5m"], 1)])
def test_the_sdk_client_stops_listing_again(options, reaching):
    with connect([MCP_CACHE, *options, sys.executable, "-c", COUNTING_SERVER]) as session:
        for _ in range(5):
            assert "query_response" in session.tools()
        assert session.call("lists")["structuredContent"] == {"result": reaching}
