"""Cache hints: `ttlMs` and `cacheScope`, which tell a client how long it may keep a result."""

from msgspec import Raw

from mcp_cache_proxy.protocol import messages
from mcp_cache_proxy.protocol.messages import dig
from mcp_cache_proxy.support.jsontext import Buffer, Json
from mcp_cache_proxy.support.settings import Settings
from mcp_cache_proxy.support.units import parse_duration

CACHEABLE = (
    "server/discover",
    "tools/list",
    "prompts/list",
    "resources/list",
    "resources/templates/list",
    "resources/read",
)


def parse_hint(text: str) -> tuple[str, int]:
    """The method and milliseconds in a `--hint-ttl` value. Raises ValueError."""
    method, equals, duration = text.partition("=")
    if not equals or method not in (*CACHEABLE, "default"):
        raise ValueError(f"give METHOD=DURATION, where METHOD is default or one of {', '.join(CACHEABLE)}")
    return method, round(parse_duration(duration) * 1000)


class Hints:
    def __init__(self, settings: Settings) -> None:
        given = dict(map(parse_hint, settings.hint_ttl))
        ttls = {method: given.get(method, given.get("default", 0)) for method in CACHEABLE}
        self._ttls_ms = {method: ttl for method, ttl in ttls.items() if ttl or not given}
        """The methods that we stamp. With a scope alone, that is all of them."""
        self._scope, self._overwrite = settings.hint_scope, settings.hint_overwrite

    def stamp(self, line: Buffer, method: str, result: Raw) -> Buffer:
        """The line itself where there is nothing to change."""
        if method not in self._ttls_ms or not messages.is_object(result):
            return line
        fields = messages.fields_of(result)
        if dig(fields, "resultType") not in (None, "complete"):
            return line
        own_ttl, own_scope = dig(fields, "ttlMs"), dig(fields, "cacheScope")
        has_own = type(own_ttl) in (int, float) and own_ttl > 0
        ttl = own_ttl if has_own and not (self._overwrite and self._ttls_ms[method]) else self._ttls_ms[method]
        scope = self._scope or own_scope or "private"
        if (ttl, scope) == (own_ttl, own_scope):
            return line
        hints: Json = {"ttlMs": ttl, "cacheScope": scope}
        return messages.replace_at(line, ("result",), fields | hints)
