"""What reaches the server and the client, over Streamable HTTP."""

import json
import signal
import subprocess
import sys
import threading

import pytest

from tests.support.wire import MCP_CACHE, SERVER, Client, response_id, text_of
from tests.transport.remote.server import HELLO, MODERN, connect, error, event, eventually, failure, text_result

ODD = b'{ "result":{"n":1.10,"big":12345678901234567890123,"s":"\\u00e9\\/\xe2\x80\xa8\xff"},\t"id":7,"jsonrpc":"2.0"}'
CALL = {"name": "echo", "arguments": {}}


@pytest.mark.parametrize("streamed", [False, True])
def test_messages_keep_their_bytes(server, streamed):
    request = b'{"id":7,  "jsonrpc":"2.0","method":"odd","params":{"n":1.50,"s":"\\u00e9"}}'
    server.handlers["odd"] = lambda v: v.stream(b"data: " + ODD + b"\r\n\r\n") if streamed else v.respond(200, ODD)
    with connect(server.url).start() as client:
        client.write(request + b"\n")
        assert client.read() == ODD + b"\n"
    assert server.seen("odd")[0].body == request


def test_line_breaks_go_but_not_from_strings(server):
    server.handlers["pretty"] = lambda v: v.respond(200, b'\xef\xbb\xbf{\r\n "id": 7,\n "result": {"n": 1.10}\n}\n')
    server.handlers["raw"] = lambda v: v.stream(b'data: {"id":8,"result":{"s":"a\ndata: b"}}\n\n')
    with connect(server.url) as client:
        client.write(b'{"id":7,"method":"pretty"}\n')
        assert client.read() == b'{ "id": 7, "result": {"n": 1.10}}\n'
        client.write(b'{"id":8,"method":"raw"}\n')
        assert json.loads(client.read())["result"] == {"s": "a\nb"}


def test_a_session_carries_its_id_and_revision_and_is_ended(server):
    with connect(server.url).start() as client:
        eventually(lambda: server.seen("GET"))
    assert client.process.returncode == 0
    first, *later = server.visits
    assert "Mcp-Session-Id" not in first.headers
    assert {(v.headers["Mcp-Session-Id"], v.headers["MCP-Protocol-Version"]) for v in later} == {("s1", "2025-06-18")}
    assert later[-1].kind == "DELETE"


def test_a_signal_ends_the_session_while_a_call_runs(server):
    server.handlers["tools/call"] = lambda visit: visit.await_hang_up()
    with connect(server.url).start() as client:
        client.send("tools/call", CALL)
        eventually(lambda: server.seen("tools/call"))
        client.process.send_signal(signal.SIGTERM)
        assert client.process.wait(30) == 128 + signal.SIGTERM
    assert server.seen("DELETE")


def test_lines_written_at_once_wait_for_the_handshake_and_are_all_answered(server):
    with connect(server.url) as client:
        ids = [client.send("initialize", HELLO)]
        client.notify("notifications/initialized")
        ids += [client.send("ping") for _ in range(40)]
        assert sorted(json.loads(client.read())["id"] for _ in ids) == ids
    assert [visit.kind for visit in server.visits[:2]] == ["initialize", "notifications/initialized"]
    assert {visit.headers["Mcp-Session-Id"] for visit in server.seen("ping")} == {"s1"}


def test_the_server_may_ask_and_notify_during_a_call_and_between_calls(server):
    changed = {"jsonrpc": "2.0", "method": "notifications/resources/list_changed"}
    greeted = threading.Event()

    def ask(visit):
        visit.stream(event({"jsonrpc": "2.0", "id": visit.message["id"], "method": "roots/list"}))
        answer = eventually(lambda: server.seen("POST"))[0].message["result"]
        visit.wfile.write(event(visit.reply(text_result(json.dumps(answer)))))

    server.handlers["tools/call"] = ask
    server.handlers["GET"] = lambda visit: (greeted.wait(), visit.stream(event(changed)), visit.await_hang_up())
    with connect(server.url).start() as client:
        greeted.set()
        assert json.loads(client.read()) == changed
        client.send("tools/call", CALL)
        question = json.loads(client.read())
        client.write(json.dumps({"jsonrpc": "2.0", "id": question["id"], "result": {"roots": []}}).encode() + b"\n")
        assert text_of(json.loads(client.read())["result"]) == '{"roots": []}'


@pytest.mark.parametrize("meta", [{}, MODERN], ids=["handshake", "stateless"])
@pytest.mark.parametrize("streamed", [False, True])
def test_cancelling_hangs_up_and_tells_a_server_that_needs_telling(server, meta, streamed):
    server.handlers["tools/call"] = lambda visit: (streamed and visit.stream(), visit.await_hang_up())
    with connect(server.url) if meta else connect(server.url).start() as client:
        call = client.send("tools/call", CALL | meta)
        eventually(lambda: server.seen("tools/call"))
        client.notify("notifications/cancelled", {"requestId": call})
        assert server.hang_ups.get(timeout=30) == "tools/call"
        ping = client.send("ping", meta)
        assert json.loads(client.read())["id"] == ping
    told = [visit.message["params"]["requestId"] for visit in server.seen("notifications/cancelled")]
    assert told == ([] if meta else [call])


def test_a_stream_that_stays_open_after_its_answer_is_closed(server):
    server.handlers["tools/call"] = lambda v: (v.stream(event(v.reply(text_result("a")))), v.await_hang_up())
    with connect(server.url).start() as client:
        assert text_of(client.call("echo")) == "a"
        eventually(lambda: client.request("ping") and not server.hang_ups.empty())


def test_a_batch_is_answered_as_one_and_an_unasked_one_is_split(server):
    answers = b'[{"id":1,"result":{}},{"id":"1","result":{}}]'
    server.handlers["batch"] = lambda visit: visit.respond(200, answers)
    server.handlers["ping"] = lambda visit: visit.respond(200, b'[{"method":"note"},{"id":2,"result":{}}]')
    with connect(server.url) as client:
        client.write(b'[{"id":1,"method":"ping"},{"id":"1","method":"ping"}]\n')
        assert client.read() == answers + b"\n"
        client.write(b'{"id":2,"method":"ping"}\n')
        assert [client.read(), client.read()] == [b'{"method":"note"}\n', b'{"id":2,"result":{}}\n']
        server.handlers["batch"] = lambda visit: visit.respond(500)
        client.write(b'[{"id":3,"method":"ping"},{"id":4,"method":"ping"}]\n')
        assert {reply["id"] for reply in json.loads(client.read())} == {3, 4}


def test_a_refusal_of_the_newer_revision_keeps_its_code_so_the_client_falls_back(server):
    server.handlers["server/discover"] = lambda visit: visit.respond(400, error(-32000, "Server not initialized"))
    with connect(server.url) as client:
        assert client.request("server/discover", MODERN)["error"] == {
            "code": -32000,
            "message": "Server not initialized",
        }
        assert text_of(client.start().call("echo")) == "done"


def test_headers_are_mirrored_for_a_tool_that_was_never_listed(server):
    region = {"type": "object", "properties": {"region": {"type": "string", "x-mcp-header": "Region"}}}
    server.tools = [{"name": "größe", "inputSchema": {"type": "object", "properties": {"where": region}}}]

    def strict(visit):
        if visit.headers["Mcp-Param-Region"]:
            return server.usual(visit)
        return visit.respond(400, error(-32020, "Header mismatch", visit.message["id"]))

    server.handlers["tools/call"] = strict
    with connect(server.url) as client:
        call = {"name": "größe", **MODERN}
        assert "result" in client.request("tools/call", call | {"arguments": {"where": {"region": "a\r\nX: b"}}})
        headers = server.visits[-1].headers
        assert (headers["Mcp-Name"], headers["Mcp-Param-Region"]) == (
            "=?base64?Z3LDtsOfZQ==?=",
            "=?base64?YQ0KWDogYg==?=",
        )
        assert failure(client, params=call) == "Header mismatch"
    assert len(server.seen("tools/call")) == 3


@pytest.mark.parametrize("streamed", [False, True])
def test_a_result_of_200_mb_is_summarised_and_searched(server, streamed):
    def large(visit):
        text = (b"lorem ipsum " * 800 + b"\\n") * 21_000 + b"the last voucher"
        reply = json.dumps(visit.reply(text_result("TEXT"))).encode().replace(b"TEXT", text)
        return visit.stream(b"data: ", reply, b"\n\n") if streamed else visit.respond(200, reply)

    server.handlers["tools/call"] = large
    with connect(server.url).start() as client:
        summary = client.call("echo")
        assert len(text_of(summary)) < 10_000
        assert "the last voucher" in client.search(response_id(summary), "last voucher")


def test_a_proxy_around_a_command_imports_nothing_of_this():
    with Client([sys.executable, "-X", "importtime", MCP_CACHE, *SERVER]).start() as client:
        client.store("x" * 100_000)
        imported = {line.rpartition("|")[2].strip() for line in client.stderr.splitlines()}
    assert "mcp_cache_proxy.transport.child" in imported
    assert not imported & {"httpx2", "mcp", "mcp_cache_proxy.transport.remote"}


def test_options_may_follow_the_url_but_nothing_else(server):
    with Client([MCP_CACHE, server.url, "--header", "X-Team: blue"]).start():
        assert server.visits[0].headers["X-Team"] == "blue"
    done = subprocess.run([MCP_CACHE, server.url, "--header", "X-Key:", "s3cret"], capture_output=True, text=True)
    assert (done.returncode, "in quotes" in done.stderr, "s3cret" in done.stderr) == (2, True, False)
