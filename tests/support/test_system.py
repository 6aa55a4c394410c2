"""What differs by platform, through real processes and files."""

import json
import sys
import threading

import psutil
import pytest

from mcp_cache_proxy.support import system
from mcp_cache_proxy.support.system import batch
from tests.support.wire import MCP_CACHE, Client, cli, proxy

AWKWARD = [
    *["postgres://db/shop?ssl=1&app=x", "a|b", "a^b", "^", "<in>", "(a)", "a,b;c=d", "!OS!", "*"],
    *["50%", "%OS%", "a%20b%20c", "%1", "%%"],
    *["", "a b", 'a"b', 'a"&echo b"c', '{"a": "b c&d"}', "x\\", "x y\\", 'x\\"y', "é漢"],
]
STUBBORN = """
import signal, subprocess, sys, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
if len(sys.argv) == 1:
    subprocess.Popen([sys.executable, __file__, "child"])
else:
    print("{}", flush=True)
time.sleep(200)
"""


@pytest.fixture
def launcher(tmp_path):
    """Like npm's `npx`: a script for sh, and beside it one for cmd.exe. It prints its arguments."""
    (folder := tmp_path / "Program Files (x86) & é").mkdir()
    (folder / "echo.py").write_text("import json, sys; print(json.dumps(sys.argv[1:]))")
    (folder / "npx").write_text(f'#!/bin/sh\nexec "{sys.executable}" "$(dirname "$0")/echo.py" "$@"\n')
    (folder / "npx").chmod(0o755)
    (folder / "npx.cmd").write_text(f'@ECHO off\n"{sys.executable}" "%~dp0echo.py" %*\n')
    return folder / "npx"


def survivors(processes):
    alive = psutil.wait_procs(processes, timeout=10)[1]
    running = [process for process in alive if process.status() != psutil.STATUS_ZOMBIE]
    for process in running:
        process.kill()
    return running


def family(client):
    """The proxy's own interpreter, which on Windows is below its launchers, and all that it started."""
    below = [top := psutil.Process(client.process.pid), *top.children(recursive=True)]
    own = [process for process in below if any("mcp-cache" in word for word in process.cmdline()[:2])][-1]
    return own, own.children(recursive=True)


def test_arguments_reach_a_launchers_program_as_they_are(launcher):
    assert json.loads(cli(launcher, *AWKWARD, stdin=b"").stdout) == AWKWARD


@pytest.mark.windows
@pytest.mark.parametrize(
    ("arg", "cause"), [("hush\necho", b"argument 2 has a line break"), ("hush" * 3000, b"8,191")], ids=["break", "long"]
)
def test_what_cmd_cannot_pass_is_refused(launcher, arg, cause):
    done = cli(launcher, "-y", arg, stdin=b"")
    assert (done.returncode, done.stdout) == (126, b"")
    assert cause in done.stderr and b"hush" not in done.stderr


def test_the_line_for_cmd():
    assert batch.command_line(r"C:\a b\npx.cmd", ["-y", "@a/b", "a&b", '"', "%OS%", "c d\\"]) == (
        r'cmd.exe /d /e:on /v:off /s /c ""C:\a b\npx.cmd" -y @a/b "a&b" """" "%%cd:~,%OS%%cd:~,%" "c d\\""'
    )
    assert batch.is_script("NPX.CMD. ") and not batch.is_script("cmd.exe")


def test_a_server_and_its_child_end_with_a_killed_proxy(tmp_path):
    """Copilot CLI sends SIGTERM to every descendant first."""
    (script := tmp_path / "stubborn.py").write_text(STUBBORN)
    with Client([MCP_CACHE, sys.executable, script]) as client:
        client.read()
        own, descendants = family(client)
        assert len(descendants) >= 2
        for process in descendants if sys.platform != "win32" else []:
            process.terminate()
        own.kill()
        assert not survivors(descendants)


def test_a_busy_worker_ends_with_a_killed_parent():
    code = (
        "from mcp_cache_proxy.support.worker import Workers; from tests.support.work import spin; import os;"
        "Workers().run(spin, seconds=200, progress=lambda pid: print(os.getpid(), int(pid), flush=True))"
    )
    with Client([sys.executable, "-c", code]) as client:
        parent, worker = (psutil.Process(int(pid)) for pid in client.read().split())
        parent.kill()
        assert not survivors([worker])


def test_moving_waits_for_another_process_to_close_the_file(tmp_path):
    (folder := tmp_path / "entry").mkdir()
    (folder / "a").write_text("old")
    (folder / "b").write_text("new")
    for move, source, target in [(system.replace, folder / "b", folder / "a"), (system.rename, folder, tmp_path / "x")]:
        threading.Timer(0.2, (folder / "a").open().close).start()
        move(source, target)
    assert (tmp_path / "x" / "a").read_text() == "new"


@pytest.mark.windows
def test_a_private_folder_admits_only_its_owner_and_the_system(tmp_path):
    import win32security  # It comes with the MCP SDK.

    system.make_private_dir(folder := tmp_path / "cache")
    access = win32security.GetFileSecurity(
        str(folder), win32security.DACL_SECURITY_INFORMATION
    ).GetSecurityDescriptorDacl()
    admitted = {win32security.ConvertSidToStringSid(access.GetAce(at)[-1]) for at in range(access.GetAceCount())}
    everyone, users, authenticated_users = "S-1-1-0", "S-1-5-32-545", "S-1-5-11"
    assert admitted and not admitted & {everyone, users, authenticated_users}


def test_piped_output_is_utf8_whatever_the_code_page(tmp_path):
    cache, narrow = tmp_path / "缓存 é", {"PYTHONIOENCODING": "cp1252"}
    with proxy("--cache-dir", cache) as client:
        stored, _ = client.store("A line about nothing much.\n" * 8000 + "港務長 7731\n")
    config = cache / "配置.json"
    config.write_text('{"mcpServers": {"港": {"command": "港-server"}}}', encoding="utf-8")
    for args, shown in [
        (["query", "--cache-dir", cache, stored, "7731"], "港務長 7731"),
        (["show", "--cache-dir", cache, stored], stored),
        (["doctor", "--cache-dir", cache], "缓存 é"),
        (["wrap", "--yes", config], "港-server"),
        (["unwrap", "--yes", config], "配置.json"),
        (["demo"], "resp_"),
        (["港-server"], "港-server"),
    ]:
        done = cli(*args, stdin=b"", env=narrow)
        said = (done.stdout + done.stderr).decode()
        assert shown in said and "Traceback" not in said, args
