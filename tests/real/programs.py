"""Find the outside programs that tests drive, or skip the test with the reason.

`.ci/install` puts them under `.cache/`. Each function is called inside a test or a fixture.
"""

import functools
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
CACHE = ROOT / ".cache"
NODE_MODULES = CACHE / "npm" / "node_modules"
NODE_MAJOR = 26
PROXY = str(Path(sysconfig.get_path("scripts")) / "mcp-cache")


def installed(path, what):
    if not path.exists():
        pytest.skip(f"needs {what}, which `bash .ci/install` provides")
    return str(path)


def on_path(*names):
    for name in names:
        if found := shutil.which(name):
            return found
    pytest.skip(f"needs {names[0]} on PATH")


def chromium():
    return on_path("chromium", "chromium-browser", "google-chrome")


def git():
    """The git server needs a newer one than Debian has."""
    return shutil.which("git", path=CACHE / "git" / "bin") or on_path("git")


def redis_server():
    return on_path("redis-server")


def node():
    program = on_path("node")
    if _major_version(program) < NODE_MAJOR:
        pytest.skip(f"needs Node {NODE_MAJOR} or later on PATH")
    return program


@functools.cache
def _major_version(program):
    return int(subprocess.check_output([program, "--version"], text=True).removeprefix("v").partition(".")[0])


def npm_program(name):
    """The command, as a list, for a program of an npm package, such as `playwright-mcp`."""
    return [node(), installed(NODE_MODULES / ".bin" / name, f"the npm program {name}")]


def npx(name):
    """The same program started as users start it: npx, then a shell, then the program."""
    npm_program(name)
    offline = ["--offline", "--no", "--update-notifier=false"]
    return [on_path("npx"), *offline, "--prefix", str(NODE_MODULES.parent), "--", name]


def python_server(name):
    """The path of `mcp-server-git` or `mcp-server-fetch`."""
    return installed(CACHE / "servers" / "bin" / name, name)


def python_with_mcp1():
    return installed(CACHE / "mcp1" / "bin" / "python", "an environment with mcp 1.x")


def conformance_server_source():
    """The folder to put on PYTHONPATH for the conformance suite's fixture server."""
    return installed(CACHE / "mcp-source" / "examples" / "servers" / "everything-server", "the mcp source distribution")


def pipx():
    return installed(CACHE / "pipx" / "bin" / "pipx", "pipx")


def uv():
    return installed(CACHE / "pipx" / "bin" / "uv", "uv")
