"""Where responses are kept."""

import importlib
from typing import TYPE_CHECKING

from mcp_cache_proxy.store.address import check_store_url

if TYPE_CHECKING:
    from mcp_cache_proxy.settings import Settings
    from mcp_cache_proxy.store.base import (
        Damaged,
        Entry,
        Gone,
        Incomplete,
        Store,
        StoreError,
        Unavailable,
        is_id,
        new_id,
    )
    from mcp_cache_proxy.store.files import FileStore
else:

    def __getattr__(name):
        """Import on first use: the option parser calls `check_store_url` before the server is started."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{'files' if name == 'FileStore' else 'base'}"), name)


__all__ = [
    "Damaged",
    "Entry",
    "FileStore",
    "Gone",
    "Incomplete",
    "Store",
    "StoreError",
    "Unavailable",
    "check_store_url",
    "is_id",
    "new_id",
    "open_store",
]


def open_store(settings: "Settings") -> "Store":
    """The store that the settings name. Opening it touches neither disk nor network. Raises UserError for a bad URL."""
    from mcp_cache_proxy.store.files import FileStore

    files = FileStore(settings.cache_dir, settings.max_disk_bytes, settings.compression)
    if not settings.store_url:
        return files

    from mcp_cache_proxy.store.fallback import FallbackStore
    from mcp_cache_proxy.store.redis import RedisStore

    return FallbackStore(RedisStore(check_store_url(settings.store_url), settings.compression), files)
