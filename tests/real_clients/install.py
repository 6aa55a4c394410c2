"""The pinned clients. `python3 tests/real_clients/install.py` fetches them from npm into `.cache/clients`: 1.4 GB."""

import subprocess
from pathlib import Path

PACKAGES = {
    "claude": ("@anthropic-ai/claude-code", "2.1.358"),
    "codex": ("@openai/codex", "0.177.4"),
    "gemini": ("@google/gemini-cli", "0.72.0"),
    "opencode": ("opencode-ai", "1.19.5"),
    "copilot": ("@github/copilot", "1.0.102"),
}
CACHE = Path(__file__).resolve().parents[2] / ".cache" / "clients"


def folder_of(program):
    return CACHE / f"{program}-{PACKAGES[program][1]}"


def installed(program):
    """The program's path, or None."""
    folder = folder_of(program)
    return folder / "node_modules" / ".bin" / program if (folder / "complete").exists() else None


def install():
    for program, (package, version) in PACKAGES.items():
        if not installed(program):
            (folder := folder_of(program)).mkdir(parents=True, exist_ok=True)
            command = ["npm", "install", "--prefix", str(folder), "--no-audit", "--no-fund", f"{package}@{version}"]
            subprocess.run(command, check=True)
            (folder / "complete").touch()


if __name__ == "__main__":
    install()
