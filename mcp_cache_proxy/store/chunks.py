"""The stored form of an entry, shared by all stores: a manifest, and chunks that it vouches for."""

import json
import zlib
from collections.abc import Iterable, Iterator

import msgspec
import zstandard
from msgspec.structs import replace

from mcp_cache_proxy.store.base import Damaged, Entry, Gone, Store, StoreError, is_id
from mcp_cache_proxy.support.jsontext import Buffer

FORMAT = 1
CHUNK_BYTES = 1 << 20

_MANIFEST_END = b',"crc":"%08x"}'
_MANIFEST_END_BYTES = len(_MANIFEST_END % 0)


class Manifest(msgspec.Struct):
    format: int
    entry: Entry
    compressed: bool
    checksums: list[int]
    """The CRC-32 of each chunk as stored."""


class NewerFormat(Damaged):
    """Written by a later release. It is neither read nor cleaned up."""


class _Version(msgspec.Struct):
    format: int


def describing(entry: Entry, data: Buffer) -> Entry:
    """The entry as it is stored with this data."""
    if not is_id(entry.id):
        raise StoreError(f"{entry.id!r} cannot name an entry.")
    return replace(entry, size_bytes=len(data), used_at=0, stored_bytes=0)


def keep_if_whole(store: Store, entry_id: str) -> bool:
    """Renew the entry that has this id or, if it cannot be read, clear its place for another."""
    try:
        store.get(entry_id)
        store.read(entry_id)
    except NewerFormat:
        raise
    except Gone, Damaged:
        store.delete(entry_id)
        return False
    return True


def pack(data: Buffer, compressed: bool) -> Iterator[bytes]:
    # The client waits for this. Level 1 is the fastest, and saves nearly as much as the default.
    compressor, view = zstandard.ZstdCompressor(level=1), memoryview(data)
    for start in range(0, len(view), CHUNK_BYTES):
        piece = view[start : start + CHUNK_BYTES]
        yield compressor.compress(piece) if compressed else bytes(piece)


def checksum(chunk: bytes) -> int:
    return zlib.crc32(chunk)


def unpack(manifest: Manifest, chunks: Iterable[bytes]) -> bytes:
    """Raises Damaged unless the chunks are the ones that were stored."""
    decompressor, pieces = zstandard.ZstdDecompressor(), []
    for expected, chunk in zip(manifest.checksums, chunks, strict=True):
        if checksum(chunk) != expected:
            raise damaged(manifest.entry.id)
        pieces.append(decompressor.decompress(chunk) if manifest.compressed else chunk)
    return b"".join(pieces)


def seal(data: bytes) -> bytes:
    """Add a line that shows any later change to the data."""
    return b"%s\n%08x\n" % (data, checksum(data))


def unseal(sealed: bytes) -> bytes | None:
    data = sealed[: -len(seal(b""))]
    return data if seal(data) == sealed else None


def encode_manifest(entry: Entry, compressed: bool, checksums: list[int]) -> bytes:
    """JSON whose last member is the checksum of all before it."""
    # Not msgspec's JSON, which refuses the lone surrogates that a server may put in a name.
    members = msgspec.to_builtins(Manifest(FORMAT, entry, compressed, checksums))
    return _closed(json.dumps(members, separators=(",", ":")).encode()[:-1])


def decode_manifest(entry_id: str, data: bytes) -> Manifest:
    try:
        members = json.loads(data)
        if (version := msgspec.convert(members, _Version).format) > FORMAT:
            raise NewerFormat(f"{entry_id} is in store format {version}, from a newer mcp-cache. Upgrade to read it.")
        manifest = msgspec.convert(members, Manifest)
    except ValueError, RecursionError:
        raise damaged(entry_id) from None
    if manifest.entry.id != entry_id or _closed(data[:-_MANIFEST_END_BYTES]) != data:
        raise damaged(entry_id)
    return manifest


def _closed(members: bytes) -> bytes:
    return members + _MANIFEST_END % checksum(members)


def damaged(entry_id: str) -> Damaged:
    return Damaged(f"The stored copy of {entry_id} is damaged.")
