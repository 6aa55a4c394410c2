"""Repeated calls within one run, through a real proxy."""

import json
import subprocess
import sys
import time

import pytest

from mcp_cache_proxy.cli.options import split_proxy_args
from mcp_cache_proxy.store.usage import Usage
from tests.benchmarks import reuse as benchmark
from tests.reuse.helpers import MODERN, PAGE, end, fetch, number, replies, send, stats, text_result, until
from tests.support.wire import MCP_CACHE, SERVER, cli, response_id, text_of

BODY = "word " * 200


def test_a_repeat_is_answered_with_its_age_and_counted(server, home):
    client = server.proxy("--reuse", "fetch=5m")
    original = "HTTPS://Example.test:443/docs/a?utm_source=x"
    first, again = client.call("fetch", url=original), client.call("fetch", url=PAGE)
    assert again["content"][:-1] == first["content"]
    assert again["content"][-1]["text"].startswith("[Cached answer, ")
    assert [call["params"]["arguments"] for call in server.received()] == [{"url": original}]
    assert fetch(client, raw=True) == 2
    assert stats(client) == {
        "hits": 1,
        "misses": 2,
        "stale_hits": 0,
        "fetches": 2,
        "back_offs": 0,
        "revalidations": 0,
        "invalidations": 0,
        "entries": 2,
        "hit_rate": 0.333,
    }
    end(client)
    assert client.stderr == (
        "mcp-cache: reuse: 1 hit, 0 stale hits, 2 misses, 2 fetches, 0 back-offs, 0 invalidations; hit rate 33%\n"
    )
    assert Usage(home / ".mcp-cache").totals()["numbered", "fetch", "reuse_hits"] == 1
    assert fetch(server.proxy("--reuse", "fetch=5m")) == 3


def test_a_glob_covers_only_read_only_tools(server):
    client = server.proxy("--reuse", "search=0", "--reuse", "*@*/live*=0", "--reuse", "*=5m")
    offered = [tool["name"] for tool in client.tools if "cache_ttl" in tool["inputSchema"].get("properties", {})]
    assert offered == ["fetch", "own_ttl"]
    assert [fetch(client, tool=tool) for tool in ("search", "search", "unmarked", "unmarked")] == [1, 2, 3, 4]
    live = "https://example.test/live"
    assert [fetch(client, url) for url in (PAGE, live, live, PAGE)] == [5, 6, 7, 5]


def test_naming_a_tool_vouches_only_for_the_calls_that_the_rule_matches(server):
    client = server.proxy("--reuse", "login=0", "--reuse", "unmarked@*/docs/*=5m")
    writes = [("unmarked", {"url": "https://example.test/buy"}), ("unmarked", {"url": PAGE, "method": "post"})]
    for tool, arguments in [*writes, ("login", {})]:
        before = fetch(client, tool="unmarked")
        assert fetch(client, tool="unmarked") == before
        client.call(tool, **arguments)
        assert fetch(client, tool="unmarked") == before + 2


def test_cache_ttl_limits_the_age_and_stays_with_the_proxy(server):
    client = server.proxy("--reuse", "*=5m")
    assert [fetch(client, cache_ttl=ttl) for ttl in (60, "60", 0, None)] == [1, 1, 2, 2]
    time.sleep(0.06)
    assert fetch(client, cache_ttl=0.05) == 3
    for wrong in (-1, "soon", True, []):
        assert "cache_ttl must be a number" in text_of(client.call("fetch", url=PAGE, cache_ttl=wrong))
    assert [call["params"]["arguments"] for call in server.received()] == [{"url": PAGE}] * 3
    client.call("own_ttl", cache_ttl=7)
    assert server.received()[-1]["params"]["arguments"] == {"cache_ttl": 7}


def test_an_oversized_hit_is_a_summary_with_its_age(server, home):
    client = server.proxy("--reuse", "fetch=5m")
    first, again = (client.call("fetch", size=300_000) for _ in range(2))
    assert "Cached answer" not in text_of(first)
    assert "[Cached answer, " in text_of(again)
    assert "Nothing changed" not in text_of(again)
    assert client.read_back(response_id(again)) == client.read_back(response_id(first))
    assert len(server.received()) == 1
    end(client)
    assert not list(home.rglob("call_*"))


def test_the_age_shows_in_structured_content_unless_the_tool_is_exempt(server):
    client = server.proxy("--reuse", "fetch=5m", "--reuse", "search=5m", "--exempt", "search")

    def hit(tool, structured):
        return [client.call(tool, result=text_result(BODY, structuredContent=structured)) for _ in range(2)][1]

    assert hit("fetch", {"a": 1})["structuredContent"]["mcp_cache_note"].startswith("[Cached answer")
    assert hit("search", {"a": 1})["structuredContent"] == {"a": 1}
    assert next(tool for tool in client.tools if tool["name"] == "search")["inputSchema"] == {"type": "object"}
    listed = hit("fetch", [1, 2])
    assert "structuredContent" not in listed
    assert "[1,2]\n[Cached answer" in text_of(listed)


def test_a_replay_keeps_to_its_era_and_its_account(server):
    client = server.proxy("--reuse", "fetch=5m")

    def call(meta):
        return client.request("tools/call", {"name": "fetch", "_meta": meta})["result"]

    metas = [{}, MODERN, MODERN | {"progressToken": 1}, {"claudecode/toolUseId": "t"}, {"acme/tenant": "b"}]
    assert [(number(result), "resultType" in result) for result in map(call, metas)] == [
        *((1, False), (2, True), (2, True), (1, False), (3, False))
    ]


def test_a_changed_tool_list_is_not_trusted_until_it_is_read_again(server):
    client = server.proxy("--reuse", "*=5m")
    assert [fetch(client), fetch(client, notify="notifications/tools/list_changed")] == [1, 2]
    assert [fetch(client), fetch(client)] == [3, 4]
    client.request("tools/list")
    assert [fetch(client), fetch(client)] == [5, 5]


def test_calls_in_flight_are_shared_and_outlive_a_cancellation(server, tmp_path):
    client, gate = server.proxy("--reuse", "fetch=5m"), tmp_path / "gate"
    first, second, third = (send(client, gate=str(gate)) for _ in range(3))
    client.notify("notifications/cancelled", {"requestId": first})
    client.request("ping")
    gate.touch()
    assert {key: number(result) for key, result in replies(client, 2).items()} == {second: 1, third: 1}
    assert len(server.received()) == 1
    assert not server.received("notifications/cancelled")


def test_the_server_hears_when_the_last_caller_cancels(server, tmp_path):
    client = server.proxy("--reuse", "fetch=5m")
    ids = [send(client, gate=str(tmp_path / "gate")) for _ in range(2)]
    for request_id in ids:
        client.notify("notifications/cancelled", {"requestId": request_id})
    client.request("ping")
    assert [note["params"] for note in server.received("notifications/cancelled")] == [{"requestId": ids[0]}]


def test_each_caller_gets_its_own_request_for_input(server, tmp_path):
    client, gate = server.proxy("--reuse", "fetch=5m"), tmp_path / "gate"
    ids = [send(client, gate=str(gate), result={"resultType": "input_required"}) for _ in range(2)]
    gate.touch()
    assert sorted(replies(client, 2)) == ids == [call["id"] for call in server.received()]
    retries = [client.request("tools/call", {"name": "fetch", "requestState": "s"})["result"] for _ in range(2)]
    assert list(map(number, retries)) == [3, 4]


def test_a_call_during_which_the_server_asked_the_client_is_not_kept(server):
    client = server.proxy("--reuse", "fetch=5m")
    for turn in (1, 2):
        assert fetch(client, ask="sampling/createMessage") == turn
        client.write(json.dumps({"jsonrpc": "2.0", "id": f"question-{turn}", "result": {}}).encode() + b"\n")
    assert [fetch(client), fetch(client)] == [3, 3]


def test_a_stale_answer_comes_at_once_and_is_refreshed_once(server, tmp_path):
    client, gate = server.proxy("--reuse", "fetch=100ms/5m"), tmp_path / "gate"
    params = {"name": "fetch", "arguments": {"gate": str(gate)}, "_meta": MODERN | {"progressToken": 5}}
    gate.touch()
    client.request("tools/call", params)
    gate.unlink()
    time.sleep(0.12)
    stale = [client.request("tools/call", params)["result"] for _ in range(3)]
    assert list(map(number, stale)) == [1, 1, 1]
    assert "a newer one is being fetched" in text_of(stale[0])
    client.request("ping")
    _, refresh = server.received()
    assert refresh["params"]["_meta"] == MODERN
    gate.touch()

    def refreshed():
        request_id = client.send("tools/call", params)
        return number(replies(client, 1)[request_id]) > 1  # The refresh's own reply would be a stray line here.

    until(refreshed)


def test_a_failed_refresh_keeps_the_old_copy(server, tmp_path):
    client, source = server.proxy("--reuse", "fetch=50ms/5m"), tmp_path / "result.json"
    arguments = {"from": str(source)}
    client.call("fetch", **arguments)
    source.write_text(json.dumps(text_result("down", isError=True)))
    until(lambda: "the last refresh failed" in text_of(client.call("fetch", **arguments)))
    assert number(client.call("fetch", **arguments)) == 1
    assert len(server.received()) == 2


def test_a_failure_backs_off_and_a_short_body_does_not(server):
    client = server.proxy("--reuse", "fetch=5m")
    failure = text_result("No route to the site", isError=True)
    assert client.call("fetch", result=failure) == failure
    fast = client.call("fetch", result=failure)
    assert fast["isError"]
    assert "backing off for another" in text_of(fast)
    assert "No route to the site" in text_of(fast)
    assert client.call("fetch", result=failure, cache_ttl=0) == failure
    assert [fetch(client, size=size) for size in (499, 499, 500, 500)] == [3, 4, 5, 5]
    assert stats(client)["back_offs"] == 1


def test_nothing_read_before_or_during_a_write_is_given_after_it(server, tmp_path):
    client = server.proxy("--reuse", "fetch=5m")
    slow_read, slow_write = tmp_path / "read", tmp_path / "write"
    assert fetch(client) == 1
    send(client, gate=str(slow_read))
    send(client, "login", gate=str(slow_write))
    assert [fetch(client), fetch(client)] == [4, 5]
    for gate in (slow_write, slow_read):
        gate.touch()
        replies(client, 1)
    assert number(client.call("fetch", gate=str(slow_read))) == 6
    assert [fetch(client), fetch(client)] == [7, 7]


def test_a_write_that_is_a_task_lasts_until_its_end(server):
    client = server.proxy("--reuse", "fetch=5m")
    client.call("login", result={"task": {"taskId": "t", "status": "working"}})
    client.request("tasks/get", {"taskId": "t", "result": {"taskId": "t", "status": "working"}})
    assert [fetch(client), fetch(client)] == [2, 3]
    client.request("tasks/get", {"taskId": "t", "result": {"taskId": "t", "status": "completed"}})
    assert [fetch(client), fetch(client)] == [4, 4]


@pytest.mark.parametrize("options", [[], ["--reuse-across-runs"]])
def test_invalidation_by_url_by_tool_and_of_all(server, options):
    client = server.proxy("--reuse", "*=5m", *options)

    def answers():
        return [fetch(client), fetch(client, raw=True), fetch(client, PAGE + "b"), fetch(client, tool="search")]

    def invalidate(**arguments):
        return text_of(client.call("invalidate_cache", **arguments))

    assert answers() == [1, 2, 3, 4]
    assert invalidate(url=PAGE + "?utm_term=x") == "Dropped 3 cached answers."
    assert answers() == [5, 6, 3, 7]
    assert invalidate(tool="search") == "Dropped 1 cached answer."
    assert invalidate(tool="fetch", url=PAGE + "b") == "Dropped 1 cached answer."
    assert invalidate(url="a").startswith("No cached answer matches.")
    assert invalidate(uri=PAGE).startswith("invalidate_cache takes url, tool")
    assert answers() == [5, 6, 8, 9]
    assert invalidate() == "Dropped 4 cached answers."
    assert stats(client)["entries"] == 0


@pytest.mark.parametrize(
    ("option", "value", "cause"),
    [
        ("--reuse", "fetch", "TOOL[@URL_GLOB]=FRESH[/STALE]"),
        ("--reuse", "fetch=soon", "not a duration"),
        ("--reuse", "fetch=5m/1m", "cannot be less"),
        ("--reuse", "fetch=0/1m", "means never"),
        ("--revalidate", "https://example.test", "without scheme"),
        ("--hint-ttl", "tools/call=5m", "one of server/discover"),
    ],
)
def test_a_bad_option_names_its_cause(option, value, cause):
    done = cli(option, value, *SERVER)
    assert done.returncode == 2
    assert option in done.stderr.decode()
    assert cause in done.stderr.decode()


def test_wrap_can_tell_the_options_from_the_command():
    options = ["--reuse", "f@*?q=*=5m", "--reuse-across-runs", "--revalidate", "[::1]:80", "--hint-ttl", "default=1"]
    options += ["--hint-scope", "public", "--hint-overwrite"]
    assert split_proxy_args([*options, "server", "--reuse"]) == (options, ["server", "--reuse"])


def test_nothing_of_it_is_imported_without_an_option():
    command = [sys.executable, "-X", "importtime", MCP_CACHE, *SERVER]
    imports = subprocess.run(command, input="", capture_output=True, text=True).stderr
    assert "mcp_cache_proxy.relay.supervisor" in imports
    assert not [word for word in ("reuse", "reusing", "protocol.hints") if word in imports]


def test_the_real_fetch_server_is_asked_once_for_each_page():
    figures = benchmark.run(["--reuse", "fetch=5m"], delay_seconds=0)
    assert (figures["fetches"], figures["hit_rate"]) == (6, 0.7)
