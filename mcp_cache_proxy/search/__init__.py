"""Searching a document, one file a mode."""

from mcp_cache_proxy.search.modes import Searcher, mode_of
from mcp_cache_proxy.search.page import Found, Page, Request

__all__ = ["Found", "Page", "Request", "Searcher", "mode_of"]
