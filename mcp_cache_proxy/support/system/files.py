"""Files that are private, and that other processes may have open."""

import contextlib
import os
import sys
import time
from collections.abc import Callable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path

_BUSY_SECONDS = 0.0 if sys.platform == "linux" else 2.0
"""Windows, and some volumes on macOS, refuse to move what is open. Other proxies and virus scanners soon let go."""
_BUSY_STEP_SECONDS = 0.005


def make_private_dir(path: Path) -> None:
    """Create the folder and its missing parents for this user alone. Folders that exist keep their modes."""
    if not path.is_dir():
        if path.parent != path:
            make_private_dir(path.parent)
        with contextlib.suppress(FileExistsError):
            path.mkdir(0o700)  # On Windows, exactly this mode gives an access list, which the files inside inherit.
            path.chmod(0o700)  # The umask may have taken the owner's own rights.


def write_private(path: Path, data: bytes | memoryview) -> None:
    """Create a new file for this user alone."""
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        path.chmod(0o600)
        file.write(data)


def rename(folder: Path, target: Path) -> None:
    """Fails if the target is a folder that holds anything."""
    _patiently(os.rename, folder, target)


def replace(file: Path, target: Path) -> None:
    _patiently(os.replace, file, target)


def _patiently(move: Callable[[Path, Path], None], source: Path, target: Path) -> None:
    deadline = time.monotonic() + _BUSY_SECONDS
    while time.monotonic() < deadline:
        with contextlib.suppress(PermissionError):
            return move(source, target)
        time.sleep(_BUSY_STEP_SECONDS)
    return move(source, target)
