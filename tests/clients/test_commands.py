"""`wrap` and `unwrap`, run as a user runs them."""

import codecs
import json
import os
import shutil
import stat
import subprocess
import sysconfig
from pathlib import Path

import pytest

FIXTURES = Path(__file__).parents[2] / "fixtures/configs"
EXECUTABLE = shutil.which("mcp-cache", path=sysconfig.get_path("scripts"))
USER_FILES = {
    ".claude.json": "claude_code.json",
    ".cursor/mcp.json": "claude_desktop.json",
    ".codex/config.toml": "codex.toml",
    ".gemini/settings.json": "vscode.jsonc",
    ".config/opencode/opencode.jsonc": "opencode.jsonc",
    ".cline/data/settings/cline_mcp_settings.json": "cline.json",
    ".continue/config.yaml": "continue.yaml",
}
posix_only = pytest.mark.posix


def run(*args, status=0, answer="", cwd=None, executable=EXECUTABLE):
    done = subprocess.run([executable, *map(str, args)], input=answer, capture_output=True, encoding="utf-8", cwd=cwd)
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else json.dumps({"mcpServers": content}).encode())
    return path


def argv(path, name="one"):
    entry = json.loads(path.read_bytes())["mcpServers"][name]
    return [entry["command"], *entry.get("args", [])]


@pytest.fixture
def config(home):
    return put(home / ".cursor/mcp.json", {"one": {"command": "npx", "args": ["a"]}, "two": {"command": "b"}})


def test_the_users_configs_are_found_wrapped_once_and_given_back(home, tmp_path):
    originals = {home / path: (FIXTURES / name).read_bytes() for path, name in USER_FILES.items()}
    for path, content in originals.items():
        put(path, content)
    project = put(tmp_path / ".mcp.json", {"one": {"command": "a"}})

    first = run("wrap", "--yes", cwd=tmp_path).stdout
    wrapped = {path: path.read_bytes() for path in originals}

    assert "Wrapped 18 servers" in first
    assert all(wrapped[path] != originals[path] for path in originals)
    assert argv(home / ".cursor/mcp.json", "files")[:3] == [EXECUTABLE, "npx", "-y"]
    assert argv(project) == ["a"]
    assert "Skipped as remote: tracker. " in first
    assert "`mcp-cache wrap --remote` could convert 1 of them" in first
    assert 'mcpName = "browser"\ntoolName = ["query_response", "get_chunk"]' in first
    assert "enabled_tools of docs hides" in first
    assert '"mcp__shop_db__query_response"' in first
    assert "mcp__files__" not in first

    assert "Nothing to wrap" in run("wrap", "--yes").stdout
    assert {path: path.read_bytes() for path in originals} == wrapped
    assert sorted(path.read_bytes() for path in (home / ".mcp-cache/backups").iterdir()) == sorted(originals.values())

    shutil.rmtree(home / ".mcp-cache")
    run("unwrap", "--yes")
    assert {path: path.read_bytes() for path in originals} == originals


def test_no_secret_is_shown(tmp_path):
    copies = [shutil.copy(path, tmp_path / f"my-{path.name}") for path in FIXTURES.glob("[!.]*")]
    shown = run("wrap", "--yes", *copies, "--store", "redis://:SECRET@localhost").stdout
    shown += run("unwrap", "--yes", *copies).stdout
    assert "--store redis://***@localhost --tools minimal npx -y @example/docs --api-key=***" in shown
    assert "SECRET" not in shown


def test_a_projects_config_gets_no_path_and_no_password(tmp_path):
    project = put(tmp_path / ".cursor/mcp.json", {"one": {"command": "a"}})
    assert "shared" in run("wrap", "--yes", project, "--store", "redis://:pw@localhost", status=1).stderr
    assert "on their PATH" in run("wrap", "--yes", "mcp.json", cwd=project.parent).stdout
    assert argv(project) == ["mcp-cache", "a"]


def test_proxy_options_are_passed_on_and_can_be_replaced(config, tmp_path):
    run("wrap", "--debug", "--yes", config, "--max-tokens", "9000", "--server", "one")
    assert argv(config) == [EXECUTABLE, "--debug", "--max-tokens", "9000", "npx", "a"]
    assert argv(config, "two") == ["b"]

    run("wrap", "-y", "--ttl=5m", "--cache-dir", "here", cwd=tmp_path)
    assert argv(config) == [EXECUTABLE, "--ttl=5m", "--cache-dir", str(tmp_path / "here"), "npx", "a"]

    run("unwrap", "-y", "--server", "two")
    assert (argv(config)[0], argv(config, "two")) == (EXECUTABLE, ["b"])


@pytest.mark.parametrize(
    ("args", "status", "cause"),
    [
        (["--max-tokens", "many"], 2, "--max-tokens"),
        (["--max-tokens"], 2, "--max-tokens"),
        (["--exempt"], 2, "--exempt"),
        (["--frobnicate"], 2, "--frobnicate"),
        (["--server", "one", "--server", "three"], 1, "No server is called three"),
        (["absent.json"], 1, "absent.json was left alone: cannot read it"),
        (["."], 1, "not a regular file"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(config, args, status, cause):
    assert cause in run("wrap", "--yes", *args, status=status).stderr
    assert argv(config) == ["npx", "a"]


def test_one_server_of_a_config_carries_all_the_tools(config):
    servers = {"off": {"command": "x", "disabled": True}, "one": {"command": "a"}, "two": {"command": "b"}}
    put(config, servers)
    run("wrap", "--yes", "--server", "off", "--server", "one")
    run("wrap", "--yes")
    assert (argv(config), argv(config, "two")) == ([EXECUTABLE, "a"], [EXECUTABLE, "--tools", "minimal", "b"])

    run("wrap", "--yes", "--tools", "all")
    assert argv(config, "two") == [EXECUTABLE, "--tools", "all", "b"]


def test_a_name_too_long_for_cursor_is_named(config):
    put(config, {"n" * 43: {"command": "a"}, "m" * 45: {"command": "b"}})
    shown = run("wrap", "--dry-run").stdout
    assert f"{'n' * 43} is too long for Cursor" in shown
    assert f"{'m' * 45} is too long" not in shown


def test_an_entry_with_its_own_python_home_still_starts(config, tmp_path):
    env = {"PYTHONHOME": str(tmp_path / "another-python")}
    original = put(config, {"one": {"command": "a", "env": env}}).read_bytes()
    run("wrap", "--yes")
    started = subprocess.run([*argv(config)[:-1], "--version"], env=os.environ | env, capture_output=True, text=True)
    assert started.stdout.startswith("mcp-cache ")
    assert "Nothing to wrap" in run("wrap", "--yes").stdout
    run("unwrap", "--yes")
    assert config.read_bytes() == original


def test_an_entry_without_a_command_is_named(config):
    put(config, {"typo": {"comand": "a"}, "blank": {"command": None}, "own": {"type": "builtin"}})
    assert "Skipped for want of a command: typo, blank." in run("wrap").stdout


def test_an_empty_home_folder_gets_a_hint():
    assert "mcp-cache wrap FILE" in run("wrap", status=1).stderr


def test_nothing_is_written_without_consent(home, config):
    assert f"+ {EXECUTABLE} npx a" in run("wrap", "--dry-run", "--yes").stdout
    assert "Wrap 2 servers?" in run("wrap", answer="n\n").stdout
    assert "--yes" in run("wrap", status=1).stderr
    assert argv(config) == ["npx", "a"]
    assert not (home / ".mcp-cache").exists()


def test_a_file_that_changes_while_the_user_reads_the_diff_is_left_alone(config):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([EXECUTABLE, "wrap"], text=True, **pipes) as process:
        assert "Cursor" in process.stdout.readline()
        put(config, {"one": {"command": "newer"}})
        _, errors = process.communicate("y\n")
    assert process.returncode == 1
    assert "changed after it was read" in errors
    assert argv(config) == ["newer"]
    assert list(config.parent.iterdir()) == [config]


def test_unwrap_keeps_later_edits_a_byte_order_mark_and_line_ends(tmp_path):
    original = codecs.BOM_UTF8 + (FIXTURES / "vscode.jsonc").read_bytes().replace(b"\n", b"\r\n")
    path = put(tmp_path / "mcp.json", original)

    def edit(content):
        return content.replace(b'"--headless",', b'"--headless", "--isolated", // new')

    run("wrap", "--yes", path, "--ttl", "5m")
    put(path, edit(path.read_bytes()))
    run("unwrap", "--yes", path)
    assert path.read_bytes() == edit(original)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", b'{ // note\n"a": "SECRET"\n"b": 1}', "line 3 is not valid JSON"),
        ("a.json", b'{\n"a": "SECRET\xe9"}', "line 2 is not UTF-8"),
        ("a.json", b"[" * 100_000, "nested too deeply"),
        ("a.toml", b'a = 1\nb = "SECRET', "line 2 is not valid TOML"),
        ("a.yaml", b"a: 1\nb: SECRET: 2\n", "line 2 is not valid YAML"),
        ("a.yaml", b"a: 1\nb: SECRET\x00\n", "line 2 is not valid YAML"),
    ],
    ids=range(6),
)
def test_a_broken_file_is_left_alone_and_the_others_are_wrapped(config, tmp_path, name, content, cause):
    broken = put(tmp_path / name, content)
    done = run("wrap", "--yes", broken, config, status=1)
    assert cause in done.stderr
    assert len(done.stderr.splitlines()) == 1
    assert "SECRET" not in done.stdout + done.stderr
    assert broken.read_bytes() == content
    assert argv(config)[0] == EXECUTABLE


def test_a_vanished_mcp_cache_is_replaced_and_its_options_kept(home, config):
    put(config, {"one": {"command": str(home / "gone/mcp-cache"), "args": ["--ttl", "5m", "--", "stats"]}})
    run("wrap", "--yes")
    assert argv(config) == [EXECUTABLE, "--ttl", "5m", "--", "stats"]


def test_control_characters_in_a_config_do_not_reach_the_terminal(config):
    put(config, {"a\x1b[2J\nb\ud800": {"command": "x\x07"}})
    shown = run("wrap", "--yes").stdout
    assert "[2J" in shown
    assert not {"\x1b", "\x07"} & set(shown)
    assert "\nb" not in shown


def test_without_a_backup_nothing_is_written(home, config):
    put(home / ".mcp-cache", b"a file in the way")
    assert "cannot save a backup" in run("wrap", "--yes", status=1).stderr
    assert argv(config) == ["npx", "a"]


@posix_only
def test_symlinks_and_permissions_are_kept_and_the_backup_is_private(home, config, tmp_path):
    target = Path(shutil.move(config, tmp_path / "dotfile"))
    target.chmod(0o640)
    config.symlink_to(target)
    (home / ".claude.json").symlink_to(target)
    launcher = tmp_path / "mcp-cache"
    launcher.symlink_to(EXECUTABLE)

    run("wrap", "--yes", executable=launcher)

    assert config.is_symlink()
    assert argv(target) == [str(launcher), "npx", "a"]
    (backup,) = (home / ".mcp-cache/backups").iterdir()
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (target, backup, backup.parent, backup.parent.parent)]
    assert modes == [0o640, 0o600, 0o700, 0o700]


@posix_only
def test_a_hard_link_is_not_broken(config, tmp_path):
    os.link(config, tmp_path / "twin.json")
    assert "hard links" in run("wrap", "--yes", status=1).stderr
    assert config.samefile(tmp_path / "twin.json")


@posix_only
def test_a_terminal_is_offered_the_vocabulary(config):
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"y\nn\n")
    done = subprocess.run([EXECUTABLE, "wrap"], stdin=terminal, capture_output=True, text=True, check=True)
    os.close(keyboard)
    os.close(terminal)
    assert "Download the tokenizer's vocabulary" in done.stdout
    assert argv(config)[0] == EXECUTABLE
