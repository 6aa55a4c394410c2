"""Understanding a payload: unwrap it, recognise each part, outline it, and split it into passages."""

from mcp_cache_proxy.formats.base import Example, Focus, Hit, View
from mcp_cache_proxy.formats.document import Document

__all__ = ["Document", "Example", "Focus", "Hit", "View"]
