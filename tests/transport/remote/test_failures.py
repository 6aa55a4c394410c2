"""Every request gets an answer that names the cause."""

import json

import pytest

from tests.support.wire import cli, response_id, text_of
from tests.transport.remote.server import HELLO, Server, connect, error, event, eventually, failure

PAGE = b"<!DOCTYPE html><html><head><title>Bad &amp; gateway\x1b[2J</title></head>" + b"<p>x</p>" * 50_000
REFUSALS = [
    (
        lambda v: v.respond(429, Retry_After="17"),
        "HTTP 429 Too Many Requests. It is limiting the rate of requests. Try again in 17 s.",
    ),
    (lambda v: v.respond(429, error(-32000, "Quota used up")), 'HTTP 429 Too Many Requests: "Quota used up"'),
    (lambda v: v.respond(502, PAGE, "text/html"), 'HTTP 502 Bad Gateway with an HTML page: "Bad & gateway[2J"'),
    (lambda v: v.respond(200, PAGE, "text/html"), "That is no MCP reply"),
    (lambda v: v.respond(200, {"status": "ok"}), "That is no MCP reply"),
    (lambda v: v.respond(202), "HTTP 202 Accepted. That is no MCP reply"),
    (lambda v: v.respond(403, b"Not on this plan", "text/plain"), 'HTTP 403 Forbidden: "Not on this plan"'),
    (lambda v: v.respond(200, b"not gzip", Content_Encoding="gzip"), "DecodingError"),
    (lambda v: v.respond(200, {"jsonrpc": "2.0", "id": "other", "result": {}}), "without an answer"),
    (lambda v: v.respond(500, error(-32603, "Its own words", v.message["id"])), "Its own words"),
    (lambda v: v.stream(b"data: oops\n\n", event(error(-32700, "Parse error"))), "Parse error"),
    (lambda v: v.respond(307, Location="/mcp"), "is not followed"),
]


def test_each_kind_of_bad_reply_is_named_and_the_next_call_works(server):
    with connect(server.url).start() as client:
        for handler, words in REFUSALS:
            server.handlers["tools/call"] = handler
            server.visits.clear()
            message = failure(client)
            assert words in message
            assert len(message) < 400
            assert len(server.seen("tools/call")) == 1 or "not followed" in message
        server.handlers.clear()
        assert text_of(client.call("echo")) == "done"
        assert "Traceback" not in client.stderr


def test_stored_results_are_searched_while_the_server_is_down_and_calls_work_when_it_is_back():
    with Server() as server:
        client = connect(server.url).start()
        stored = response_id(client.call("echo", text="filler\n" * 20_000 + "the voucher"))
    server.answer = lambda visit: setattr(visit, "close_connection", True)
    with client:
        eventually(lambda: f"Cannot connect to 127.0.0.1:{server.server_port}" in failure(client))
        assert "the voucher" in client.search(stored, "voucher")
        with Server(server.server_port):
            # Unlike a server that has ended, this one's threads keep idle connections, and cut each when it is used.
            call = {"name": "echo", "arguments": {}}
            assert text_of(eventually(lambda: client.request("tools/call", call).get("result"))) == "done"


def test_a_slow_call_holds_up_nothing_and_times_out(server):
    with connect(server.url, "--timeout", "3s").start() as client:
        server.handlers["tools/call"] = lambda visit: visit.await_hang_up()
        slow, ping = client.send("tools/call", {"name": "echo"}), client.send("ping")
        assert json.loads(client.read())["id"] == ping
        assert "sent nothing for 3 s, which --timeout can raise" in json.loads(client.read())["error"]["message"]
        assert eventually(lambda: server.seen("notifications/cancelled"))[0].message["params"]["requestId"] == slow


def test_a_wrong_path_is_named_without_the_url(server):
    server.answer = lambda visit: visit.respond(404, b"No such key: s3cret-key", "text/plain")
    with connect(f"{server.url}?key=s3cret-key", "--debug") as client:
        assert 'HTTP 404 Not Found: "No such key: …". Check the URL.' in failure(client, "initialize", HELLO)
        assert "s3cret" not in client.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["https://"], "URL is not valid"),
        (["http://127.0.0.1:s3cret/mcp"], "URL is not valid"),
        (["--header", "Bearer s3cret", "http://127.0.0.1:1/"], "Header 1 is not written as 'NAME: VALUE'"),
        (["--header", "X-Key: s3cret\r\nX-Other: 1", "http://127.0.0.1:1/"], "X-Key has a line break"),
        (["--header", "Content-Length: 1", "http://127.0.0.1:1/"], "cannot be set"),
    ],
)
def test_a_bad_url_or_header_is_one_line(arguments, words):
    done = cli(*arguments, stdin=b"")
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (1, b"", 1)
    assert words in done.stderr.decode()
    assert b"s3cret" not in done.stderr
