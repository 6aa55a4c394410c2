"""The default store: a folder for each entry, published by rename.

An entry's last use is the modification time of its manifest.
"""

import contextlib
import os
import time
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from mcp_cache_proxy.store import chunks, folders
from mcp_cache_proxy.store.base import (
    SALT_BYTES,
    Damaged,
    Entry,
    Gone,
    StoreError,
    check_name,
    is_id,
    missing,
    newest_first,
)
from mcp_cache_proxy.store.folders import MANIFEST
from mcp_cache_proxy.support import system
from mcp_cache_proxy.support.jsontext import Buffer
from mcp_cache_proxy.support.units import format_size


class FileStore:
    def __init__(self, cache_dir: Path, max_bytes: int, compression: bool = True) -> None:
        self._folder = cache_dir / "responses"
        self._max_bytes = max_bytes
        self._compression = compression
        self._sizes: dict[str, int] = {}

    def put(self, entry: Entry, data: Buffer) -> None:
        entry = chunks.describing(entry, data)
        with self._explained():
            if (self._folder / entry.id).is_dir() and chunks.keep_if_whole(self, entry.id):
                return
            try:
                self._write(entry, data)
            except FileNotFoundError:  # The cache folder was deleted under us.
                self._write(entry, data)
        self._grown(entry.id)

    def get(self, entry_id: str, renew: bool = True) -> Entry:
        entry = self._manifest(entry_id).entry
        if renew:
            with contextlib.suppress(OSError):  # A read-only folder can still be searched.
                return replace(entry, used_at=_touch(self._folder / entry_id / MANIFEST))
        return entry

    def read(self, entry_id: str) -> bytes:
        manifest = self._manifest(entry_id)
        names = [folders.chunk_name(number, manifest.compressed) for number in range(len(manifest.checksums))]
        with self._explained(entry_id):
            return chunks.unpack(manifest, ((self._folder / entry_id / name).read_bytes() for name in names))

    def delete(self, entry_id: str) -> bool:
        with self._explained():
            return is_id(entry_id) and folders.withdraw(self._folder / entry_id)

    def entries(self, prefix: str = "resp_") -> list[Entry]:
        live = []
        for name in (name for name in self._names() if name.startswith(prefix)):
            with contextlib.suppress(Gone, Damaged):
                live.append(replace(self.get(name, renew=False), stored_bytes=folders.size(self._folder / name)))
        return newest_first(live)

    def attach(self, entry_id: str, name: str, data: bytes) -> None:
        self.get(entry_id, renew=False)
        folder = self._folder / entry_id
        draft, target = folders.new_draft(folder), folder / f"{check_name(name)}.attached"
        with self._explained(entry_id):
            try:
                system.write_private(draft, chunks.seal(data))
                self._check_fits(folders.size(folder) - (target.stat().st_size if target.exists() else 0))
                system.replace(draft, target)
            finally:
                draft.unlink(missing_ok=True)
        self._grown(entry_id)

    def attachment(self, entry_id: str, name: str) -> bytes | None:
        check_name(name)
        try:
            self.get(entry_id, renew=False)
            with self._explained(entry_id):
                return chunks.unseal((self._folder / entry_id / f"{name}.attached").read_bytes())
        except Gone, Damaged:
            return None

    def clean(self) -> None:
        for name in self._names():
            with contextlib.suppress(OSError, StoreError):
                if folders.is_draft(name):
                    folders.remove_leftover(self._folder / name)
                elif is_id(name):
                    self._clean_entry(name)
        self._sizes = {}
        self._evict()

    def salt(self) -> bytes:
        folder, name = self._folder / "salt", folders.chunk_name(0, compressed=False)
        with self._explained():
            with contextlib.suppress(FileNotFoundError):
                if len(salt := (folder / name).read_bytes()) == SALT_BYTES:
                    return salt
                (folder / name).unlink()
            with contextlib.suppress(OSError):
                folder.rmdir()  # Only if it is empty, so never another process's new salt.
            with self._draft() as draft:
                system.write_private(draft / name, os.urandom(SALT_BYTES))
                # A folder's rename fails if another process was first, on every kind of file system.
                with contextlib.suppress(OSError):
                    system.rename(draft, folder)
            return (folder / name).read_bytes()

    def _write(self, entry: Entry, data: Buffer) -> None:
        checksums, target = list[int](), self._folder / entry.id
        with self._draft() as draft:
            for number, chunk in enumerate(chunks.pack(data, self._compression)):
                system.write_private(draft / folders.chunk_name(number, self._compression), chunk)
                checksums.append(chunks.checksum(chunk))
            system.write_private(draft / MANIFEST, chunks.encode_manifest(entry, self._compression, checksums))
            self._check_fits(folders.size(draft))
            with contextlib.suppress(PermissionError):  # Some mounts let nobody set a time.
                _touch(draft / MANIFEST)
            try:
                system.rename(draft, target)
            except OSError:
                if not (target / MANIFEST).exists():  # Or another writer was first.
                    raise

    @contextlib.contextmanager
    def _draft(self) -> Iterator[Path]:
        draft = folders.new_draft(self._folder)
        try:
            system.make_private_dir(draft)
            yield draft
        finally:
            folders.remove(draft)

    def _check_fits(self, size_bytes: int) -> None:
        if size_bytes > self._max_bytes:
            raise StoreError(f"The result needs {format_size(size_bytes)} on disk, more than --max-disk allows.")

    def _manifest(self, entry_id: str) -> chunks.Manifest:
        """Of a live entry. One that has expired is deleted."""
        if not is_id(entry_id):
            raise missing(entry_id)
        with self._explained(entry_id), open(self._folder / entry_id / MANIFEST, "rb") as file:
            manifest = chunks.decode_manifest(entry_id, file.read())
            manifest.entry = replace(manifest.entry, used_at=os.fstat(file.fileno()).st_mtime)
        if manifest.entry.expires_at <= time.time():
            with contextlib.suppress(StoreError):
                self.delete(entry_id)
            raise Gone(f"{entry_id} has expired.")
        return manifest

    def _names(self) -> list[str]:
        with self._explained():
            return folders.subfolders(self._folder)

    def _clean_entry(self, entry_id: str) -> None:
        folder = self._folder / entry_id
        try:
            self._manifest(entry_id)
        except chunks.NewerFormat:
            return
        except Damaged:
            folders.remove_leftover(folder)
            return
        for name in filter(folders.is_draft, os.listdir(folder)):
            if folders.is_abandoned(folder / name):
                (folder / name).unlink()

    def _grown(self, entry_id: str) -> None:
        self._sizes.pop(entry_id, None)
        with contextlib.suppress(StoreError):  # The write itself has succeeded.
            self._evict(spare=entry_id)

    def _evict(self, spare: str = "") -> None:
        """Delete the least recently used entries until the rest fit."""
        known = self._sizes
        sizes = {name: known.get(name) or folders.size(self._folder / name) for name in filter(is_id, self._names())}
        self._sizes = dict(sizes)  # Other threads change that one.
        excess = sum(sizes.values()) - self._max_bytes
        if excess <= 0:
            return
        for name in sorted(sizes.keys() - {spare}, key=self._used_at):
            with contextlib.suppress(StoreError):
                with contextlib.suppress(Gone):
                    self._manifest(name)  # What we cannot read may not be ours.
                    self.delete(name)
                if (excess := excess - sizes[name]) <= 0:
                    return

    def _used_at(self, entry_id: str) -> float:
        try:
            return os.stat(f"{self._folder}/{entry_id}/{MANIFEST}").st_mtime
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
            raise missing(entry_id) from None


def _touch(path: Path) -> float:
    now = time.time()  # The kernel's own stamps are too coarse to order uses by.
    os.utime(path, (now, now))
    return now
