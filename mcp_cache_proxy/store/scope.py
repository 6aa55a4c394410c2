"""A server's scope: what tells staging from production, without revealing either."""

import hashlib
import re
from collections.abc import Mapping, Sequence

# These differ between two starts of the same server in the same setting, and never name an account.
_VOLATILE = r"""(?x)
    _ | SHLVL | OLDPWD | PWD | HOSTNAME | TMPDIR                                        # the shell
  | COLUMNS | LINES | DISPLAY | WINDOWID | GPG_TTY | STY | (TERM|ITERM|WT)_SESSION(_ID)? # the terminal
  | (TERM|TMUX|KITTY|WEZTERM|ALACRITTY|GNOME_TERMINAL) (_.*)?
  | INVOCATION_ID | JOURNAL_STREAM | SYSTEMD_EXEC_PID | DBUS_SESSION_BUS_ADDRESS | XDG_SESSION_ID  # the login
  | SECURITYSESSIONID | LaunchInstanceID | XPC(_.*)? | SSH_(CLIENT|CONNECTION|TTY|AGENT_PID)
  | CLAUDE_CODE_SESSION(_ID)? | CLAUDE_CODE_SSE_PORT | (VSCODE|MCP_CACHE) (_.*)?         # the client, and we
"""
_SCOPE_BYTES = 12


def scope_of(salt: bytes, command: Sequence[str], folder: str, environment: Mapping[str, str]) -> str:
    steady = sorted(item for item in environment.items() if not re.fullmatch(_VOLATILE, item[0]))
    return hashlib.blake2b(
        ascii((list(command), folder, steady)).encode(), key=salt, digest_size=_SCOPE_BYTES
    ).hexdigest()
