"""The default store: a folder for each entry, published by rename.

An entry's last use is the modification time of its manifest. Clean-up touches only names that this file makes.
"""

import contextlib
import os
import re
import time
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from mcp_cache_proxy.jsontext import Buffer
from mcp_cache_proxy.store import chunks
from mcp_cache_proxy.store.base import Damaged, Entry, Gone, StoreError, is_id
from mcp_cache_proxy.system import make_private_dir, write_private
from mcp_cache_proxy.units import format_size

LEFTOVER_SECONDS = 60
"""A draft that has not grown for this long has lost its writer."""

_MANIFEST = "manifest.json"
_DRAFT = r"draft_[0-9a-f]{16}"
_OUR_FILE = rf"manifest\.json|\d{{4}}\.(zst|raw)|[a-z0-9-]+\.attached|{_DRAFT}"
_BLOCK_BYTES = 4096


class FileStore:
    def __init__(self, cache_dir: Path, max_bytes: int, compression: bool = True) -> None:
        self._folder = cache_dir / "responses"
        self._max_bytes = max_bytes
        self._compression = compression
        self._sizes: dict[str, int] = {}

    def put(self, entry: Entry, data: Buffer) -> None:
        draft, checksums = self._folder / _draft_name(), list[int]()
        with self._explained():
            try:
                make_private_dir(draft)
                for number, chunk in enumerate(chunks.pack(data, self._compression)):
                    write_private(draft / _chunk_name(number, self._compression), chunk)
                    checksums.append(chunks.checksum(chunk))
                write_private(draft / _MANIFEST, chunks.encode_manifest(entry, self._compression, checksums))
                if (size := _size(draft)) > self._max_bytes:
                    raise StoreError(f"The result needs {format_size(size)} on disk, more than --max-disk allows.")
                with contextlib.suppress(Gone):
                    self.get(entry.id)
                    return
                draft.rename(self._folder / entry.id)
            except OSError:
                if not (self._folder / entry.id).is_dir():  # Or another writer was first.
                    raise
            finally:
                _remove(draft)
            self._evict(spare=entry.id)

    def get(self, entry_id: str, renew: bool = True) -> Entry:
        with self._explained(entry_id):
            entry = self._manifest(entry_id).entry
            if entry.expires_at <= time.time():
                self.delete(entry_id)
                raise Gone(f"{entry_id} has expired.")
            if renew:
                with contextlib.suppress(OSError):  # A read-only folder can still be searched.
                    os.utime(self._folder / entry_id / _MANIFEST)
                    return replace(entry, used_at=time.time())
            return entry

    def read(self, entry_id: str) -> bytes:
        with self._explained(entry_id):
            manifest = self._manifest(entry_id)
            names = [_chunk_name(number, manifest.compressed) for number in range(len(manifest.checksums))]
            return chunks.unpack(manifest, ((self._folder / entry_id / name).read_bytes() for name in names))

    def delete(self, entry_id: str) -> bool:
        if not is_id(entry_id):
            return False
        doomed = self._folder / _draft_name()
        with self._explained():
            try:
                # One rename, so that no reader finds half an entry.
                (self._folder / entry_id).rename(doomed)
            except FileNotFoundError:
                return False
        _remove(doomed)
        return True

    def entries(self, prefix: str = "resp_") -> list[Entry]:
        live = []
        for name in (name for name in self._names() if name.startswith(prefix)):
            with contextlib.suppress(StoreError):
                live.append(replace(self.get(name, renew=False), stored_bytes=_size(self._folder / name)))
        return sorted(live, key=lambda entry: -entry.created_at)

    def attach(self, entry_id: str, name: str, data: bytes) -> None:
        self.get(entry_id, renew=False)
        draft = self._folder / entry_id / _draft_name()
        with self._explained(entry_id):
            write_private(draft, chunks.seal(data))
            draft.replace(draft.with_name(f"{name}.attached"))
        self._sizes.pop(entry_id, None)
        self._evict(spare=entry_id)

    def attachment(self, entry_id: str, name: str) -> bytes | None:
        try:
            return chunks.unseal((self._folder / entry_id / f"{name}.attached").read_bytes())
        except OSError:
            return None

    def clean(self) -> None:
        for name in self._names():
            path = self._folder / name
            with contextlib.suppress(OSError, StoreError):
                abandoned = path.stat().st_mtime < time.time() - LEFTOVER_SECONDS
                if re.fullmatch(_DRAFT, name) and abandoned:
                    _remove(path)
                elif is_id(name):
                    try:
                        self.get(name, renew=False)
                    except Damaged as damage:
                        if abandoned and not isinstance(damage, chunks.NewerFormat):
                            _remove(path)
        self._sizes = {}
        self._evict()

    def salt(self) -> bytes:
        path, draft = self._folder / "salt", self._folder / _draft_name()
        with self._explained():
            if not path.exists():
                # A folder's rename fails if another process was first, on every kind of file system.
                make_private_dir(draft)
                write_private(draft / "0000.raw", os.urandom(16))
                with contextlib.suppress(OSError):
                    draft.rename(path)
                _remove(draft)
            return (path / "0000.raw").read_bytes()

    def _manifest(self, entry_id: str) -> chunks.Manifest:
        if not is_id(entry_id):
            raise Gone("There is no such response.")
        with open(self._folder / entry_id / _MANIFEST, "rb") as file:
            manifest = chunks.decode_manifest(entry_id, file.read())
            manifest.entry = replace(manifest.entry, used_at=os.fstat(file.fileno()).st_mtime)
        return manifest

    def _names(self) -> list[str]:
        try:
            with os.scandir(self._folder) as found:
                return [item.name for item in found if item.is_dir(follow_symlinks=False)]
        except OSError:
            return []

    def _evict(self, spare: str = "") -> None:
        """Delete the least recently used entries until the rest fit."""
        known = self._sizes
        self._sizes = sizes = {
            name: known.get(name) or _size(self._folder / name) for name in filter(is_id, self._names())
        }
        excess = sum(sizes.values()) - self._max_bytes
        if excess <= 0:
            return
        for name in sorted(sizes.keys() - {spare}, key=self._used_at):
            with contextlib.suppress(StoreError):
                with contextlib.suppress(Gone), self._explained(name):
                    self._manifest(name)  # What we cannot read may not be ours.
                    self.delete(name)
                if (excess := excess - sizes[name]) <= 0:
                    return

    def _used_at(self, entry_id: str) -> float:
        try:
            return os.stat(f"{self._folder}/{entry_id}/{_MANIFEST}").st_mtime
        except OSError:
            return 0

    @contextlib.contextmanager
    def _explained(self, entry_id: str = "") -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if not (entry_id and isinstance(error, FileNotFoundError | NotADirectoryError)):
                raise StoreError(f"Cannot use the cache folder {self._folder.parent}: {error.strerror}.") from error
            if (self._folder / entry_id).is_dir():
                raise chunks.damaged(entry_id) from None
            raise Gone(f"{entry_id} is not in the cache.") from None


def _draft_name() -> str:
    return "draft_" + os.urandom(8).hex()


def _chunk_name(number: int, compressed: bool) -> str:
    return f"{number:04}.{'zst' if compressed else 'raw'}"


def _size(folder: Path) -> int:
    """The space that an entry takes, in whole blocks."""
    try:
        with os.scandir(folder) as files:
            return sum(-(-file.stat().st_size // _BLOCK_BYTES) for file in files) * _BLOCK_BYTES
    except OSError:
        return 0


def _remove(folder: Path) -> None:
    with contextlib.suppress(OSError):
        if not folder.is_symlink():
            for name in os.listdir(folder):
                if re.fullmatch(_OUR_FILE, name):
                    (folder / name).unlink(missing_ok=True)
            folder.rmdir()
