"""The stored form of an entry, shared by all stores: a manifest, and chunks that it vouches for."""

import zlib
from collections.abc import Iterable, Iterator

import msgspec
import zstandard

from mcp_cache_proxy.jsontext import Buffer
from mcp_cache_proxy.store.base import Damaged, Entry

FORMAT = 1
CHUNK_BYTES = 1 << 20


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


def pack(data: Buffer, compressed: bool) -> Iterator[bytes]:
    # Level 1 is twice as fast as the default, for files a tenth larger.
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
    return sealed[:-10] if seal(sealed[:-10]) == sealed else None


def encode_manifest(entry: Entry, compressed: bool, checksums: list[int]) -> bytes:
    return msgspec.json.encode(Manifest(FORMAT, entry, compressed, checksums))


def decode_manifest(entry_id: str, data: bytes) -> Manifest:
    try:
        if (version := msgspec.json.decode(data, type=_Version).format) > FORMAT:
            raise NewerFormat(f"{entry_id} is in store format {version}, from a newer mcp-cache. Upgrade to read it.")
        manifest = msgspec.json.decode(data, type=Manifest)
    except ValueError:
        raise damaged(entry_id) from None
    if manifest.entry.id != entry_id or len(manifest.checksums) != -(-manifest.entry.size_bytes // CHUNK_BYTES):
        raise damaged(entry_id)
    return manifest


def damaged(entry_id: str) -> Damaged:
    return Damaged(f"The stored copy of {entry_id} is damaged.")
