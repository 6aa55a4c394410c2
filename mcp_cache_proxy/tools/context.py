"""What one cache's summaries and tools share."""

from collections.abc import Callable, Mapping
from functools import cached_property

from mcp_cache_proxy.store import Entry, Store
from mcp_cache_proxy.store.usage import Usage
from mcp_cache_proxy.support.jsontext import dumps
from mcp_cache_proxy.support.settings import Settings
from mcp_cache_proxy.support.worker import Workers
from mcp_cache_proxy.tools.history import History
from mcp_cache_proxy.tools.responses import Responses

_BYTES_PER_TOKEN = 3
"""On the cautious side for our replies, in any script."""


class Context:
    def __init__(
        self,
        settings: Settings,
        store: Store,
        usage: Usage,
        scope: Callable[[bytes], str],
        aliases: Callable[[], Mapping[str, str]] = dict,
    ) -> None:
        self.settings, self.store, self.usage = settings, store, usage
        self.workers = Workers()
        self.responses = Responses(store, self.workers, settings.model_dir)
        self.history = History()
        self._scope, self._aliases = scope, aliases

    @cached_property
    def scope(self) -> str:
        """Raises StoreError."""
        return self._scope(self.store.salt())

    def count_read(self, entry: Entry, measure: str, text: str, **others: int) -> None:
        """Add words of ours to the totals. Their size will do for that, and spares each reply an estimate."""
        self.usage.add(entry.server, entry.tool, **{measure: len(text.encode()) // _BYTES_PER_TOKEN}, **others)

    def name_of(self, tool: str) -> str:
        """One of our tools, as it is listed."""
        return self._aliases().get(tool, tool)

    def call(self, tool: str, **arguments: object) -> str:
        """A call to one of our tools, spelled so that the model can make it as it stands."""
        spelled = ", ".join(f"{name}={dumps(value)}" for name, value in arguments.items() if value is not None)
        return f"{self.name_of(tool)}({spelled})"
