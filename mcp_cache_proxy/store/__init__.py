"""Where responses are kept."""

from mcp_cache_proxy.store.base import Damaged, Entry, Gone, Incomplete, Store, StoreError, Unavailable, is_id, new_id
from mcp_cache_proxy.store.files import FileStore
from mcp_cache_proxy.support.settings import Settings

__all__ = [
    "Damaged",
    "Entry",
    "FileStore",
    "Gone",
    "Incomplete",
    "Store",
    "StoreError",
    "Unavailable",
    "is_id",
    "listable",
    "new_id",
    "open_store",
]


def open_store(settings: Settings) -> Store:
    """The store that the settings name. Opening it touches neither disk nor network. Raises UserError for a bad URL."""
    files = FileStore(settings.cache_dir, settings.max_disk_bytes, settings.compression)
    if not settings.store_url:
        return files

    from mcp_cache_proxy.store.fallback import FallbackStore
    from mcp_cache_proxy.store.redis import RedisStore
    from mcp_cache_proxy.support.redis_url import check_store_url

    return FallbackStore(RedisStore(check_store_url(settings.store_url), settings.compression), files)


def listable(store: Store) -> tuple[list[Entry], str]:
    """The responses that can be shown now, and why others are missing if they are."""
    try:
        return store.entries(), ""
    except Incomplete as incomplete:
        return incomplete.entries, str(incomplete)
