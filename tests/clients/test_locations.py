"""Finding the user's configs, and reporting on them."""

import json
from pathlib import Path

import pytest

from mcp_cache_proxy.clients.configs.locations import user_locations
from mcp_cache_proxy.clients.configs.program import count_proxy_words, is_temporary
from mcp_cache_proxy.clients.configs.survey import ServerStatus, survey_configs


@pytest.mark.parametrize(
    ("platform", "client", "path"),
    [
        ("linux", "Claude Desktop", ".config/Claude/claude_desktop_config.json"),
        ("darwin", "Claude Desktop", "Library/Application Support/Claude/claude_desktop_config.json"),
        ("darwin", "Zed", ".config/zed/settings.json"),
        ("win32", "VS Code", "AppData/Roaming/Code/User/mcp.json"),
        ("win32", "goose", "AppData/Roaming/Block/goose/config/config.yaml"),
    ],
)
def test_each_system_has_its_own_places(home, platform, client, path):
    assert next(place.path for place in user_locations(platform) if place.client == client) == home / path


def test_vs_codes_profiles_and_insiders_are_found(home):
    folders = [home / ".config/Code/User/profiles/-4f1a", home / ".config/Code - Insiders/User"]
    for folder in folders:
        folder.mkdir(parents=True)
    assert {folder / "mcp.json" for folder in folders} < {place.path for place in user_locations("linux")}


@pytest.mark.parametrize(
    ("command", "count"),
    [
        ("/opt/bin/mcp-cache server", 1),
        ("uvx -q --python 3.14 --from git+URL mcp-cache server", 7),
        ("uv --directory here run --no-sync mcp-cache server", 6),
        ("uv tool run mcp-cache-proxy@0.1 server", 4),
        ("uv run python -m mcp_cache_proxy server", 5),
        ("pipx run --spec . mcp-cache-proxy server", 5),
        ("py -3.14 -E -m mcp_cache_proxy server", 5),
        ("uv --directory mcp-cache run server.py", 0),
        ("uv run --project mcp-cache server.py", 0),
        ("uv run server.py mcp-cache more", 0),
        ("uvx mcp-server-git --repository mcp-cache more", 0),
        ("python server.py -m mcp_cache_proxy more", 0),
        ("python -m files mcp-cache more", 0),
    ],
)
def test_only_the_program_that_runs_makes_an_entry_wrapped(command, count):
    assert count_proxy_words(command.split()) == count


def test_claude_desktop_from_the_windows_store_is_found(home):
    folder = home / "AppData/Local/Packages/Claude_abc123/LocalCache/Roaming/Claude"
    folder.mkdir(parents=True)
    assert folder / "claude_desktop_config.json" in [place.path for place in user_locations("win32")]


def test_the_manual_names_every_config(home):
    manual = (Path(__file__).parents[2] / "docs/clients.md").read_text(encoding="utf-8")
    for place in user_locations("linux"):
        assert f"| {place.client} |" in manual
        assert place.path.name in manual


def test_a_copy_that_uvx_unpacked_is_temporary():
    assert is_temporary("/home/zoe/.cache/uv/archive-v0/Ab1/bin/mcp-cache")
    assert not is_temporary("/home/zoe/.local/share/pipx/venvs/mcp-cache-proxy/bin/mcp-cache")


def test_the_survey_gives_each_servers_state_or_the_files_error(home):
    gone = str(home / "gone/mcp-cache")
    servers = {
        "plain": {"command": "server"},
        "wrapped": {"command": "mcp-cache", "args": ["server"]},
        "stale": {"command": gone, "args": ["server"]},
        "far": {"url": "https://far.example/mcp"},
    }
    (home / ".claude.json").write_text(json.dumps({"mcpServers": servers}))
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text("a = 1\nb =\n")

    claude, codex = survey_configs()

    assert (claude.client, claude.path, claude.error) == ("Claude Code", home / ".claude.json", None)
    assert claude.servers == (
        ServerStatus("plain", "unwrapped"),
        ServerStatus("wrapped", "wrapped"),
        ServerStatus("stale", "wrapped", gone),
        ServerStatus("far", "remote"),
    )
    assert codex.error.startswith("line 2 is not valid TOML")
