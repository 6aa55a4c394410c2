"""The decisions that need a clock or many cases, without I/O."""

import json

import pytest

from mcp_cache_proxy.protocol import messages
from mcp_cache_proxy.protocol.actions import ToServer
from mcp_cache_proxy.reuse import memory
from mcp_cache_proxy.reuse.arguments import Arguments, decode
from mcp_cache_proxy.reuse.layer import Layer
from mcp_cache_proxy.reuse.results import Verdict, judge
from mcp_cache_proxy.reuse.shelf import Shelf
from mcp_cache_proxy.reuse.steps import Answer, Deliver
from mcp_cache_proxy.store import FileStore
from mcp_cache_proxy.support.settings import Settings
from tests.reuse.helpers import text_result

BODY = "word " * 200


def key(arguments):
    text = arguments if isinstance(arguments, bytes) else json.dumps(arguments).encode()
    return Arguments(decode(text), {}).key()


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("HTTP://A.test:80/p", "http://a.test/p", True),
        ("https://a.test/p?utm_x=1&a=1&fbclid=2&gclid&mc_cid=3&mc_eid=4#f", "https://a.test/p?a=1#f", True),
        ("https://a.test:80/", "https://a.test/", False),
        ("https://a.test/P", "https://a.test/p", False),
        ("https://User@a.test/", "https://user@a.test/", False),
        ("https://a.test/?ref=x", "https://a.test/", False),
        ("https://a.test/?a=", "https://a.test/", False),
        ("https://a.test/?a=1&a=2", "https://a.test/?a=2&a=1", False),
        ("https://a.test/?utm_x=1;page=2", "https://a.test/", False),
        ("https://a.test/#/x?utm_x=1", "https://a.test/#/x", False),
        ("https://a.test/a%2Fb", "https://a.test/a/b", False),
    ],
)
def test_urls_are_one_only_where_the_meaning_is(one, other, same):
    assert (key({"url": one}) == key({"url": other})) is same


def test_the_key_tells_all_values_apart_and_ignores_their_order():
    values = [b"1", b'"1"', b"true", b"null", b"NaN", b"0.1", b"0.10000000000000000001", b'"0.1"', b'["number","0.1"]']
    values += [b'"\\ud800"', b'"\\ud801"', b'"https://a.test/?utm_x=1"', b'"https://a.test/"']
    assert len({key(b'{"query":%s}' % value) for value in values}) == len(values)
    assert key({"a": 1, "b": {"c": 1, "d": 2}}) == key({"b": {"d": 2, "c": 1}, "a": 1})


@pytest.mark.parametrize(
    ("arguments", "secret"),
    [
        ({"apiKey": "k"}, True),
        ({"options": {"access_token": "t"}}, True),
        ({"headers": {"X-Tenant": "t"}}, True),
        ({"headers": ["X-Tenant: t"]}, True),
        ({"url": "https://me:pw@a.test/"}, True),
        ({"url": "https://a.test/?X-Amz-Signature=1"}, True),
        ({"value": "Bearer abc"}, True),
        ({"headers": {"Accept": "text/html"}, "author": "me", "max_tokens": 5, "url": "https://a.test/@me?q=1"}, False),
    ],
)
def test_credentials_are_recognised(arguments, secret):
    assert Arguments(arguments, {}).has_credentials is secret


@pytest.mark.parametrize(
    ("result", "verdict"),
    [
        (text_result(BODY, structuredContent={"status": 200}), Verdict.KEEP),
        (text_result(BODY + "HTTP 503"), Verdict.KEEP),
        ({"content": [{"type": "image", "data": "A" * 600}]}, Verdict.KEEP),
        (text_result(BODY, structuredContent={"statusCode": 429}), Verdict.FAILED),
        (text_result(json.dumps({"body": BODY, "response": {"status_code": "503"}})), Verdict.FAILED),
        (text_result("HTTP/1.1 401 Unauthorized\n" + BODY), Verdict.FAILED),
        (text_result("Status: 403\n" + BODY), Verdict.FAILED),
        (text_result("# What 403 Forbidden means\n" + BODY), Verdict.PASS),
        (text_result(BODY + "\ud800"), Verdict.PASS),
        ({"resultType": "task", "taskId": "t"}, Verdict.UNFINISHED),
    ],
)
def test_what_may_be_kept(result, verdict):
    line = json.dumps({"id": 1, "result": result}).encode()
    assert judge(messages.parse(line), line)[0] is verdict


class Play:
    def __init__(self, rule):
        self.layer, self.last_id = Layer(Settings(reuse=(rule,)), "run"), 0

    def call(self, now, tool="fetch", **arguments):
        """The kinds of step that follow."""
        self.last_id += 1
        message = {"id": self.last_id, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
        return [type(step) for step in self.layer.from_client(messages.encode(message), now)]

    def reply(self, now, request_id=None, **message):
        line = messages.encode({"id": request_id or self.last_id} | (message or {"result": text_result(BODY)}))
        return self.layer.from_server(line, now)


def test_an_answer_is_fresh_then_stale_then_gone():
    play = Play("fetch=10/100")
    play.call(0)
    play.reply(0)
    assert [play.call(9), play.call(11), play.call(12)] == [[Deliver], [Deliver, ToServer], [Deliver]]
    (cancellation,) = play.layer.tick(72)
    refresh_id = json.loads(cancellation.line)["params"]["requestId"]
    assert play.reply(73, refresh_id) == []
    assert [play.call(80), play.call(110)] == [[Deliver], [ToServer]]


def test_a_clock_set_back_gives_no_hit():
    play = Play("fetch=10")
    play.call(50)
    play.reply(50)
    assert play.call(40) == [ToServer]


def test_a_back_off_lasts_thirty_seconds():
    play = Play("fetch=5m")
    play.call(0)
    play.reply(0, error={"code": -32603, "message": "broken"})
    assert [play.call(29), play.call(31)] == [[Deliver], [ToServer]]


def test_a_cancelled_write_counts_as_running_for_a_while_and_its_late_end_still_counts():
    play = Play("fetch=1h")
    play.call(0, "unlisted")
    play.layer.from_client(messages.encode({"method": "notifications/cancelled", "params": {"requestId": 1}}), 0)
    for now in (1, 299, 301):
        play.layer.tick(now)
        assert play.call(now) == [ToServer]
        play.reply(now)
    assert play.call(302) == [Deliver]
    play.reply(303, request_id=1)
    assert play.call(304) == [ToServer]


def test_the_least_recently_used_answer_makes_room():
    play = Play("fetch=1h")
    for page in range(memory.MAX_ENTRIES + 1):
        play.call(0, page=page)
        play.reply(0)
        play.call(0, page=0)
    assert [play.call(0, page=page) for page in (0, 1, 2)] == [[Deliver], [ToServer], [Deliver]]


def test_stored_answers_are_capped_too(tmp_path, monkeypatch):
    monkeypatch.setattr("mcp_cache_proxy.reuse.shelf.MAX_ENTRIES", 6)
    monkeypatch.setattr("mcp_cache_proxy.reuse.shelf._TRIM_EVERY", 2)
    shelf = Shelf(FileStore(tmp_path, 10**9), "0" * 24, 60)
    stamp = shelf.stamp(frozenset())
    for page in range(12):
        newest = shelf.save(Answer(str(page), "fetch", frozenset(), None, page, 60, True, stamp), b"{}", "server")
        shelf.trim()
        assert len(shelf.sweep()) <= 6
    assert newest in shelf.sweep()
