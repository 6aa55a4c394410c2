"""A Streamable HTTP server on loopback, whose every reply a test can replace."""

import contextlib
import itertools
import json
import queue
import select
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.wire import MCP_CACHE, Client

HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "claude-code", "version": "1"}}
MODERN = {
    "_meta": {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    }
}


class Visit(BaseHTTPRequestHandler):
    """One HTTP request, with the ways to answer it."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.message = {}
        with contextlib.suppress(ValueError):
            self.message = json.loads(self.body)
        self.kind = (self.message.get("method") if isinstance(self.message, dict) else "batch") or self.command
        self.server.visits.append(Seen(self))
        with contextlib.suppress(OSError):
            self.server.answer(self)

    do_GET = do_POST = do_DELETE = do_CONNECT = serve

    def log_message(self, *_):
        pass

    def respond(self, status, body=b"", content_type="application/json", **headers):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in ({"Content-Type": content_type, "Content-Length": len(body)} | headers).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def reply(self, result):
        return {"jsonrpc": "2.0", "id": self.message["id"], "result": result}

    def stream(self, *pieces):
        """Start an event stream. It ends when the handler returns."""
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream; charset=utf-8")
        self.send_header("Connection", "close")
        self.end_headers()
        for piece in pieces:
            self.wfile.write(piece)

    def await_hang_up(self):
        if select.select([self.connection], [], [], 60)[0]:
            self.server.hang_ups.put(self.kind)
        self.close_connection = True


class Seen:
    def __init__(self, visit):
        self.kind, self.path, self.headers = visit.kind, visit.path, visit.headers
        self.body, self.message = visit.body, visit.message


class Server(ThreadingHTTPServer):
    """`handlers` maps a JSON-RPC method, or else an HTTP method, to a function of the Visit."""

    request_queue_size = 256

    def __init__(self, port=0, tls=None):
        super().__init__(("127.0.0.1", port), Visit)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.origin = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.url = f"{self.origin}/mcp"
        self.visits, self.handlers, self.sessions, self.hang_ups = [], {}, set(), queue.Queue()
        self.tools = [{"name": "echo", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}}]
        self._session_numbers = itertools.count(1)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """Connections are cut on purpose."""

    def seen(self, kind):
        return [visit for visit in self.visits if visit.kind == kind]

    def answer(self, visit):
        if (session := visit.headers["Mcp-Session-Id"]) and session not in self.sessions:
            return self.refuse_session(visit)
        return self.handlers.get(visit.kind, self.usual)(visit)

    def refuse_session(self, visit):
        visit.respond(404, error(-32001, "Session not found"))

    def usual(self, visit):
        if visit.command != "POST":
            visit.respond(405)
        elif "id" not in visit.message or "method" not in visit.message:
            visit.respond(202)
        elif visit.kind == "initialize":
            self.sessions.add(session := f"s{next(self._session_numbers)}")
            visit.respond(200, visit.reply(self.result(visit)), Mcp_Session_Id=session)
        else:
            visit.respond(200, visit.reply(self.result(visit)))

    def result(self, visit):
        if visit.kind == "initialize":
            return {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "hosted"}}
        if visit.kind == "tools/list":
            return {"tools": self.tools}
        return text_result(visit.message.get("params", {}).get("arguments", {}).get("text", "done"))


def text_result(text):
    return {"content": [{"type": "text", "text": text}]}


def error(code, message, request_id=None):
    return {"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": message}}


def event(message, event_id=None):
    return (f"id: {event_id}\n" if event_id else "").encode() + b"data: " + json.dumps(message).encode() + b"\n\n"


def connect(url, *options, env=None):
    return Client([MCP_CACHE, *options, url], env)


def failure(client, method="tools/call", params=None):
    """The message of the error that a request gets."""
    return client.request(method, params or {"name": "echo", "arguments": {}})["error"]["message"]


def eventually(condition):
    deadline = time.monotonic() + 30
    while not (outcome := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return outcome
