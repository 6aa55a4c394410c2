"""Revisions with a handshake, and the one where each request describes itself."""

import pytest

from tests.relay.ends import LARGE, MODERN, SIX, ends, names, reply_line, strictly, text_result, tool
from tests.support.wire import response_id, text_of

pytestmark = pytest.mark.posix

CALL = {"name": "read"}
OVER_CLINE = text_result("those " * 2000)


def named(client):
    return MODERN | {"io.modelcontextprotocol/clientInfo": {"name": client, "version": "1"}}


def own_call(both, name, meta=None, **arguments):
    both.client.send("tools/call", {"name": name, "arguments": arguments} | ({"_meta": meta} if meta else {}))
    return strictly(both.client.read())["result"]


def test_the_proxy_never_speaks_first():
    with ends(listed=False) as both:
        assert both.is_quiet()
        assert not both.client.call("list_responses")["isError"]
        assert both.is_quiet()


@pytest.mark.parametrize("version", ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"])
def test_a_legacy_session(version):
    hello = {"protocolVersion": version, "capabilities": {}, "clientInfo": {"name": "any", "version": "1"}}
    with ends() as both:
        assert both.is_untouched("initialize", hello, {"protocolVersion": version, "capabilities": {"tools": {}}})
        summary = both.exchange("tools/call", CALL, text_result(LARGE))
        found = own_call(both, "query_response", response_id=response_id(summary), query="walrus")
        assert "walrus signs" in text_of(found)
        assert "resultType" not in summary | found


def test_a_modern_session_needs_no_handshake():
    with ends() as both:
        summary = both.exchange("tools/call", CALL | {"_meta": MODERN}, text_result(LARGE, resultType="complete"))
        assert summary["resultType"] == "complete"
        for name in SIX:
            result = own_call(both, name, MODERN, response_id=response_id(summary), query="walrus", chunk_number=0)
            assert (name, result["resultType"], result["isError"]) == (name, "complete", False)
        failure = own_call(both, "get_chunk", MODERN, response_id=response_id(summary), chunk_number=0)
        assert (failure["resultType"], failure["isError"]) == ("complete", True)


def test_a_modern_tool_list_keeps_its_hints():
    hints = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private", "_meta": {"a/b": 1}}
    with ends() as both:
        listed = both.exchange("tools/list", {"_meta": MODERN}, hints | {"tools": [tool("read")]})
        assert names(listed.pop("tools")) == ["read", *SIX]
        assert listed == hints


def test_the_era_is_decided_for_each_request():
    refusal = b'{"jsonrpc":"2.0","id":@ID@,"error":{"code":-32601,"message":"Method not found"}}\n'
    with ends() as both:
        sent, seen = both.exchange_line("server/discover", {"_meta": MODERN}, refusal)
        assert seen == sent
        assert both.is_untouched("initialize", {"protocolVersion": "2025-11-25"}, {"capabilities": {}})
        assert "resultType" not in own_call(both, "list_responses")
        assert "resultType" in own_call(both, "list_responses", MODERN)
        assert "resultType" not in own_call(both, "list_responses", {"progressToken": 1})


def test_a_modern_client_is_known_by_each_requests_meta():
    with ends() as both:
        assert both.is_untouched("tools/call", CALL | {"_meta": MODERN}, OVER_CLINE)
        assert not both.is_untouched("tools/call", CALL | {"_meta": named("Cline")}, OVER_CLINE)
        assert both.is_untouched("tools/call", CALL | {"_meta": named("claude-code")}, OVER_CLINE)


def test_a_name_given_at_discovery_is_remembered():
    with ends() as both:
        assert both.is_untouched("server/discover", {"_meta": named("Cline")}, {"resultType": "complete"})
        assert not both.is_untouched("tools/call", CALL | {"_meta": MODERN}, OVER_CLINE)


@pytest.mark.parametrize("retry", [{"inputResponses": {"q": {"action": "accept"}}}, {"requestState": "opaque"}])
def test_only_the_final_result_of_a_retried_call_is_summarised(retry):
    question = text_result(LARGE, resultType="input_required", requestState=LARGE)
    with ends() as both:
        assert both.is_untouched("tools/call", CALL | {"_meta": MODERN}, question)
        _, seen = both.exchange_line(
            "tools/call", CALL | retry | {"_meta": MODERN}, reply_line(text_result(LARGE, resultType="complete"))
        )
        assert both.client.read_back(response_id(strictly(seen)["result"])) == LARGE
