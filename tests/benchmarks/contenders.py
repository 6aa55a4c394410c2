"""The proxies that are compared, each with its defaults, before the scripted server."""

import contextlib
import functools
import json
import re
import subprocess
import sys
import tempfile
import threading
import time
import venv
from pathlib import Path

import psutil

from tests.support.fixtures import ROOT
from tests.support.wire import SERVER, Client, text_of

OURS, JMUNCH, GOVERNOR, DIRECT = "mcp-cache", "jmunch-mcp", "governor", "no proxy"

CLIENT_CHARS = 50_000
"""The longest result that Claude Code shows whole."""

TOOL = {"name": "read", "inputSchema": {"type": "object", "properties": {"file": {"type": "string"}}}}
"""It has `properties`, and so gets `find`."""

_SERVER = [*SERVER, json.dumps([TOOL])]
_PEERS = ("jmunch-mcp==0.2.3", "tool-result-size-governor==1.0.0")
_PROGRAMS = ROOT / ".cache" / "benchmarks" / "bin"


@functools.cache
def install():
    """All three as a user would have them: installed side by side, with compiled bytecode."""
    if not _PROGRAMS.exists():
        venv.create(_PROGRAMS.parent, with_pip=True)
    subprocess.run([_PROGRAMS / "pip", "install", "-qq", *_PEERS, ROOT], check=True, stdout=sys.stderr)


def run(home, program, *args):
    """Milliseconds from an installed program's start to its end, and what it printed."""
    install()
    started = time.perf_counter()
    printed = subprocess.check_output([_PROGRAMS / program, *args], env={"HOME": home}, cwd=home)
    return 1000 * (time.perf_counter() - started), printed.decode()


class Contender(Client):
    def __init__(self, name, home):
        self.name, self.home = name, home
        config = home / "jmunch.json"
        config.write_text(json.dumps({"upstream": {"command": _SERVER[0], "args": _SERVER[1:]}}))
        command = {
            DIRECT: _SERVER,
            OURS: [_PROGRAMS / "mcp-cache", *_SERVER],
            JMUNCH: [_PROGRAMS / "jmunch-mcp", "--config", config],
            GOVERNOR: [_PROGRAMS / "tool-result-governor-proxy", *_SERVER],
        }[name]
        self.started_at = time.perf_counter()
        super().__init__(command, {"HOME": str(home), "HF_HUB_CACHE": str(home)})

    def read(self, timeout=60):
        """A peer that has not answered in 12 seconds has failed."""
        return super().read(timeout if self.name == OURS else 12)

    def timed(self, tool, /, **arguments):
        """Milliseconds until the reply's last byte, and its text."""
        started = time.perf_counter()
        result = self.call(tool, **arguments)
        return 1000 * (self.received_at - started), text_of(result)

    def fetch(self, text, **arguments):
        """Have the server return this text. The call before it stands for the model's turn, and takes 0.2 s."""
        result = json.dumps({"content": [{"type": "text", "text": text}]}, ensure_ascii=False)
        (self.home / "line").write_text(f'{{"jsonrpc":"2.0","id":@ID@,"result":{result}}}\n')
        self.call("read", text="", sleep=0.2)
        return self.timed("read", line_file=str(self.home / "line"), **arguments)

    def ask(self, summary, query, **options):
        """None where the proxy offers no search of this result."""
        if found := re.search(r"resp_[0-9a-f]{12}", summary[:200]):
            return self.timed("query_response", response_id=found[0], query=query, **options)
        if self.name == JMUNCH and (found := re.search(r"\bh_[\w-]+", summary[:5000])):
            return self.timed("jmunch_search", handle=found[0], query=query)
        return None

    def command(self, *args):
        """One of our commands, on the same cache."""
        return run(self.home, "mcp-cache", *args)

    def megabytes(self):
        """Resident memory of the proxy's processes together, without the server."""
        root, total = psutil.Process(self.process.pid), 0
        for process in [root, *root.children(recursive=True)]:
            with contextlib.suppress(psutil.Error):
                if process.cmdline()[1:2] != SERVER[1:]:
                    total += process.memory_info().rss
        return total / 1e6

    @contextlib.contextmanager
    def watched(self):
        """Gives a list that fills with readings of memory."""
        readings, done = [], threading.Event()

        def watch():
            while not done.wait(0.03):
                readings.append(self.megabytes())

        threading.Thread(target=watch).start()
        try:
            yield readings
            readings.append(self.megabytes())
        finally:
            done.set()


@contextlib.contextmanager
def running(name):
    install()
    with tempfile.TemporaryDirectory() as home, Contender(name, Path(home)) as contender:
        yield contender.start()
