"""Runs a real client headless, before the proxy and against a scripted model, to see what a model would be sent."""

import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

from tests.real import programs
from tests.real_clients.install import installed
from tests.real_clients.launch import CLIENTS

UNSHARE = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--mount-proc", "--kill-child"]
GRACE_SECONDS = 6
"""What the client started has this long to end after it."""


class Lab:
    """One run of one client, in an empty home folder and with no network."""

    def __init__(self, client, folder):
        program = CLIENTS[client]("", ["server"]).command[0]
        if not installed(program):
            pytest.skip(f"needs {program}, which `bash .ci/install` provides")
        programs.node()
        programs.on_path("unshare")
        if subprocess.run([*UNSHARE, "true"], capture_output=True).returncode:
            pytest.skip("needs user namespaces, to run a client without a network")
        self._client, self._folder, self._log = client, folder, folder / "received"
        self._staged = 0

    def staged(self, result):
        """The arguments that make the server return this result."""
        self._staged += 1
        (path := self._folder / f"result-{self._staged}").write_text(json.dumps(result), encoding="utf-8")
        return {"path": str(path)}

    def run(self, steps):
        """`steps` has a name for each. Gives the transcript, and by those names the text that the model got."""
        server = [sys.executable, str(Path(__file__).with_name("server.py")), str(self._log)]
        proxied = ["env", "MCP_CACHE_STRICT=1", programs.PROXY, *server]
        scenario = (self._client, proxied, list(steps.values()), GRACE_SECONDS)
        (self._folder / "scenario").write_bytes(pickle.dumps(scenario))
        command = [*UNSHARE, sys.executable, "-B", "-m", "tests.real_clients.sandbox", self._folder]
        env = {"PATH": os.environ["PATH"]}
        ended = subprocess.run(command, env=env, cwd=programs.ROOT, capture_output=True, errors="replace")
        assert ended.returncode == 0, ended.stderr[-2000:]
        transcript = pickle.loads((self._folder / "transcript").read_bytes())
        assert len(transcript.results) == len(steps), ended.stderr[-2000:]
        return transcript, dict(zip(steps, transcript.results, strict=True))

    def arguments_received(self):
        messages = map(json.loads, self._log.read_bytes().splitlines())
        return [message["params"]["arguments"] for message in messages if message.get("method") == "tools/call"]
