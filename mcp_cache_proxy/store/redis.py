"""The shared store: one Redis hash for each entry, so that it expires and is evicted whole.

An entry is written under a draft key and published by rename. Its last use follows from the life that its key has
left, so the machines' clocks need not agree.
"""

import contextlib
import hashlib
import os
import re
import time
from typing import Any

from msgspec.structs import replace

from mcp_cache_proxy.store import chunks
from mcp_cache_proxy.store.base import (
    SALT_BYTES,
    Damaged,
    Entry,
    Gone,
    Unavailable,
    check_name,
    is_id,
    missing,
    newest_first,
)
from mcp_cache_proxy.store.redis_connection import COMMAND_SECONDS, RedisConnection
from mcp_cache_proxy.support.jsontext import Buffer
from mcp_cache_proxy.support.redis_url import RedisAddress

_ENTRY, _DRAFT = "mcp-cache:entry:", "mcp-cache:draft:"
_DRAFT_MS = 60_000
"""A draft that has not grown for this long has lost its writer."""
_LONGEST_SECONDS = 10**10
"""Stands for an endless life, which Redis' integers cannot hold."""
_SLOWEST_BYTES_PER_SECOND = 10_000_000
"""The client waits for a write, so a slower one is given up for local files."""
_KEYS_PER_SCAN = 1000

_ADD = """
redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])
redis.call('PEXPIRE', KEYS[1], ARGV[3])
"""
# A draft that was evicted between two chunks has come back without the earlier ones.
_PUBLISH = """
if redis.call('HLEN', KEYS[1]) ~= tonumber(ARGV[1]) then return 'evicted' end
if redis.call('EXISTS', KEYS[2]) == 1 then return 'taken' end
redis.call('HSET', KEYS[1], 'manifest', ARGV[2], 'ttl_ms', ARGV[3])
redis.call('RENAME', KEYS[1], KEYS[2])
redis.call('PEXPIRE', KEYS[2], ARGV[3])
return 'published'
"""
# The renewal may fail: a server that takes no writes can still be searched.
_LOOK = """
local found = {}
for i, key in ipairs(KEYS) do
  local manifest, ttl_ms = unpack(redis.call('HMGET', key, 'manifest', 'ttl_ms'))
  if ARGV[1] == '1' and ttl_ms then redis.pcall('PEXPIRE', key, ttl_ms) end
  local chunks, bytes = 0, 0
  for _, field in ipairs(redis.call('HKEYS', key)) do
    if field:match('^%d+$') then chunks = chunks + 1 end
    bytes = bytes + redis.call('HSTRLEN', key, field)
  end
  found[i] = {manifest, redis.call('PTTL', key), chunks, bytes}
end
return found
"""
# A bare HSET would bring an expired key back, for ever.
_ATTACH = """
if redis.call('EXISTS', KEYS[1]) == 0 then return 0 end
redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])
return 1
"""


class RedisStore:
    def __init__(self, address: RedisAddress, compression: bool = True) -> None:
        self._address, self._connection = address, RedisConnection(address)
        self._compression = compression

    def put(self, entry: Entry, data: Buffer) -> None:
        entry, draft = chunks.describing(entry, data), _DRAFT + os.urandom(8).hex()
        try:
            checksums = self._write(draft, data)
            manifest = chunks.encode_manifest(entry, self._compression, checksums)
            ttl_ms = max(1, round(_life_seconds(entry) * 1000))
            publish = ("EVAL", _PUBLISH, 2, draft, _key(entry.id), len(checksums), manifest, ttl_ms)
            outcome = self._connection.call(*publish)
            if outcome == b"taken" and not chunks.keep_if_whole(self, entry.id):
                outcome = self._connection.call(*publish)
            if outcome == b"evicted":
                raise self._connection.unavailable("is full")
        finally:
            with contextlib.suppress(Unavailable):  # Then it expires.
                self._connection.call("UNLINK", draft)

    def get(self, entry_id: str, renew: bool = True) -> Entry:
        return self._manifest(entry_id, renew).entry

    def read(self, entry_id: str) -> bytes:
        def chunk(number: int) -> bytes:
            found: bytes | None = self._connection.call("HGET", _key(entry_id), number)
            if found is None:
                raise missing(entry_id)
            return found

        manifest = self._manifest(entry_id, renew=False)
        return chunks.unpack(manifest, map(chunk, range(len(manifest.checksums))))

    def delete(self, entry_id: str) -> bool:
        return is_id(entry_id) and bool(self._connection.call("UNLINK", _key(entry_id)))

    def entries(self, prefix: str = "resp_") -> list[Entry]:
        # An index of our own could be evicted, and an invalidation would then miss the entries that it had listed.
        pattern = _ENTRY + re.sub(r"\W", r"\\\g<0>", prefix) + "*"
        live: dict[str, Entry] = {}  # SCAN may give a key twice.
        cursor = 0
        while True:
            cursor, keys = self._connection.call(
                "SCAN", cursor, "MATCH", pattern, "COUNT", _KEYS_PER_SCAN, "TYPE", "hash"
            )
            ids = list(filter(is_id, (key.decode(errors="replace").removeprefix(_ENTRY) for key in keys)))
            for entry_id, state in zip(ids, self._look(ids, renew=False), strict=True):
                with contextlib.suppress(Gone, Damaged):
                    live[entry_id] = _decode(entry_id, *state).entry
            if cursor == 0:
                return newest_first(live.values())

    def attach(self, entry_id: str, name: str, data: bytes) -> None:
        if not self._connection.call("EVAL", _ATTACH, 1, _key(entry_id), _attached(name), chunks.seal(data)):
            raise missing(entry_id)

    def attachment(self, entry_id: str, name: str) -> bytes | None:
        try:
            return chunks.unseal(self._connection.call("HGET", _key(entry_id), _attached(name)) or b"")
        except Gone:
            return None

    def clean(self) -> None:
        """Redis does it: every key that we write has a time to live."""

    def salt(self) -> bytes:
        """It follows from the URL. One kept in Redis would be unknown during an outage and lost in a restart, and
        proxies of one scope would then neither share answers nor invalidate each other's."""
        return hashlib.blake2b(
            ascii(self._address.salt).encode(), person=b"mcp-cache salt", digest_size=SALT_BYTES
        ).digest()

    def _write(self, draft: str, data: Buffer) -> list[int]:
        checksums: list[int] = []
        deadline = None
        for number, chunk in enumerate(chunks.pack(data, self._compression)):
            if deadline and time.monotonic() > deadline:
                raise self._connection.too_slow()
            self._connection.call("EVAL", _ADD, 1, draft, number, chunk, _DRAFT_MS)
            checksums.append(chunks.checksum(chunk))
            # The clock starts once we are connected.
            deadline = deadline or time.monotonic() + COMMAND_SECONDS + len(data) / _SLOWEST_BYTES_PER_SECOND
        return checksums

    def _manifest(self, entry_id: str, renew: bool) -> chunks.Manifest:
        return _decode(entry_id, *self._look([entry_id], renew)[0])

    def _look(self, ids: list[str], renew: bool) -> Any:
        return self._connection.call("EVAL", _LOOK, len(ids), *map(_key, ids), int(renew)) if ids else []


def _decode(entry_id: str, data: bytes | None, left_ms: int, chunk_count: int, stored_bytes: int) -> chunks.Manifest:
    if data is None:
        raise missing(entry_id)
    manifest = chunks.decode_manifest(entry_id, data)
    if chunk_count != len(manifest.checksums):
        raise missing(entry_id)
    idle_seconds = _life_seconds(manifest.entry) - left_ms / 1000 if left_ms >= 0 else 0
    manifest.entry = replace(manifest.entry, used_at=time.time() - idle_seconds, stored_bytes=stored_bytes)
    return manifest


def _life_seconds(entry: Entry) -> float:
    return min(entry.ttl_seconds, _LONGEST_SECONDS)


def _key(entry_id: str) -> str:
    if not is_id(entry_id):
        raise missing(entry_id)
    return _ENTRY + entry_id


def _attached(name: str) -> str:
    return "attached:" + check_name(name)
