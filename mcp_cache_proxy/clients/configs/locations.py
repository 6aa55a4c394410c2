"""Where each client keeps its servers."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

CLAUDE_CODE, CURSOR, GEMINI = "Claude Code", "Cursor", "Gemini CLI"

_PROJECT_FILES = {
    ".mcp.json": CLAUDE_CODE,
    ".cursor/mcp.json": CURSOR,
    ".vscode/mcp.json": "VS Code",
    ".vscode/settings.json": "VS Code",
    ".codex/config.toml": "Codex",
    ".gemini/settings.json": GEMINI,
    "opencode.json": "opencode",
    "opencode.jsonc": "opencode",
    ".roo/mcp.json": "Roo Code",
    ".continue/mcpServers/*": "Continue",
    ".zed/settings.json": "Zed",
}


@dataclass(frozen=True)
class Location:
    path: Path
    client: str | None
    shared: bool = False
    """A project's file, which a team shares: no path of this machine belongs in it."""


def user_locations(platform: str = sys.platform) -> list[Location]:
    """Every place where a client may keep this user's own config, whether or not the file exists."""
    home = Path.home()
    dot_config = home / ".config"
    goose, zed = dot_config / "goose", dot_config / "zed"
    store_apps: list[Path] = []
    if platform == "win32":
        apps = Path(os.environ.get("APPDATA") or home / "AppData/Roaming")
        goose, zed = apps / "Block/goose/config", apps / "Zed"
        local = Path(os.environ.get("LOCALAPPDATA") or home / "AppData/Local")
        store_apps = sorted(local.glob("Packages/Claude_*/LocalCache/Roaming"))
    else:
        apps = home / "Library/Application Support" if platform == "darwin" else dot_config
    editors = [apps / "Code/User", apps / "Code - Insiders/User"]
    profiles = [folder for editor in editors for folder in (editor, *sorted(editor.glob("profiles/*/")))]
    extensions = [editor / "globalStorage" for editor in editors]
    paths = {
        CLAUDE_CODE: [home / ".claude.json"],
        "Claude Desktop": [folder / "Claude/claude_desktop_config.json" for folder in (apps, *store_apps)],
        CURSOR: [home / ".cursor/mcp.json"],
        "VS Code": [profile / "mcp.json" for profile in profiles],
        "Copilot CLI": [home / ".copilot/mcp-config.json"],
        "Codex": [home / ".codex/config.toml"],
        GEMINI: [home / ".gemini/settings.json"],
        "opencode": [dot_config / "opencode/opencode.json", dot_config / "opencode/opencode.jsonc"],
        "Cline": [
            home / ".cline/data/settings/cline_mcp_settings.json",
            *(folder / "saoudrizwan.claude-dev/settings/cline_mcp_settings.json" for folder in extensions),
        ],
        "goose": [goose / "config.yaml"],
        "Roo Code": [folder / "rooveterinaryinc.roo-cline/settings/mcp_settings.json" for folder in extensions],
        "Continue": [home / ".continue/config.yaml"],
        "Zed": [zed / "settings.json"],
    }
    return [Location(path, client) for client in paths for path in paths[client]]


def find_user_configs() -> list[Location]:
    """The user's own configs that exist."""
    return [location for location in user_locations() if os.path.exists(location.path)]


def identify(path: Path) -> Location:
    """Tell whose config a file that the user named is."""
    path = path.absolute()
    for location in user_locations():
        if os.path.realpath(location.path) == os.path.realpath(path):
            return location
    for pattern, client in _PROJECT_FILES.items():
        if path.match(pattern):
            return Location(path, client, shared=True)
    return Location(path, None)


def without_repeats(locations: list[Location]) -> list[Location]:
    """Keep the first of several names for one file, as when two clients' configs are symlinked."""
    by_file: dict[str, Location] = {}
    for location in locations:
        by_file.setdefault(os.path.realpath(location.path), location)
    return list(by_file.values())
