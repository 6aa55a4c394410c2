"""A minimal MCP client, with which `doctor` and `wrap --remote` talk to a server through the real proxy."""

import contextlib
import itertools
import os
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence

from mcp_cache_proxy import __version__
from mcp_cache_proxy.protocol import messages
from mcp_cache_proxy.support import jsontext
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.jsontext import Json
from mcp_cache_proxy.transport.remote import TROUBLE_KEY, Trouble

LEGACY, MODERN = "2025-11-25", "2026-07-28"
OWN_COMMAND = (sys.executable, "-P", "-m", "mcp_cache_proxy")

_ANSWER_SECONDS = 60
_MAX_TOOL_PAGES = 1000
_EXIT_SECONDS = 0.3
"""An error may be the proxy's word that the server died, and then it exits within this time."""


class Refused(UserError):
    """The server answered with an error."""


class Unreachable(UserError):
    """The proxy got no answer from a URL, and says why."""

    def __init__(self, text: str, trouble: Trouble) -> None:
        super().__init__(text.removeprefix("mcp-cache: "))
        self.trouble = trouble


class Probe:
    def __init__(self, process: subprocess.Popen[bytes], name: str) -> None:
        self._process = process
        self._info = {"name": name, "version": __version__}
        self._meta: Json = {}
        self._ids = itertools.count(1)
        self.stray_lines = 0
        """Lines on the server's output that are no messages."""

    def greet(self) -> tuple[str, str]:
        """The server's name and the revision that it speaks."""
        try:
            hello = self.request("initialize", protocolVersion=LEGACY, capabilities={}, clientInfo=self._info)
        except (Refused, Unreachable) as error:
            if isinstance(error, Unreachable) and error.trouble != Trouble.REFUSAL:
                raise
            own = {"protocolVersion": MODERN, "clientCapabilities": {}, "clientInfo": self._info}
            self._meta = {"_meta": {messages.SPEC_META + key: value for key, value in own.items()}}
            hello = self.request("server/discover")
        else:
            self._send({"method": "notifications/initialized"})
        info = hello.get("serverInfo") or messages.dig(hello, "_meta", messages.SPEC_META + "serverInfo")
        return str(messages.dig(info, "name") or "The server"), str(hello.get("protocolVersion", MODERN))

    def tools(self) -> list[Json]:
        tools, page = [], self.request("tools/list")
        for _ in range(_MAX_TOOL_PAGES):
            tools += page.get("tools", [])
            if page.get("nextCursor") is None:
                break
            page = self.request("tools/list", cursor=page["nextCursor"])
        return tools

    def request(self, method: str, /, **params: object) -> Json:
        request_id = next(self._ids)
        self._send({"id": request_id, "method": method, "params": params | self._meta})
        timer = threading.Timer(_ANSWER_SECONDS, self._process.terminate)
        timer.start()
        try:
            for line in self._process.stdout or ():
                if not (message := messages.parse(line)):
                    self.stray_lines += 0 if line.isspace() else 1
                elif message.id == request_id and not message.method:
                    if message.result:
                        return jsontext.loads(message.result, dict)
                    text = str(messages.dig(message.error, "message"))
                    if (trouble := messages.dig(message.error, "data", TROUBLE_KEY)) in Trouble:
                        raise Unreachable(text, Trouble(trouble))
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        self._process.wait(_EXIT_SECONDS)
                        break
                    raise Refused(f"The server refused {method}: {text}")
            if timer.finished.is_set():
                raise UserError(f"The server did not answer {method} within {_ANSWER_SECONDS} seconds.")
            raise UserError(f"The server exited with status {self._process.wait()} before it answered {method}.")
        finally:
            timer.cancel()

    def _send(self, message: Json) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError):
            self._process.stdin.write(messages.encode(message))
            self._process.stdin.flush()


@contextlib.contextmanager
def through_proxy(arguments: Sequence[str], client: str, variables: Mapping[str, str] | None = None) -> Iterator[Probe]:
    """`arguments` are the proxy's options and the server's command or URL. The server's stderr is the caller's."""
    environment = {**os.environ, **(variables or {})}
    process = subprocess.Popen(
        [*OWN_COMMAND, *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
    )
    try:
        yield Probe(process, client)
    finally:
        with contextlib.suppress(OSError):
            process.communicate()
