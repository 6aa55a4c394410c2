"""The package installs with only its required dependencies, and its demo runs outside the checkout."""

import os
import re
import subprocess
import sys

import pytest

from tests.real import programs

pytestmark = pytest.mark.timeout(900)


def run(command, folder):
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout


def check_demo(output):
    assert re.search(r"resp_[0-9a-f]{12}", output)
    assert "payment" in output.lower()


@pytest.fixture
def pipx(home, monkeypatch):
    for name in ("PYTHONPATH", *(name for name in os.environ if name.startswith("PIPX_"))):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PIPX_HOME", str(home / "pipx"))
    monkeypatch.setenv("PIPX_BIN_DIR", str(home / "bin"))
    return programs.pipx()


@pytest.fixture
def wheel(pipx, tmp_path):
    run([sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", programs.ROOT], tmp_path)
    (built,) = tmp_path.glob("*.whl")
    return built


def test_install_from_a_wheel(pipx, wheel, home):
    run([pipx, "install", wheel], home)
    check_demo(run([home / "bin" / "mcp-cache", "demo"], home))


def test_install_from_a_git_url(pipx, home):
    """This installs the last commit, not the working tree."""
    programs.git()
    if not (programs.ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    run([pipx, "install", f"git+{programs.ROOT.as_uri()}"], home)
    check_demo(run([home / "bin" / "mcp-cache", "demo"], home))


def test_run_without_installing(pipx, home):
    check_demo(run([pipx, "run", "--spec", programs.ROOT, "mcp-cache-proxy", "demo"], home))
