"""What jobs work with. Each part is imported when it is first needed, so the proxy starts fast and stays small."""

import gc
import importlib
import threading
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from mcp_cache_proxy.support import system
from mcp_cache_proxy.support.jsontext import Buffer
from mcp_cache_proxy.support.settings import Settings
from mcp_cache_proxy.transport.upstream import Upstream

if TYPE_CHECKING:
    from mcp_cache_proxy.api import ResultCache
    from mcp_cache_proxy.relay.stored_answers import StoredAnswers
    from mcp_cache_proxy.store import Store
    from mcp_cache_proxy.store.usage import Usage


class Once[T]:
    """A value that the first thread to ask for it makes, while the others wait. After a failure the next one tries."""

    def __init__(self, make: Callable[[], T]) -> None:
        self.made: T | None = None
        self._make, self._lock = make, threading.Lock()

    def __call__(self) -> T:
        with self._lock:
            if self.made is None:
                self.made = self._make()
            return self.made


class Services:
    def __init__(
        self,
        settings: Settings,
        upstream: Upstream,
        aliases: Callable[[], Mapping[str, str]],
        to_client: Callable[[Buffer], None],
        on_load: Callable[[], object],
    ) -> None:
        """`on_load` is called before large results are first worked on."""
        self._settings, self._upstream, self._aliases, self._on_load = settings, upstream, aliases, on_load
        self.to_client = to_client
        self.store, self.usage = Once(self._open_store), Once(self._open_usage)
        self.cache, self.answers = Once(self._load_cache), Once(self._open_answers)

    def _open_store(self) -> Store:
        from mcp_cache_proxy.store import open_store

        return open_store(self._settings)

    def _open_usage(self) -> Usage:
        self.store()  # One thread at a time imports the package.
        from mcp_cache_proxy.store.usage import Usage

        return Usage(self._settings.cache_dir)

    def _load_cache(self) -> ResultCache:
        self._on_load()
        store, usage = self.store(), self.usage()
        from mcp_cache_proxy.api import ResultCache

        system.keep_heaps_short()
        importlib.import_module("sqlite3")  # For the totals. Imported after a large result, it would pin its memory.
        cache = ResultCache.for_server(self._settings, store, usage, self._upstream.scope, self._aliases)
        gc.freeze()
        return cache

    def _open_answers(self) -> StoredAnswers:
        store = self.store()
        from mcp_cache_proxy.relay.stored_answers import StoredAnswers
        from mcp_cache_proxy.reuse.rules import Rules

        return StoredAnswers(store, self._upstream.scope(store.salt()), Rules(self._settings.reuse).longest_seconds)
