"""How a config names mcp-cache itself."""

import os
import re
import shutil
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

from mcp_cache_proxy.support.errors import UserError

NAME = "mcp-cache"

_NAMES = (NAME, "mcp-cache-proxy")
_LAUNCHER = re.compile(r"uvx?|pipx|py|python[\d.]*")
_LAUNCHED = re.compile(r"(mcp-cache|mcp-cache-proxy|mcp_cache_proxy)([\[@=].*)?")


def program_name(command: str) -> str:
    """`npx` for `/usr/bin/npx` and `C:\\node\\npx.cmd` alike."""
    return re.sub(r"\.(exe|cmd|bat)$", "", PureWindowsPath(command).name.lower())


def own_path() -> str:
    """The absolute path of this installation's `mcp-cache`.

    Symlinks stay unresolved: the link that pipx or Homebrew makes outlives an upgrade, and its target may not.
    """
    started_as = Path(sys.argv[0]).absolute()
    folders = [str(started_as.parent)] if program_name(started_as.name) in _NAMES else []
    for folder in (*folders, sysconfig.get_path("scripts")):
        if found := shutil.which(NAME, path=folder):
            return os.path.abspath(found)
    raise UserError(f"Cannot find the {NAME} executable to write into configs. Run: pipx install mcp-cache-proxy")


def is_temporary(path: str) -> bool:
    """Whether `uvx` or `pipx run` unpacked this program into a cache that they may clear."""
    return re.search(r"/(archive-v\d+|pipx/\.cache|(\.cache|Caches)/pipx)/", Path(path).as_posix()) is not None


def is_missing(command: str) -> bool:
    """Whether `command` is an absolute path with nothing behind it."""
    return os.path.isabs(command) and not os.path.exists(command)


def count_proxy_words(argv: Sequence[str]) -> int:
    """How many leading words start mcp-cache: 1 for its path, 2 for `uvx mcp-cache-proxy`, 0 for another program."""
    name = program_name(argv[0])
    if name in _NAMES:
        return 1
    if _LAUNCHER.fullmatch(name):
        for index in range(1, len(argv)):
            if _LAUNCHED.fullmatch(argv[index]) and argv[index - 1] not in ("--from", "--spec", "--with"):
                return index + 1
    return 0
