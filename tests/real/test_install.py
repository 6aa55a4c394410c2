"""The package installs with only its required dependencies, as the README says, and runs outside the checkout."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.environment import VERSION
from tests.real import programs
from tests.real.browser import playwright_command, serve_page
from tests.real.material import VOUCHER, shop_page
from tests.real.session import connect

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


def readme_command(start):
    """Its words, without the `.` that stands for the checkout."""
    line = re.search(rf"(?m)^{start} [^#\n]*", (programs.ROOT / "README.md").read_text(encoding="utf-8"))[0]
    return line.split()[1:-1]


@pytest.fixture(autouse=True)
def python_on_path(tmp_path, monkeypatch):
    """An empty home folder has no pyenv, so the right Python is put where a system's package would put it."""
    (folder := tmp_path / "bin").mkdir()
    (folder / f"python{VERSION}").symlink_to(os.path.realpath(sys.executable))
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")


def test_installed_from_a_git_url_it_wraps_playwright(pipx, home, tmp_path):
    """This installs the last commit, not the working tree."""
    programs.git()
    if not (programs.ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    run([pipx, *readme_command("pipx install"), f"git+{programs.ROOT.as_uri()}"], home)
    check_demo(run([home / "bin" / "mcp-cache", "demo"], home))

    command = [home / "bin" / "mcp-cache", *playwright_command(tmp_path)]
    with serve_page(shop_page(1300), tmp_path) as url, connect(command, cwd=tmp_path) as session:
        session.call("browser_navigate", url=url)
        assert VOUCHER in session.search(session.call("browser_snapshot"), "redeem voucher")


def test_install_with_uv(home, monkeypatch):
    for name, value in {"TOOL_DIR": home / "uv", "TOOL_BIN_DIR": home / "bin", "PYTHON_DOWNLOADS": "never"}.items():
        monkeypatch.setenv(f"UV_{name}", str(value))
    monkeypatch.setenv("UV_SYSTEM_CERTS", "1")
    run([programs.uv(), *readme_command("uv tool install"), programs.ROOT], home)
    check_demo(run([home / "bin" / "mcp-cache", "demo"], home))


def test_without_the_right_python_one_line_says_how_to_get_it(tmp_path):
    (tmp_path / "tests").mkdir()
    script = shutil.copy(programs.ROOT / "tests/environment.py", tmp_path / "tests")
    (tmp_path / ".python-version").write_text("3.99\n")
    done = subprocess.run([sys.executable, script, tmp_path / "venv"], env={"PATH": ""}, capture_output=True, text=True)
    assert done.returncode == 1
    assert re.fullmatch(r"mcp-cache needs Python 3.99.*`uv python install 3.99`.*\n", done.stderr)
