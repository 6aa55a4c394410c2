"""Sessions that are lost, streams that break, and the older HTTP+SSE."""

import json
import queue

import pytest

from tests.support.wire import text_of
from tests.transport.remote.server import HELLO, Server, connect, error, event, eventually, failure, text_result


@pytest.mark.parametrize("status", [404, 400])
def test_a_lost_session_is_opened_again_once_and_as_it_was(server, status):
    server.refuse_session = lambda visit: visit.respond(status, error(-32000, "No valid session ID provided"))
    with connect(server.url).start() as client:
        client.request("logging/setLevel", {"level": "error"})
        for method, uri in (("subscribe", "a:1"), ("subscribe", "a:2"), ("unsubscribe", "a:1")):
            client.request(f"resources/{method}", {"uri": uri})
        server.sessions.clear()
        calls = [client.send("tools/call", {"name": "echo", "arguments": {"text": str(n)}}) for n in range(5)]
        replies = [json.loads(client.read()) for _ in calls]
    assert {reply["id"]: text_of(reply["result"]) for reply in replies} == dict(zip(calls, "01234", strict=True))
    first, second = server.seen("initialize")
    assert first.message["params"] == second.message["params"]
    posted = [v.message for v in server.visits if v.headers["Mcp-Session-Id"] == "s2" and v.message]
    assert [message["params"] for message in posted[:3]] == [{}, {"level": "error"}, {"uri": "a:2"}]
    assert [message["method"] for message in posted[3:]] == ["tools/call"] * 5


def test_a_session_that_cannot_be_opened_again_is_tried_with_the_next_call(server):
    with connect(server.url).start() as client:
        server.sessions.clear()
        server.handlers["initialize"] = lambda visit: visit.respond(503)
        assert "HTTP 503" in failure(client)
        server.handlers.clear()
        assert text_of(client.call("echo")) == "done"


def test_notifications_go_on_after_a_session_is_lost_between_calls(server):
    def listen(visit):
        visit.stream(b"retry: 10\n\n")
        if visit.headers["Mcp-Session-Id"] == "s1":
            eventually(lambda: not server.sessions)
        else:
            visit.wfile.write(event({"jsonrpc": "2.0", "method": "note"}))
            visit.await_hang_up()

    server.handlers["GET"] = listen
    with connect(server.url).start() as client:
        eventually(lambda: server.seen("GET"))
        server.sessions.clear()
        assert json.loads(client.read())["method"] == "note"


def test_a_broken_reply_is_resumed_as_often_as_it_takes(server):
    def resume(visit):
        match visit.headers["Last-Event-ID"]:
            case None:
                visit.respond(405)
            case "9":
                call = server.seen("tools/call")[0].message
                visit.stream(event({"jsonrpc": "2.0", "id": call["id"], "result": text_result("late")}))
            case position:
                visit.stream(f"id: {int(position) + 1}\ndata:\n\n".encode())

    server.handlers["tools/call"] = lambda visit: visit.stream(b'id: 1\nretry: 10\ndata:\n\nid: 9\ndata: {"cut')
    server.handlers["GET"] = resume
    with connect(server.url).start() as client:
        assert text_of(client.call("echo")) == "late"
    assert len(server.seen("tools/call")) == 1


def hang_up(visit):
    visit.close_connection = True


@pytest.mark.parametrize(
    "handler",
    [
        hang_up,
        lambda visit: visit.stream(b'data: {"id":'),
        lambda visit: (visit.server.sessions.clear(), visit.stream(b"id: 1\nretry: 10\ndata:\n\n")),
        lambda visit: visit.respond(200, b'{"id":', Content_Length=99) or hang_up(visit),
    ],
    ids=["before the reply", "in a stream", "with the session lost", "in JSON"],
)
def test_a_call_that_may_have_run_is_not_sent_again(server, handler):
    server.handlers["tools/call"] = handler
    with connect(server.url).start() as client:
        assert "may have run" in failure(client)
        assert "result" in client.request("ping")
    assert len(server.seen("tools/call")) == 1


class OlderServer(Server):
    endpoint = "/messages"

    def answer(self, visit):
        if visit.command == "GET":
            self.outbox = outbox = queue.Queue()
            visit.stream(f"event: endpoint\ndata: {self.endpoint}\n\n".encode())
            for message in iter(outbox.get, None):
                visit.wfile.write(event(message))
        elif visit.path != "/messages":
            visit.respond(405, b"Method Not Allowed", "text/plain")
        else:
            visit.respond(202, b"Accepted", "text/plain")
            if "id" in visit.message:
                self.outbox.put(None if b"crash" in visit.body else visit.reply(self.result(visit)))


def test_the_older_transport_is_found_and_opened_again():
    with OlderServer() as server, connect(server.url, "--header", "X-Key: k").start() as client:
        assert text_of(client.call("echo", text="one")) == "one"
        assert "may have run" in failure(client, params={"name": "crash"})
        assert text_of(client.call("echo", text="two")) == "two"
        assert (len(server.seen("GET")), len(server.seen("tools/call"))) == (2, 3)
        assert {visit.headers["X-Key"] for visit in server.visits} == {"k"}


def test_an_endpoint_of_another_origin_is_refused(server):
    with OlderServer() as older, connect(older.url) as client:
        older.endpoint = server.url
        assert "another origin" in failure(client, "initialize", HELLO)
    assert not server.visits
