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
_MODULE = "mcp_cache_proxy"
_PACKAGE = re.compile(r"(mcp-cache|mcp-cache-proxy|mcp_cache_proxy)([\[@=].*)?")
_PYTHON = re.compile(r"py|python[\d.]*")
_RUN_WORDS: dict[str, list[list[str]]] = {"uvx": [[]], "uv": [["run"], ["tool", "run"]], "pipx": [["run"]]}
"""What stands between each launcher and the program that it runs, options aside."""
_LAUNCHER_FLAGS = re.compile(
    r"-[qvn]+|--(quiet|verbose|isolated|offline|refresh|frozen|locked|active|native-tls|system-site-packages|no-[\w-]+)"
)
"""Any other option is taken to have a value, so that a value is never mistaken for the program."""

INSTALL_ADVICE = "Install it from its checkout or git URL, as its README says."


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
    raise UserError(f"Cannot find the {NAME} executable to write into configs. {INSTALL_ADVICE}")


def is_temporary(path: str) -> bool:
    """Whether `uvx` or `pipx run` unpacked this program into a cache that they may clear."""
    return re.search(r"/(archive-v\d+|pipx/\.cache|(\.cache|Caches)/pipx)/", Path(path).as_posix()) is not None


def is_missing(command: str) -> bool:
    """Whether `command` is an absolute path with nothing behind it."""
    return os.path.isabs(command) and not os.path.exists(command)


def isolated_command() -> list[str]:
    """Starts this installation whatever PYTHONHOME says. Unlike -I, these flags keep the user's site-packages."""
    return [sys.executable, "-E", "-P", "-m", _MODULE]


def count_proxy_words(argv: Sequence[str]) -> int:
    """How many leading words start mcp-cache: 1 for its path, 2 for `uvx mcp-cache-proxy`, 0 for another program."""
    name = program_name(argv[0])
    if name in _NAMES:
        return 1
    if _PYTHON.fullmatch(name):
        module = next((at for at in range(1, len(argv)) if not argv[at].startswith("-")), 0)
        return module + 1 if module and list(argv[module - 1 : module + 1]) == ["-m", _MODULE] else 0
    if (at := _launched(argv, _RUN_WORDS.get(name, []))) is None:
        return 0
    if _PACKAGE.fullmatch(argv[at]):
        return at + 1
    inner = count_proxy_words(argv[at:])
    return at + inner if inner else 0


def _launched(argv: Sequence[str], run_words: list[list[str]]) -> int | None:
    """Where the program that a launcher runs is named."""
    said: list[str] = []
    is_value = False
    for at, word in enumerate(argv[1:], 1):
        if is_value:
            is_value = False
        elif word.startswith("-"):
            is_value = not ("=" in word or word in ("--", "-m") or _LAUNCHER_FLAGS.fullmatch(word))
        elif said in run_words:
            return at
        else:
            said.append(word)
    return None
