"""Plays a scenario: `python -m tests.real_clients.sandbox FOLDER`, as the first process of new namespaces.

The client can reach only the mock model, and every process ends with this one.
"""

import contextlib
import fcntl
import os
import pickle
import socket
import struct
import subprocess
import sys
import threading
import time
from pathlib import Path

from tests.real_clients.install import installed
from tests.real_clients.launch import CLIENTS
from tests.real_clients.model import Model

_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1


def _others() -> list[str]:
    lines = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            if path.parent.name != "1" and (line := path.read_bytes()):
                lines.append(line.replace(b"\0", b" ").decode(errors="replace").strip())
    return lines


def play(folder: Path) -> None:
    client, server, steps, grace_seconds = pickle.loads((folder / "scenario").read_bytes())
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
    model = Model(steps)
    threading.Thread(target=model.serve_forever, daemon=True).start()

    launch, home = CLIENTS[client](model.url, server), folder / "home"
    for name in ("project", "tmp"):
        (home / name).mkdir(parents=True)
    for name, text in launch.files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
    env = {"HOME": str(home), "TMPDIR": str(home / "tmp"), "PATH": os.environ["PATH"], "LANG": "C.UTF-8"}
    command = [str(installed(launch.command[0])), *launch.command[1:]]
    subprocess.run(command, env=env | launch.env, cwd=home / "project", stdin=subprocess.DEVNULL, timeout=120)

    deadline = time.monotonic() + grace_seconds
    while _others() and time.monotonic() < deadline:
        time.sleep(0.1)
    model.transcript.survivors = _others()
    (folder / "transcript").write_bytes(pickle.dumps(model.transcript))


if __name__ == "__main__":
    play(Path(sys.argv[1]))
