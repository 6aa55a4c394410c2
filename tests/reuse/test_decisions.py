"""The decisions that need many cases."""

import json

import pytest

from mcp_cache_proxy.relay.stored_answers import StoredAnswers
from mcp_cache_proxy.reuse.answers import Answer
from mcp_cache_proxy.reuse.arguments import KeyedArguments, decode
from mcp_cache_proxy.reuse.results import Reusability, judge
from mcp_cache_proxy.store import FileStore
from tests.reuse.helpers import text_result

BODY = "word " * 200


def key(arguments):
    text = arguments if isinstance(arguments, bytes) else json.dumps(arguments).encode()
    return KeyedArguments(decode(text), {}).key()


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
    assert KeyedArguments(arguments, {}).has_credentials is secret


@pytest.mark.parametrize(
    ("result", "verdict"),
    [
        (text_result(BODY, structuredContent={"status": 200}), Reusability.KEEP),
        (text_result(BODY + "HTTP 503"), Reusability.KEEP),
        ({"content": [{"type": "image", "data": "A" * 600}]}, Reusability.KEEP),
        (text_result(BODY, structuredContent={"statusCode": 429}), Reusability.FAILED),
        (text_result(json.dumps({"body": BODY, "response": {"status_code": "503"}})), Reusability.FAILED),
        (text_result("HTTP/1.1 401 Unauthorized\n" + BODY), Reusability.FAILED),
        (text_result("Status: 403\n" + BODY), Reusability.FAILED),
        (text_result("# What 403 Forbidden means\n" + BODY), Reusability.PASS),
        (text_result(BODY + "\ud800"), Reusability.PASS),
        ({"resultType": "task", "taskId": "t"}, Reusability.UNFINISHED),
    ],
)
def test_what_may_be_kept(result, verdict):
    line = json.dumps({"id": 1, "result": result}).encode()
    assert judge(line)[0] is verdict


def test_stored_answers_are_capped_too(tmp_path, monkeypatch):
    monkeypatch.setattr("mcp_cache_proxy.relay.stored_answers.MAX_ENTRIES", 6)
    monkeypatch.setattr("mcp_cache_proxy.relay.stored_answers._TRIM_EVERY", 2)
    stored = StoredAnswers(FileStore(tmp_path, 10**9), "0" * 24, 60)
    stamp = stored.stamp(frozenset())
    for page in range(12):
        newest = stored.save(Answer(str(page), "fetch", frozenset(), None, page, 60, True, stamp), b"{}", "server")
        stored.trim()
        assert len(stored.sweep()) <= 6
    assert newest in stored.sweep()
