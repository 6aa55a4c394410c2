"""The clients that we know by name."""

# How `clientInfo.name` starts, in lower case with hyphens for spaces.
_NAMES = {
    "claude-code": ("claude-code", "local-agent-mode"),
    "claude-desktop": ("claude-ai", "claude-desktop"),
    "cursor": ("cursor",),
    "vscode": ("visual-studio-code", "vscode", "code---oss"),
    "copilot-cli": ("copilot-cli", "github-copilot"),
    "codex": ("codex",),
    "gemini": ("gemini-cli",),
    "opencode": ("opencode",),
    "cline": ("cline", "@cline/"),
    "goose": ("goose",),
}
CLIENT_NAMES = (*_NAMES, "generic")


def client_named(name: str) -> str:
    spelled = name.lower().replace(" ", "-")
    return next((client for client, starts in _NAMES.items() if spelled.startswith(starts)), "generic")
