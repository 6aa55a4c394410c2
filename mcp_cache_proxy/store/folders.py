"""The file store's names, and work on whole folders. Nothing here removes a file with a name that we do not make."""

import contextlib
import math
import os
import re
import time
from pathlib import Path

from mcp_cache_proxy.support import system

MANIFEST = "manifest.json"
LEFTOVER_SECONDS = 60
"""A draft that has not grown for this long has lost its writer."""

_DRAFT = r"draft_[0-9a-f]{16}"
_OUR_FILE = rf"""(?x)
    manifest\.json
  | \d{{4,}} \. (zst|raw)     # a chunk
  | [A-Za-z0-9-]+ \.attached
  | {_DRAFT}                   # an attachment that is being written
"""
_BLOCK_BYTES = 4096
"""Of ext4, APFS and NTFS."""


def new_draft(parent: Path) -> Path:
    return parent / f"draft_{os.urandom(8).hex()}"


def is_draft(name: str) -> bool:
    return re.fullmatch(_DRAFT, name) is not None


def is_abandoned(path: Path) -> bool:
    return path.lstat().st_mtime < time.time() - LEFTOVER_SECONDS


def chunk_name(number: int, compressed: bool) -> str:
    return f"{number:04}.{'zst' if compressed else 'raw'}"


def subfolders(folder: Path) -> list[str]:
    try:
        with os.scandir(folder) as found:
            return [item.name for item in found if item.is_dir(follow_symlinks=False)]
    except FileNotFoundError, NotADirectoryError:
        return []


def size(folder: Path) -> int:
    """The space that a folder and its files take, in whole blocks."""
    try:
        with os.scandir(folder) as files:
            return (1 + sum(math.ceil(file.stat().st_size / _BLOCK_BYTES) for file in files)) * _BLOCK_BYTES
    except OSError:
        return 0


def withdraw(folder: Path) -> bool:
    """Remove a folder that others may be using, and say whether it was there.

    It is renamed first, so that no reader finds half an entry, and no writer publishes half a draft.
    """
    if folder.is_symlink() or not folder.is_dir():
        return False
    doomed = new_draft(folder.parent)
    try:
        system.rename(folder, doomed)
    except FileNotFoundError:
        return False
    remove(doomed)
    return True


def remove(folder: Path) -> None:
    with contextlib.suppress(OSError):
        for name in _our_files(folder):
            (folder / name).unlink(missing_ok=True)
        folder.rmdir()


def remove_leftover(folder: Path) -> None:
    """Once nobody is at work on it. A folder that holds only other people's files keeps its name and place."""
    if is_abandoned(folder) and (_our_files(folder) or not os.listdir(folder)):
        withdraw(folder)


def _our_files(folder: Path) -> list[str]:
    return [name for name in os.listdir(folder) if re.fullmatch(_OUR_FILE, name)]
