"""What the summary and the tools need of the running proxy."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

from mcp_cache_proxy.store import Store
from mcp_cache_proxy.store.scope import scope_of
from mcp_cache_proxy.store.usage import Usage
from mcp_cache_proxy.support.jsontext import dumps
from mcp_cache_proxy.support.settings import Settings
from mcp_cache_proxy.support.worker import Workers
from mcp_cache_proxy.tools.changes import History
from mcp_cache_proxy.tools.responses import Responses


class Context:
    def __init__(
        self,
        settings: Settings,
        store: Store,
        usage: Usage,
        command: Sequence[str] = (),
        aliases: Callable[[], Mapping[str, str]] = dict,
        scope: Callable[[bytes], str] | None = None,
    ) -> None:
        self.settings, self.store = settings, store
        self.workers = Workers()
        self.responses = Responses(store, self.workers, settings.model_dir)
        self.history = History(self.responses)
        self.usage = usage
        self._command, self._aliases, self._scope = command, aliases, scope

    @cached_property
    def scope(self) -> str:
        """Raises StoreError."""
        if self._scope:
            return self._scope(self.store.salt())
        return scope_of(self.store.salt(), self._command, os.path.realpath(os.curdir), os.environ)

    def call(self, tool: str, **arguments: object) -> str:
        """A call to one of our tools, spelled so that the model can make it as it stands."""
        spelled = ", ".join(f"{name}={dumps(value)}" for name, value in arguments.items())
        return f"{self._aliases().get(tool, tool)}({spelled})"
