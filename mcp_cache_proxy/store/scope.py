"""A server's scope: what tells staging from production, without revealing either."""

import hashlib
import re
from collections.abc import Mapping, Sequence

# These differ between two starts of the same server in the same setting, and never name an account.
_VOLATILE = (
    r"_|SHLVL|OLDPWD|PWD|HOSTNAME|COLUMNS|LINES|DISPLAY|WINDOWID|GPG_TTY|STY|TMPDIR|INVOCATION_ID|JOURNAL_STREAM"
    r"|SYSTEMD_EXEC_PID|SECURITYSESSIONID|LaunchInstanceID|DBUS_SESSION_BUS_ADDRESS|XDG_SESSION_ID"
    r"|SSH_(CLIENT|CONNECTION|TTY|AGENT_PID)|(TERM|ITERM|WT|CLAUDE_CODE)_SESSION(_ID)?|CLAUDE_CODE_SSE_PORT"
    r"|(TERM|TMUX|KITTY|WEZTERM|ALACRITTY|GNOME_TERMINAL|VSCODE|XPC|MCP_CACHE)(_.*)?"
)


def scope_of(salt: bytes, command: Sequence[str], folder: str, environment: Mapping[str, str]) -> str:
    steady = sorted(item for item in environment.items() if not re.fullmatch(_VOLATILE, item[0]))
    return hashlib.blake2b(ascii((list(command), folder, steady)).encode(), key=salt, digest_size=12).hexdigest()
