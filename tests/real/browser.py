"""Playwright's server with the system's Chromium, and a loopback page for it to open."""

import contextlib
import functools
import json
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from tests.real import programs


def playwright_command(folder):
    # No name but loopback resolves, so the browser's own background requests go nowhere.
    launch = {
        "executablePath": programs.chromium(),
        "chromiumSandbox": False,
        "args": ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    }
    config = folder / "playwright.json"
    config.write_text(json.dumps({"browser": {"browserName": "chromium", "launchOptions": launch}}))
    return [*programs.npx("playwright-mcp"), "--headless", "--isolated", "--timeout-action=60000", "--config", config]


@contextlib.contextmanager
def serve_page(html, folder):
    (folder / "shop.html").write_text(html)
    handler = functools.partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/shop.html"
        finally:
            server.shutdown()
