"""Mode `semantic`: passages ranked by meaning. Only the worker imports `scoring`, `vectors` and `encoder`."""

from mcp_cache_proxy.search.semantic.fallback import is_worth_trying
from mcp_cache_proxy.search.semantic.search import Progress, SemanticSearch, Shelf

__all__ = ["Progress", "SemanticSearch", "Shelf", "is_worth_trying"]
