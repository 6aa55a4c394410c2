"""Serve a stdio server over Streamable HTTP on loopback, because the conformance suite speaks only HTTP."""

import contextlib
import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.conformance.children import Child, meta_of

MODERN = "2026-07-28"
VERSION = "io.modelcontextprotocol/protocolVersion"
STATUS_OF_ERROR = {-32601: 404, -32602: 400, -32020: 400, -32021: 400, -32022: 400}


class Handler(BaseHTTPRequestHandler):
    """What both protocol eras share. A subclass picks the child for a message in `dispatch`."""

    def do_GET(self):
        self.reply(405)

    def do_DELETE(self):
        self.reply(405)

    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        addresses = [f"//{self.headers['Host']}", self.headers.get("Origin", "//localhost")]
        if any(urlsplit(address).hostname not in ("127.0.0.1", "localhost") for address in addresses):
            self.reply(403)
            return
        with contextlib.suppress(ConnectionError):  # A client ends a subscription by hanging up.
            self.dispatch(message)

    def forward(self, child, message, headers=None):
        if "method" not in message or "id" not in message:
            child.send(message)
            self.reply(202)
            return
        messages = child.ask(message).messages
        answer = messages.get()
        if answer and "error" in answer:
            self.reply(self.status_of(answer["error"]), answer)
            return
        self.begin(200, {"Content-Type": "text/event-stream", **(headers or {})})
        while answer:
            self.wfile.write(f"event: message\ndata: {json.dumps(answer)}\n\n".encode())
            answer = messages.get() if "method" in answer else None

    def begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def reply(self, status, message=None):
        body = json.dumps(message).encode() if message else b""
        self.begin(status, {"Content-Type": "application/json", "Content-Length": len(body)})
        self.wfile.write(body)

    def log_message(self, *_arguments):
        pass


class LegacyHandler(Handler):
    """One child for each `initialize`."""

    def dispatch(self, message):
        session = self.headers["Mcp-Session-Id"]
        if message.get("method") == "initialize":
            session = uuid.uuid4().hex
            self.server.start_child(session)
        if child := self.server.children.get(session):
            self.forward(child, message, {"Mcp-Session-Id": session})
        else:
            self.reply(404 if session else 400)

    def do_DELETE(self):
        child = self.server.children.pop(self.headers["Mcp-Session-Id"], None)
        self.reply(200 if child else 404)
        if child:
            child.close()

    def status_of(self, _error):
        return 200


class ModernHandler(Handler):
    """One child for all requests."""

    def dispatch(self, message):
        version = meta_of(message).get(VERSION)
        if message.get("method") == "initialize":
            self.refuse(message, {"code": -32601, "message": f"{MODERN} has no initialize"})
        elif version and version != self.headers["MCP-Protocol-Version"]:
            self.refuse(message, {"code": -32020, "message": "The header and the body name different versions"})
        else:
            self.forward(self.server.children[MODERN], message)

    def refuse(self, message, error):
        self.reply(self.status_of(error), {"jsonrpc": "2.0", "id": message.get("id"), "error": error})

    def status_of(self, error):
        return STATUS_OF_ERROR.get(error["code"], 200)


class Bridge(ThreadingHTTPServer):
    def __init__(self, command, env, revision):
        super().__init__(("127.0.0.1", 0), ModernHandler if revision == MODERN else LegacyHandler)
        self.command, self.env = command, env
        self.children = {}
        # The suite's first scenario gives each of its two sessions only a few seconds to start.
        self.started_early = [] if revision == MODERN else [Child(command, env) for _ in range(2)]
        if revision == MODERN:
            # A server's first request fixes its era, and the suite's first request is malformed on purpose.
            meta = {VERSION: MODERN, "io.modelcontextprotocol/clientCapabilities": {}}
            discover = {"jsonrpc": "2.0", "id": 0, "method": "server/discover", "params": {"_meta": meta}}
            self.start_child(MODERN).ask(discover).messages.get(timeout=60)

    def start_child(self, session):
        self.children[session] = self.started_early.pop() if self.started_early else Child(self.command, self.env)
        return self.children[session]


@contextlib.contextmanager
def serve(command, env, revision):
    """Yield the URL at which `command` answers in the given protocol revision."""
    with Bridge(command, env, revision) as bridge:
        threading.Thread(target=bridge.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{bridge.server_port}/mcp"
        finally:
            bridge.shutdown()
            for child in [*bridge.children.values(), *bridge.started_early]:
                child.close()
