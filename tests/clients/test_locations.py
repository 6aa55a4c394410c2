"""Finding the user's configs, and reporting on them."""

import json
from pathlib import Path

import pytest

from mcp_cache_proxy.clients.configs import ServerStatus, survey_configs
from mcp_cache_proxy.clients.configs.locations import user_locations
from mcp_cache_proxy.clients.configs.program import is_temporary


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
    assert [place.path for place in user_locations(platform) if place.client == client] == [home / path]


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
