"""A web site on loopback."""

import contextlib
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Site(ThreadingHTTPServer):
    def __init__(self, delay_seconds):
        super().__init__(("127.0.0.1", 0), Handler)
        self.delay_seconds = delay_seconds
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"
        self.headers = {"ETag": '"1"'}
        self.redirects = {}
        self.takes_head = True
        self.always_unchanged = False
        self.requests = []
        self.on_request = lambda: None


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        site, own = self.server, dict(self.server.headers)
        conditions = (("If-None-Match", "ETag"), ("If-Modified-Since", "Last-Modified"))
        if self.command == "HEAD" and not site.takes_head:
            status = 405
        elif self.path in site.redirects:
            status, own = 302, {"Location": site.redirects[self.path]}
        elif site.always_unchanged:
            status = 304
        else:
            status = 304 if any(self.headers[asked] == own.get(name, "") for asked, name in conditions) else 200
        site.requests.append((self.command, self.path, status))
        site.on_request()
        time.sleep(site.delay_seconds)
        self.send_response_only(status)
        for name, value in ({"Content-Type": "text/plain", "Date": self.date_time_string()} | own).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET" and status == 200:
            with contextlib.suppress(ConnectionError):
                self.wfile.write(f"A paragraph of {self.path.partition('?')[0]}.\n".encode() * 150)

    do_GET = do_HEAD


@contextlib.contextmanager
def serving(delay_seconds=0):
    with Site(delay_seconds) as site:
        threading.Thread(target=site.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield site
        finally:
            site.shutdown()
