"""Reads a config, and replaces it atomically after a private backup."""

import codecs
import os
import shutil
import stat
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from mcp_cache_proxy.clients.configs import syntax
from mcp_cache_proxy.clients.configs.syntax.config_text import ConfigText, ParseError
from mcp_cache_proxy.support import system

MAX_MEGABYTES = 64

_BACKUP_NAME_CHARS = 50
"""Of the config's own name, so that the backup's is not too long for the file system."""


class ConfigError(Exception):
    """A file was left alone. The message gives the cause, without the file's name."""


@dataclass(frozen=True)
class ConfigFile:
    path: Path
    content: bytes
    config: ConfigText


def read(path: Path) -> ConfigFile:
    """Raises `ConfigError`."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise ConfigError("it is not a regular file")
        if status.st_size > MAX_MEGABYTES * 1_000_000:
            raise ConfigError(f"it is larger than {MAX_MEGABYTES} MB")
        content = path.read_bytes()
        return ConfigFile(path, content, syntax.parse(path, content.decode("utf-8-sig")))
    except OSError as error:
        raise ConfigError(f"cannot read it: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ConfigError(f"line {line} is not UTF-8; save the file as UTF-8") from None
    except ParseError as error:
        raise ConfigError(str(error)) from None
    except RecursionError:
        raise ConfigError("it is nested too deeply") from None


def replace(file: ConfigFile, text: str, cache_dir: Path) -> Path:
    """Write `text` over a file that is still as it was read, and return the backup's path. Raises `ConfigError`."""
    content = text.encode("utf-8-sig" if file.content.startswith(codecs.BOM_UTF8) else "utf-8")
    try:
        backup = _back_up(file, cache_dir)
    except OSError as error:
        raise ConfigError(f"cannot save a backup in {cache_dir}: {error.strerror}") from None
    try:
        _swap(file.path.resolve(), file.content, content)
    except (OSError, ConfigError) as error:
        backup.unlink()
        raise ConfigError(f"cannot write it: {error.strerror if isinstance(error, OSError) else error}") from None
    return backup


def _back_up(file: ConfigFile, cache_dir: Path) -> Path:
    folder = cache_dir / "backups"
    system.make_private_dir(folder)
    prefix = time.strftime("%Y%m%d-%H%M%S-")
    return _write_new(folder, prefix, f"-{file.path.name[-_BACKUP_NAME_CHARS:]}", file.content)


def _swap(target: Path, old: bytes, new: bytes) -> None:
    status = target.stat()
    # A rename would get round the first of these and silently undo the second.
    if not os.access(target, os.W_OK):
        raise ConfigError("it is read-only")
    if status.st_nlink > 1:
        raise ConfigError("it has other hard links, which would keep the old text; use symlinks instead")
    draft = _write_new(target.parent, ".mcp-cache-", ".tmp", new)
    try:
        if sys.platform != "win32":
            os.chown(draft, status.st_uid, status.st_gid)
        shutil.copystat(target, draft)
        os.utime(draft)  # Clients watch the time of change.
        if target.read_bytes() != old:
            raise ConfigError("it changed after it was read; close the client and run this again")
        system.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)


def _write_new(folder: Path, prefix: str, suffix: str, content: bytes) -> Path:
    """Make a file that only the user can read, whole and on disk, or none."""
    descriptor, name = tempfile.mkstemp(suffix, prefix, folder)
    try:
        with open(descriptor, "wb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(descriptor)
    except BaseException:
        os.unlink(name)
        raise
    return Path(name)
