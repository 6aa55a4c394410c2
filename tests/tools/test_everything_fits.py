"""Summaries, searches, chunks, lists and errors all keep the client's limits."""

import json

import pytest

from tests.relay.ends import LARGE, strictly, text_result
from tests.support.wire import proxy, response_id, text_of
from tests.tools.measures import CAPS, excess, orders

PAYLOADS = {
    "records": json.dumps(orders(900)),
    "short lines": "a\n" * 30_000,
    "dense": "".join(f"a {chr(0x20000 + at % 5000) * 30}😀\x01" + "\n" * (at % 9 == 0) for at in range(1200)),
    "long keys": json.dumps({f"{at}{'鑫' * 900}": {"a": "龘" * 900} for at in range(20)}, ensure_ascii=False),
}
GREEDY = {"limit": 10**6, "contextLines": 10**6}


def replies_on(client, text):
    summary = client.call("read", text=text)
    stored = response_id(summary)
    yield "summary", summary
    for name, arguments in [
        ("query_response", {"query": "a"}),
        ("query_response", {"query": "a", **GREEDY}),
        ("query_response", {"query": "/a/", "limit": 10**6}),
        ("query_response", {"query": "/.+/s", **GREEDY}),
        ("query_response", {"query": "$..*", **GREEDY}),
        ("query_response", {"query": "$.absent"}),
        ("query_response", {"query": "𪚥" * 3000}),
        ("query_response", {"query": 'error("𪚥" * 9000)', "mode": "jq"}),
        ("query_response", {"query": "a", "mode": "𪚥" * 3000}),
        ("get_chunk", {"chunk_number": 0}),
        ("get_chunk", {"chunk_number": 1, "count": 10**6}),
        ("get_chunk", {"chunk_number": 10**8}),
        ("get_response_info", {}),
        ("refresh_response", {}),
    ]:
        yield f"{name} {arguments!s:.60}", client.call(name, response_id=stored, **arguments)
    yield "list", client.call("list_responses")
    yield "bad id", client.call("get_chunk", response_id="𪚥" * 3000)
    yield "unknown id", client.call("get_chunk", response_id="resp_0123456789ab")


def too_large(client, name, max_tokens=None):
    return {
        f"{kind}: {label}": over
        for kind, text in PAYLOADS.items()
        for label, result in replies_on(client, text)
        if (over := excess(result, name, max_tokens))
    }


@pytest.mark.parametrize("name", CAPS)
def test_every_reply_fits_the_client(name):
    with proxy("--client", name) as client:
        assert too_large(client, name) == {}


@pytest.mark.parametrize(("name", "max_tokens"), [("claude-code", 1000), ("claude-code", 300), ("generic", 100)])
def test_every_reply_fits_a_small_limit(name, max_tokens):
    with proxy("--client", name, "--max-tokens", max_tokens) as client:
        assert too_large(client, name, max_tokens) == {}


@pytest.mark.parametrize("options", [["--client", "opencode"], ["--max-tokens", "1000"], ["--chunk-size", "1000000"]])
def test_chunks_that_were_made_smaller_still_join_up(options):
    with proxy(*options) as client:
        for text in PAYLOADS.values():
            assert client.read_back(client.store(text)[0]) == text


def test_a_long_list_fits_and_gives_the_total():
    with proxy("--client", "generic", "--max-tokens", "400") as client:
        stored = [client.store(f"{number} {LARGE[:3000]}")[0] for number in range(37)]
        listed = client.call("list_responses")
        assert not excess(listed, "generic", 400)
        assert response_id(listed) == stored[-1]
        assert " 37 " in f" {text_of(listed)}"


def test_a_summary_with_much_meta_fits_a_cap_on_the_whole_result():
    meta = {f"trace/{number}": "x" * 8000 for number in range(150)}
    with proxy("--client", "claude-desktop") as client:
        assert excess(client.call("read", result=text_result(LARGE, _meta=meta)), "claude-desktop") == {}


def test_no_line_reaches_the_size_at_which_clients_hang_up():
    with proxy("--max-tokens", "100000000", "--max-bytes", "2MB") as client:
        stored, _ = client.store("\x01" * 2_100_000)
        arguments = {"response_id": stored, "chunk_number": 0, "count": 1000}
        client.send("tools/call", {"name": "get_chunk", "arguments": arguments})
        reply = client.read()
        size = len(reply)
        assert size < 10 * 2**20
        assert not strictly(reply)["result"]["isError"]
