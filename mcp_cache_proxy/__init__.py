"""A transparent MCP proxy that turns oversized tool results into summaries the model can search."""

TYPE_CHECKING = False  # Importing `typing` for this would come before the server's start.
if TYPE_CHECKING:
    from mcp_cache_proxy.api import ResultCache

__all__ = ["ResultCache"]
__version__ = "0.2.0"


def __getattr__(name: str) -> type[ResultCache]:
    """The library is imported on first use, so that the proxy starts without it."""
    if name != "ResultCache":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from mcp_cache_proxy.api import ResultCache

    return ResultCache
