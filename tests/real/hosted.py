"""Servers of the official SDKs, listening on loopback."""

import contextlib
import os
import subprocess
import sys
from pathlib import Path

from tests.real import programs


@contextlib.contextmanager
def hosted(sdk, transport, *arguments):
    """Gives the URL. The transport is `stream`, `json` or `sse`."""
    if sdk == "python":
        command = [sys.executable, Path(__file__).with_name("hosted_server.py")]
    else:
        programs.installed(programs.NODE_MODULES / "@modelcontextprotocol" / "sdk", "the TypeScript SDK")
        command = [programs.node(), Path(__file__).with_name("hosted_server.cjs")]
    env = os.environ | {"NODE_PATH": str(programs.NODE_MODULES)}
    with subprocess.Popen([*command, transport, *arguments], stdout=subprocess.PIPE, text=True, env=env) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.kill()
