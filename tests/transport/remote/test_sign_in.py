"""Signing in once for all proxies, refreshing, and keeping the tokens private."""

import base64
import contextlib
import json
import os
import shlex
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import psutil
import pytest

from mcp_cache_proxy.clients.remote import prove_connection
from mcp_cache_proxy.support.errors import UserError
from tests.support.wire import MCP_CACHE, Client, cli, text_of
from tests.transport.remote.authority import ProtectedServer
from tests.transport.remote.server import HELLO, connect, eventually, failure

WORTH_KEEPING = " was here." * 100


@pytest.fixture
def server():
    with ProtectedServer() as server:
        yield server


@pytest.fixture(autouse=True)
def tabs(no_network_proxy, tmp_path, monkeypatch):
    """Counts how often the browser was opened."""
    (log := tmp_path / "tabs").touch()
    monkeypatch.setenv("BROWSER", shlex.join([sys.executable, str(Path(__file__).with_name("browser.py")), "%s"]))
    monkeypatch.setenv("BROWSER_LOG", str(log))
    return lambda: len(log.read_text().splitlines())


def login(server, *options, env=None):
    done = cli("login", server.url, *options, env=env)
    assert done.returncode == 0, done.stderr


def files_with_secrets(home):
    return [path for path in home.rglob("*") if path.is_file() and b"s3cret" in path.read_bytes()]


def test_one_login_serves_every_proxy_privately_until_logout(server, home, tabs):
    login(server)
    cli("clear").check_returncode()
    command = [sys.executable, "-X", "importtime", MCP_CACHE, "--debug", "--no-browser", server.url]
    with Client(command).start() as client:
        assert text_of(client.call("echo")) == "ann"
        assert "mcp.client" not in client.stderr

        (file,) = files_with_secrets(home)
        assert file.is_relative_to(home / ".mcp-cache" / "sign-ins")
        assert (file.stat().st_mode & 0o777, file.parent.stat().st_mode & 0o777) == (0o600, 0o700)
        doctor = cli("doctor", "--debug", server.url)
        assert b"Sign-in: signed in" in doctor.stdout
        assert b"s3cret" not in doctor.stdout + doctor.stderr + client.stderr.encode()

        assert cli("logout", server.url).stdout.startswith(b"Signed out")
        assert "s3cret-refresh-1" in server.revoked
        assert not files_with_secrets(home)
        assert f"mcp-cache login {server.url}" in failure(client)
    assert b"not signed in" in cli("logout", server.url).stdout
    assert tabs() == 1


def test_proxies_that_start_together_open_one_tab(server, tabs):
    with connect(server.url) as first, connect(server.url) as second:
        for client in (first, second):
            client.send("initialize", HELLO)
        assert all("result" in json.loads(client.read()) for client in (first, second))
    assert tabs() == 1


def test_two_proxies_refresh_once_and_then_share_the_token(server, tabs):
    login(server)
    with connect(server.url).start() as first, connect(server.url).start() as second:
        server.may_refresh.clear()
        server.access.clear()
        for client in (first, second, first, second):
            client.send("tools/call", {"name": "echo"})
        eventually(lambda: len(server.grants) > 1)
        time.sleep(2)  # For the slower proxy to reach the same point.
        server.may_refresh.set()
        assert {text_of(json.loads(client.read())["result"]) for client in (first, second, first, second)} == {"ann"}
    assert [grant.get("refresh_token") for grant in server.grants] == [None, "s3cret-refresh-1"]
    assert tabs() == 1


def test_an_expired_token_is_not_sent_and_its_refresh_outlives_a_killed_proxy(server, home):
    server.lifetime_seconds = 1
    login(server)
    time.sleep(1)
    server.lifetime_seconds = 3600
    server.may_refresh.clear()
    with connect(server.url) as client:
        client.send("initialize", HELLO)
        eventually(lambda: len(server.grants) == 2)
        children = psutil.Process(client.process.pid).children()
        assert "s3cret" not in str([(child.cmdline(), child.environ()) for child in children])
        client.process.kill()
    server.may_refresh.set()
    with connect(server.url, "--no-browser").start() as client:
        assert text_of(client.call("echo")) == "ann"
    assert len(server.grants) == 2
    assert {visit.headers["Authorization"] for visit in server.seen("initialize")} == {"Bearer s3cret-access-2"}


def test_a_revoked_sign_in_opens_the_browser_again(server, tabs):
    with connect(server.url).start() as client:
        server.access.clear()
        server.refresh.clear()
        assert text_of(client.call("echo")) == "ann"
    assert tabs() == 2


def test_if_nobody_answers_the_error_names_a_command_that_works(server, tabs, tmp_path):
    options = ["--timeout", "3s", "--cache-dir", tmp_path / "my cache"]
    with connect(server.url, *options, env={"BROWSER_IDLE": "1"}) as client:
        assert "No sign-in was finished in time" in failure(client, "initialize", HELLO)
        eventually(tabs)
        command = shlex.split(failure(client, "initialize", HELLO).partition("run: ")[2])
        assert tabs() == 1
        cli(*command[1:]).check_returncode()
        assert text_of(client.start().call("echo")) == "ann"
        children = psutil.Process(client.process.pid).children()

    def running(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE
        return False

    eventually(lambda: not any(map(running, children)))


def test_a_declined_sign_in_is_named_and_not_asked_again(server, tabs):
    server.user = None
    with connect(server.url) as client:
        assert "access_denied" in failure(client, "initialize", HELLO)
        assert "mcp-cache login" in failure(client, "initialize", HELLO)
    assert tabs() == 1


def test_two_accounts_never_share_reused_answers_but_a_refresh_keeps_them(server):
    login(server)
    with connect(server.url, "--reuse", "echo=1h").start() as client:
        assert "ann" in text_of(client.call("echo", text=WORTH_KEEPING))
        server.access.clear()
        client.request("ping")
        assert "ann" in text_of(client.call("echo", text=WORTH_KEEPING))
        assert len(server.seen("tools/call")) == 1
        server.user = "bob"
        login(server)
        assert "bob" in text_of(client.call("echo", text=WORTH_KEEPING))


def test_two_keys_never_share_reused_answers(server):
    server.access = {"a": "ann", "b": "bob"}
    for key in "aba":
        env = {"MCP_CACHE_HEADER": f"Authorization: Bearer {key}"}
        with connect(server.url, "--reuse", "echo=1h", "--reuse-across-runs", env=env).start() as client:
            assert server.access[key] in text_of(client.call("echo", text=WORTH_KEEPING))
    assert len(server.seen("tools/call")) == 2


def test_a_registered_client_signs_in_without_a_browser_and_its_secret_is_not_kept(server, home, tabs):
    server.registers = False
    assert b"--client-id and --callback-port" in cli("login", server.url).stderr
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = ["--client-id", "ours", "--scope", "read write", "--callback-port", str(port)]
    env = {"MCP_CACHE_CLIENT_SECRET": "client-password"}
    command = [MCP_CACHE, "login", server.url, "--no-browser", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | env) as process:
        urllib.request.urlopen(next(line for line in process.stdout if line.startswith("http"))).close()
        assert "Signed in" in process.stdout.read()
    (asked,) = server.authorizations
    assert (asked["client_id"], asked["scope"], asked["redirect_uri"]) == (
        "ours",
        "read write",
        f"http://localhost:{port}/callback",
    )
    assert b"client-password" not in files_with_secrets(home)[0].read_bytes()
    server.access.clear()
    with connect(server.url, *options, env=env).start():
        assert server.grants[-1]["authorization"] == "Basic " + base64.b64encode(b"ours:client-password").decode()
    assert tabs() == 0


def test_each_client_id_has_its_own_sign_in_and_logout_ends_all(server, home):
    for user in ("ann", "bob"):
        server.user = user
        login(server, "--client-id", f"for-{server.user}")
    for options, users in (
        (["--client-id", "for-ann"], {"ann"}),
        (["--client-id", "for-bob"], {"bob"}),
        ([], {"ann", "bob"}),
    ):
        with connect(server.url, "--no-browser", *options).start() as client:
            assert text_of(client.call("echo")) in users
    cli("logout", server.url).check_returncode()
    assert {"s3cret-refresh-1", "s3cret-refresh-2"} <= set(server.revoked)
    assert not files_with_secrets(home)


def test_doctor_opens_no_browser_and_wrap_signs_in(server, home, tabs):
    done = cli("doctor", server.url)
    assert (done.returncode, tabs()) == (1, 0)
    assert f"mcp-cache login {server.url}" in done.stdout.decode()

    cache_dir, server.user = home / ".mcp-cache", None
    with pytest.raises(UserError, match="access_denied"):
        prove_connection(server.url, {}, cache_dir)
    with pytest.raises(UserError, match="HTTP 401"):
        prove_connection(server.url, {"MCP_CACHE_HEADER": "Authorization: Bearer wrong"}, cache_dir)
    server.user = "ann"
    prove_connection(server.url, {}, cache_dir)
    assert b"hosted speaks revision 2025-06-18" in cli("doctor", server.url).stdout
