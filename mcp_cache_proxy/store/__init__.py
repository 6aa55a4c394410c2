"""Where responses are kept."""

from mcp_cache_proxy.settings import Settings
from mcp_cache_proxy.store.base import Damaged, Entry, Gone, Store, StoreError, is_id, new_id
from mcp_cache_proxy.store.files import FileStore

__all__ = ["Damaged", "Entry", "FileStore", "Gone", "Store", "StoreError", "is_id", "new_id", "open_store"]


def open_store(settings: Settings) -> Store:
    """The store that the settings name. Opening it touches neither disk nor network."""
    return FileStore(settings.cache_dir, settings.max_disk_bytes, settings.compression)
