"""Answers that outlast a run, and proxies that share them."""

import pytest

from tests.reuse.helpers import PAGE, end, fetch, number, replies, send, stats, until
from tests.store.servers import RedisServer
from tests.support.wire import text_of

SHARING = ("--reuse", "fetch=5m", "--reuse-across-runs")


def test_answers_survive_a_restart_within_their_scope_and_the_current_rule(server):
    first = server.proxy(*SHARING, env={"ACCOUNT": "a"})
    assert fetch(first) == 1
    first.call("fetch", size=200_000)
    end(first)
    assert fetch(server.proxy(*SHARING, env={"ACCOUNT": "b"})) == 3
    second = server.proxy(*SHARING, env={"ACCOUNT": "a"})
    assert fetch(second) == 1
    assert "[Cached answer" in text_of(second.call("fetch", size=200_000))
    assert stats(second)["entries"] == 2
    assert fetch(server.proxy("--reuse", "fetch=1ms", "--reuse-across-runs", env={"ACCOUNT": "a"})) == 4


def test_credentials_and_logins_stay_within_their_run_and_off_the_disk(server, home):
    first, secret = server.proxy(*SHARING, "--debug"), {"headers": {"Authorization": "Bearer hunter2"}}
    assert [fetch(first, **secret), fetch(first, **secret), fetch(first)] == [1, 1, 2]
    first.call("invalidate_cache", url=PAGE + "/other")
    written = b"".join(str(path).encode() + path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert b"call_" in written
    assert not [word for word in (b"hunter2", b"example.test") if word in written + first.stderr.encode()]
    second = server.proxy(*SHARING)
    assert [fetch(second, **secret), fetch(second)] == [3, 2]
    second.call("login")
    assert [fetch(second), fetch(second)] == [5, 5]
    assert fetch(server.proxy(*SHARING)) == 6
    assert fetch(second) == 5


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [("login", {}), ("invalidate_cache", {}), ("invalidate_cache", {"url": PAGE})],
)
def test_a_change_in_one_proxy_reaches_the_other(server, tmp_path, tool, arguments):
    one, other, gate = server.proxy(*SHARING), server.proxy(*SHARING), tmp_path / "gate"
    calls = [{}, {"token": "secret"}, {"gate": str(gate)}]
    assert [fetch(other, **calls[0]), fetch(other, **calls[1]), fetch(one)] == [1, 2, 1]
    send(other, url=PAGE, **calls[2])
    until(lambda: len(server.received()) == 3)
    one.call(tool, **arguments)
    gate.touch()
    assert [number(result) for result in replies(other, 1).values()] == [3]
    assert all(fetch(other, **call) > 3 for call in calls)


def test_a_newer_answer_that_cannot_be_kept_removes_the_older(server, tmp_path):
    client, source = server.proxy(*SHARING), tmp_path / "result.json"
    arguments = {"from": str(source)}
    client.call("fetch", **arguments)
    source.write_text('{"content": [{"type": "text", "text": "The page is gone."}]}')
    client.call("fetch", cache_ttl=0, **arguments)
    assert text_of(client.call("fetch", **arguments)) == "The page is gone."


def test_a_damaged_answer_is_asked_for_again(server, home):
    assert fetch(server.proxy(*SHARING)) == 1
    for chunk in home.rglob("call_*/0000.*"):
        chunk.write_bytes(b"damaged")
    assert fetch(server.proxy(*SHARING)) == 2


def test_calls_go_through_when_the_store_fails(server, tmp_path):
    (blocked := tmp_path / "file").touch()
    client = server.proxy(*SHARING, "--cache-dir", blocked / "cache")
    assert [fetch(client), fetch(client), fetch(client, tool="login")] == [1, 2, 3]
    assert "calls go to the server while the cache fails" in client.stderr


def test_redis_shares_answers_and_invalidations_and_none_is_given_while_it_is_away(server):
    with RedisServer() as redis:
        one, other = (server.proxy(*SHARING, "--store", redis.url) for _ in range(2))
        for client in (one, other):  # Until a proxy has connected, its calls may pass the cache by.
            until(lambda client=client: "[Cached answer" in text_of(client.call("fetch", url=PAGE)))
        kept = fetch(one)
        assert fetch(other) == kept
        other.call("invalidate_cache", url=PAGE)
        assert fetch(one) == fetch(other) == kept + 1
        with redis.frozen():
            waiting = send(one, url=PAGE)  # The ping in `send` is answered first, or this reply would be lost.
            assert number(replies(one, 1)[waiting]) == kept + 2


def test_a_call_sent_just_before_the_input_ends_still_reaches_the_server(server):
    client = server.proxy(*SHARING)
    client.send("tools/call", {"name": "fetch"})
    end(client)
    assert len(server.received()) == 1
