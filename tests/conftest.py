"""Rules for every test: an empty home folder and, where asked for, no skipping."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent

# Models are large, so they stay in one place while each test's home folder comes and goes.
os.environ.setdefault("HF_HOME", str(ROOT / ".cache" / "huggingface"))

FOLDERS_UNDER_HOME = {
    "HOME": ".",
    "USERPROFILE": ".",
    "APPDATA": "AppData/Roaming",
    "LOCALAPPDATA": "AppData/Local",
    "XDG_CACHE_HOME": ".cache",
    "XDG_CONFIG_HOME": ".config",
    "XDG_DATA_HOME": ".local/share",
    "XDG_STATE_HOME": ".local/state",
}


@pytest.fixture(autouse=True)
def home(request, tmp_path_factory, monkeypatch):
    """Keep the user's own cache, client configs and settings out of reach."""
    folder = tmp_path_factory.mktemp("home")
    for name, relative in FOLDERS_UNDER_HOME.items():
        monkeypatch.setenv(name, str(folder / relative))
    for name in list(os.environ):
        if name.startswith("MCP_CACHE_") or name == "MAX_MCP_OUTPUT_TOKENS":
            monkeypatch.delenv(name)
    monkeypatch.setenv("MCP_CACHE_STRICT", "1")
    # Where the model is at hand, a search without a good hit uses it. Only its own tests want that.
    if request.path.parent.name != "semantic":
        monkeypatch.setenv("HF_HUB_CACHE", str(folder / "no-models"))
    return folder


def pytest_configure(config):
    config.addinivalue_line("markers", "posix: needs a shell, signals or file modes, so it is no test on Windows")
    config.addinivalue_line("markers", "windows: a test only on Windows")


def pytest_collection_modifyitems(config, items):
    """Another platform's tests are left out, not skipped: a skip means that something is not installed."""
    other = "posix" if os.name == "nt" else "windows"
    config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker(other)])
    items[:] = [item for item in items if not item.get_closest_marker(other)]


def pytest_terminal_summary(terminalreporter, config):
    is_whole_suite = config.args_source == config.ArgsSource.TESTPATHS
    if is_whole_suite and os.name != "nt" and not os.environ.get("CI"):
        terminalreporter.line("SKIPPED the run on Windows: it needs Wine. Use .ci/install-wine, then .ci/run-wine.")


def fail_if_skipped(report):
    if os.environ.get("TESTS_FORBID_SKIPS") == "1" and report.skipped and not hasattr(report, "wasxfail"):
        _path, _line, reason = report.longrepr
        report.outcome = "failed"
        report.longrepr = f"TESTS_FORBID_SKIPS=1 allows no skip. {reason}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return fail_if_skipped((yield))
