"""Entries and payloads for the stores' tests, stress script and benchmark."""

import random
import time

from mcp_cache_proxy.store import Entry, new_id, open_store
from mcp_cache_proxy.support.settings import Settings

_WORDS = ["order", "paid", "shipped", "parcel", "refund", "invoice", "basket", "courier", "delayed", "warehouse"]


def store_at(folder, url=None, **settings):
    return open_store(Settings(cache_dir=folder, store_url=url, **settings))


def entry_for(data, **fields):
    usual = {"id": new_id(), "scope": "s", "server": "shop", "tool": "read", "created_at": time.time()}
    return Entry(**usual | {"size_bytes": len(data), "ttl_seconds": 600} | fields)


def put(store, data=b"payload", **fields):
    entry = entry_for(data, **fields)
    store.put(entry, data)
    return entry.id


def noise(size_bytes, seed=0):
    """Bytes that do not compress."""
    return random.Random(seed).randbytes(size_bytes)


def log_text(size_bytes=200_000, seed=0):
    """A log that is oversized for every client, with the word `needle` once, in its last line."""
    chance, lines, size = random.Random(seed), [], 0
    while size < size_bytes:
        lines.append(f"{len(lines):07} {' '.join(chance.choices(_WORDS, k=8))} ref={chance.getrandbits(32):08x}\n")
        size += len(lines[-1])
    return "".join(lines) + f"needle number {seed}\n"


def eventually(check, seconds=30):
    deadline = time.monotonic() + seconds
    while not (outcome := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return outcome
