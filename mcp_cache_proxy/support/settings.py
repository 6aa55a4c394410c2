"""What the user asked for, and the limits that follow from it."""

from pathlib import Path

from msgspec import Struct, field

from mcp_cache_proxy.support.client_names import client_named
from mcp_cache_proxy.support.limits import Limits, limits_for


class OAuthOptions(Struct, frozen=True):
    client_id: str | None = None
    client_secret: str | None = None
    scope: str | None = None
    callback_port: int | None = None


class Settings(Struct, frozen=True):
    """One field for each option of the proxy, and what it finds in its surroundings."""

    cache_dir: Path = field(default_factory=lambda: Path.home() / ".mcp-cache")
    store_url: str | None = None
    client: str | None = None
    max_tokens: int | None = None
    max_bytes: int = 900_000
    ttl_seconds: float = 3600
    max_disk_bytes: int = 10**9
    chunk_chars: int = 10_000
    compression: bool = True
    exempt: tuple[str, ...] = ()
    tools: str = "all"
    find: tuple[str, ...] = ()
    no_find: bool = False
    headers: tuple[str, ...] = ()
    header_templates: tuple[str, ...] = ()
    timeout_seconds: float | None = None
    oauth: OAuthOptions = OAuthOptions()
    no_browser: bool = False
    debug: bool = False
    model_dir: Path | None = None
    semantic: bool = False
    """Whether the extra and its model are there, so that the mode may be advertised."""
    reuse: tuple[str, ...] = ()
    reuse_across_runs: bool = False
    revalidate: tuple[str, ...] = ()
    hint_ttl: tuple[str, ...] = ()
    hint_scope: str | None = None
    hint_overwrite: bool = False
    claude_code_tokens: int | None = None
    """Claude Code's own MAX_MCP_OUTPUT_TOKENS."""

    def limits(self, client_name: str = "", tool_chars: int | None = None) -> Limits:
        """The limits for a client that gave this name, and a tool that declared `anthropic/maxResultSizeChars`."""
        client = self.client or client_named(client_name)
        return limits_for(client, self.max_tokens, self.max_bytes, self.claude_code_tokens, tool_chars)
