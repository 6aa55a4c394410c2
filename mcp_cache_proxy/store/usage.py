"""Running totals for `mcp-cache stats`. They outlive the entries, and hold names and numbers only."""

import contextlib
import threading
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from mcp_cache_proxy.store.base import StoreError
from mcp_cache_proxy.support.system import make_private_dir, write_private

if TYPE_CHECKING:
    import sqlite3

type Key = tuple[str, str, str]
"""Server, tool and measure."""

_NAME_CHARS = 100
"""Names come from the server, and may be of any length."""
_LOCK_SECONDS = 1
"""Saving may hold up the proxy's exit, so it does not wait long for another proxy."""


class Usage:
    def __init__(self, cache_dir: Path) -> None:
        self._path = cache_dir / "usage.sqlite"
        self._unsaved: Counter[Key] = Counter()
        self._lock = threading.Lock()

    def add(self, server: str, tool: str, **measures: int) -> None:
        """Count in memory; `save` writes."""
        with self._lock:
            self._unsaved.update(
                {(server[:_NAME_CHARS], tool[:_NAME_CHARS], name): value for name, value in measures.items()}
            )

    def save(self) -> None:
        """Never fails: totals that cannot be written are dropped."""
        with self._lock:
            unsaved, self._unsaved = self._unsaved, Counter()
        if unsaved:
            with contextlib.suppress(StoreError), self._database() as database:
                database.executemany(
                    "INSERT INTO totals VALUES (?, ?, ?, ?) "
                    "ON CONFLICT (server, tool, measure) DO UPDATE SET value = value + excluded.value",
                    [(*key, value) for key, value in unsaved.items()],
                )

    def totals(self) -> dict[Key, int]:
        if not self._path.exists():
            return {}
        with self._database() as database:
            rows = database.execute("SELECT server, tool, measure, value FROM totals")
            return {(server, tool, measure): value for server, tool, measure, value in rows}

    @contextlib.contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        import sqlite3

        try:
            make_private_dir(self._path.parent)
            with contextlib.suppress(FileExistsError):
                write_private(self._path, b"")
            with contextlib.closing(sqlite3.connect(self._path, timeout=_LOCK_SECONDS)) as database, database:
                database.execute("PRAGMA synchronous = OFF")
                database.execute(
                    "CREATE TABLE IF NOT EXISTS totals "
                    "(server, tool, measure, value, PRIMARY KEY (server, tool, measure))"
                )
                yield database
        except (OSError, sqlite3.Error) as error:
            raise StoreError(f"Cannot use {self._path}: {error}. Deleting it starts the totals again.") from error
