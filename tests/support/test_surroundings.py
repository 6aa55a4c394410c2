"""What a client sets up for the server reaches the server, and does us no harm."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import mcp_cache_proxy
from tests.support.wire import MCP_CACHE, SERVER, Client, text_of

TEXT = "A line about nothing much.\n" * 8000 + "plover 7731\n"
IMMUNE_SERVER = [sys.executable, "-E", *SERVER[1:]]
IMPORT = "from mcp_cache_proxy.support import surroundings as s"
AS_MODULE = [sys.executable, "-m", "mcp_cache_proxy"]


def assert_works(client):
    """Summaries are made in the proxy, and a regular expression runs in a worker."""
    stored, _ = client.store(TEXT)
    assert "plover 7731" in client.search(stored, r"/plover \d+/")


def shadow(folder, *modules):
    for module in modules:
        (folder / f"{module}.py").write_text("raise SystemExit('this module is for the server')\n")


def received(given, *proxy):
    """The environment of a server that is not written in Python, which would change its own."""
    done = subprocess.run([*proxy, shutil.which("env"), "-0"], env=given, input=b"", capture_output=True, check=True)
    return dict(pair.split("=", 1) for pair in done.stdout.decode().split("\0") if pair)


@pytest.fixture
def copy(tmp_path):
    """A folder that holds a copy of the package."""
    shutil.copytree(Path(mcp_cache_proxy.__file__).parent, tmp_path / "site" / "mcp_cache_proxy")
    return tmp_path / "site"


def test_modules_on_the_python_path_are_the_servers(tmp_path):
    shadow(tmp_path, "click", "msgspec", "json", "pickle", "subprocess", "signal", "typing", "threading", "redis")
    with Client([MCP_CACHE, *IMMUNE_SERVER], {"PYTHONPATH": f"{tmp_path}{os.pathsep}."}, tmp_path) as client:
        assert_works(client.start())


def test_modules_in_the_working_folder_are_the_servers(tmp_path):
    shadow(tmp_path, "click", "json", "pickle", "subprocess")
    with Client([*AS_MODULE, *SERVER], cwd=tmp_path) as client:
        assert_works(client.start())


def test_we_may_be_installed_on_the_python_path_ourselves(copy, tmp_path):
    shadow(copy, "json", "pickle")
    with Client([*AS_MODULE, *IMMUNE_SERVER], {"PYTHONPATH": str(copy)}, tmp_path) as client:
        assert_works(client.start())


@pytest.mark.parametrize("flags", [["-I"], ["-E", "-P"]], ids=" ".join)
def test_python_home_is_the_servers(flags, tmp_path):
    check = (
        "import os, runpy, sys; assert os.environ['PYTHONHOME']; runpy.run_path(sys.argv.pop(), run_name='__main__')"
    )
    command = [sys.executable, *flags, *AS_MODULE[1:], sys.executable, "-E", "-c", check, SERVER[1]]
    with Client(command, {"PYTHONHOME": str(tmp_path / "other-python")}) as client:
        assert_works(client.start())


@pytest.mark.posix
@pytest.mark.parametrize(
    "more", [{}, {"LANG": "C"}, {"LC_CTYPE": "C"}, {"LC_CTYPE": "C.UTF-8"}, {"LANG": "xx_YY.UTF-8", "PYTHONPATH": "/é"}]
)
def test_the_servers_environment_is_the_clients(more, home):
    given = {"HOME": str(home), **more}
    assert received(given, MCP_CACHE) == received(given, sys.executable, "-I", *AS_MODULE[1:]) == given


@pytest.mark.posix
@pytest.mark.parametrize("given", [{}, {"LC_CTYPE": "C.UTF-8"}])
def test_the_locale_is_restored_without_proc(given):
    code = f"{IMPORT}; s._FIRST_ENVIRONMENT = ''; print(s.server_environment())"
    assert subprocess.check_output([sys.executable, "-c", code], env=given, text=True).strip() == str(given)


def test_our_secrets_are_withheld():
    secrets = {
        "MCP_CACHE_HEADER": "Authorization: hush",
        "MCP_CACHE_HEADER_TEMPLATE": "Authorization: hush",
        "MCP_CACHE_CLIENT_SECRET": "hush",
        "MCP_CACHE_STORE": "redis://:hush@127.0.0.1",
    }
    code = f"import json; {IMPORT}; print(json.dumps(s.server_environment()))"
    shown = subprocess.check_output([sys.executable, "-c", code], env=os.environ | secrets | {"API_KEY": "theirs"})
    assert b"hush" not in shown
    assert json.loads(shown)["API_KEY"] == "theirs"


@pytest.mark.posix
def test_the_working_folder_may_be_removed(tmp_path):
    (folder := tmp_path / "checkout").mkdir()
    with Client([MCP_CACHE, *SERVER], cwd=folder) as client:
        client.start()
        folder.rmdir()
        assert_works(client)


@pytest.mark.posix
def test_a_query_after_an_upgrade_says_to_restart(copy, tmp_path, monkeypatch):
    monkeypatch.delenv("MCP_CACHE_STRICT")
    with Client([*AS_MODULE, *SERVER], {"PYTHONPATH": str(copy)}, tmp_path) as client:
        stored, _ = client.start().store(TEXT)
        shutil.rmtree(copy / "mcp_cache_proxy")
        (copy / "mcp_cache_proxy").mkdir()
        (copy / "mcp_cache_proxy" / "__init__.py").write_text("raise ImportError('another release')")
        assert "Restart this server" in client.search(stored, r"/plover \d+/")
        assert text_of(client.call("read", text="still here")) == "still here"
