"""`ResultCache`: the library, and the core that the relay and the commands call."""

import copy
import gc
import json
import re
import sys
import time
from collections.abc import Callable, Mapping
from os import PathLike
from pathlib import Path
from typing import Literal, Self

import msgspec

from mcp_cache_proxy.search.semantic import model
from mcp_cache_proxy.search.text import words
from mcp_cache_proxy.store import Store, open_store
from mcp_cache_proxy.store.scope import scope_of
from mcp_cache_proxy.store.usage import Usage
from mcp_cache_proxy.support import jsontext, log, surroundings, system
from mcp_cache_proxy.support.cancellation import Cancelled
from mcp_cache_proxy.support.client_names import CLIENT_NAMES
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.guard import guarded
from mcp_cache_proxy.support.jsontext import Json
from mcp_cache_proxy.support.limits import Limits
from mcp_cache_proxy.support.settings import Settings
from mcp_cache_proxy.tools import replacing
from mcp_cache_proxy.tools.arrival import Arrival, Outcome
from mcp_cache_proxy.tools.context import Context
from mcp_cache_proxy.tools.definitions import FIND_ARGUMENT, definitions
from mcp_cache_proxy.tools.injected import ToolCall

_DEFAULTS = Settings()


class ResultCache:
    """Stores large tool results, and answers the tools that search them. Any thread may call any method."""

    def __init__(
        self,
        *,
        cache_dir: str | PathLike[str] | None = None,
        store_url: str | None = None,
        client: str | None = None,
        max_tokens: int | None = None,
        max_bytes: int = _DEFAULTS.max_bytes,
        ttl_seconds: float = _DEFAULTS.ttl_seconds,
        max_disk_bytes: int = _DEFAULTS.max_disk_bytes,
        chunk_chars: int = _DEFAULTS.chunk_chars,
        compression: bool = True,
        tools: Literal["all", "minimal"] = "all",
        model_dir: str | PathLike[str] | None = None,
    ) -> None:
        """The proxy's options, by their Python names. Raises ValueError."""
        model_path = None if model_dir is None else Path(model_dir)
        settings = Settings(
            cache_dir=Settings().cache_dir if cache_dir is None else Path(cache_dir).expanduser().absolute(),
            store_url=store_url,
            client=client,
            max_tokens=max_tokens,
            max_bytes=max_bytes,
            ttl_seconds=ttl_seconds,
            max_disk_bytes=max_disk_bytes,
            chunk_chars=chunk_chars,
            compression=compression,
            tools=tools,
            model_dir=model_path,
            semantic=model.is_ready(model_path),
        )
        _check(settings)
        try:
            store = open_store(settings)
        except UserError as error:
            raise ValueError(f"store_url: {error}") from None
        self.context = Context(settings, store, Usage(settings.cache_dir), _own_scope)

    @classmethod
    def for_server(
        cls,
        settings: Settings,
        store: Store,
        usage: Usage,
        scope: Callable[[bytes], str],
        aliases: Callable[[], Mapping[str, str]],
    ) -> Self:
        """The relay's cache. `scope` makes its server's scope from a salt; `aliases` renames our tools."""
        cache = cls.__new__(cls)
        cache.context = Context(settings, store, usage, scope, aliases)
        return cache

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def shrink(self, result: Json, tool: str = "", find: str | None = None, arguments: Json | None = None) -> Json:
        """What to show the model: the result itself if it fits, else its summary. With `find`, that query's answer."""
        arrival = Arrival(
            line=_encoded({"jsonrpc": "2.0", "id": 0, "result": result}) + b"\n",
            limits=self.context.settings.limits(),
            server="library",
            tool=tool,
            arguments=_encoded(arguments),
            find=find,
        )
        if self.passes(arrival) or (line := self.replace(arrival).line) is None:
            return result
        replacement: Json = jsontext.loads(line, dict)["result"]
        return replacement

    def tool_definitions(self) -> list[Json]:
        """The tools to offer the model beside the server's own, as in a `tools/list` result."""
        return copy.deepcopy(definitions(self.context.settings))

    def with_find(self, definition: Json) -> Json:
        """One of the server's tools, with the `find` argument unless it has its own. The server must not get it."""
        schema = definition["inputSchema"]
        if "find" in (properties := schema.get("properties", {})):
            return definition
        return definition | {"inputSchema": schema | {"properties": properties | {"find": dict(FIND_ARGUMENT)}}}

    def call_tool(self, name: str, arguments: Json | None = None) -> Json:
        """The result of one of those tools. A mistake in the call is a result with `isError`, for the model to read."""
        return self.answer(name, arguments, self.context.settings.limits())

    def close(self) -> None:
        """End the worker processes, and save the totals. What is stored stays until it expires."""
        self.context.workers.close()
        self.context.usage.save()

    # The relay works on the server's line, so that nothing is encoded again.

    def passes(self, arrival: Arrival) -> bool:
        """Whether the line can be sent on without `replace`. It neither waits nor fails."""
        return guarded("relaying a result unchanged", lambda: replacing.passes(arrival), lambda _: True)

    def replace(self, arrival: Arrival) -> Outcome:
        """Store the result, and say what stands in for it. If that fails, the server's own line is to be sent."""
        started = time.perf_counter()
        try:
            outcome = guarded(
                "relaying a result unchanged", lambda: replacing.replace(arrival, self.context), lambda _: Outcome()
            )
        except Cancelled:
            raise
        except UserError as error:
            log.log(f"relaying an oversized result unchanged. {error}")
            return Outcome()
        if outcome.line is not None:
            _debug(f"summarised {len(arrival.line):,} bytes from {arrival.tool} for {arrival.limits.client}", started)
        return outcome

    def answer(
        self, name: str, arguments: object, limits: Limits, progress: Callable[[float], None] = lambda _: None
    ) -> Json:
        """The result of one of our tools. It never fails. `progress` is told how much is done, from 0 to 1."""
        started = time.perf_counter()
        result = ToolCall(self.context, limits, progress).answer(name, arguments)
        _debug(f"answered {name}", started)
        return result

    def rest(self) -> None:
        """Give back the memory and the processes that can be had again when needed."""
        self.context.responses.rest()
        # Each small object that outlives a large result holds on to a megabyte around it.
        re.purge()
        words.forget()
        sys._clear_internal_caches()
        gc.collect()
        system.release_memory()


def _check(settings: Settings) -> None:
    for name, choices in (("client", CLIENT_NAMES), ("tools", ("all", "minimal"))):
        if getattr(settings, name) not in (None, *choices):
            raise ValueError(f"{name} must be one of {', '.join(choices)}")
    for name in ("max_tokens", "max_bytes", "ttl_seconds", "max_disk_bytes", "chunk_chars"):
        if (value := getattr(settings, name)) is not None and value <= 0:
            raise ValueError(f"{name} must be more than zero")


def _encoded(value: object) -> bytes:
    """Values that JSON has no type for, such as an SDK's URLs, become strings."""
    try:
        return msgspec.json.encode(value, enc_hook=str)
    except UnicodeEncodeError:  # A lone surrogate, which only an escape can spell.
        return json.dumps(value, default=str).encode()


def _own_scope(salt: bytes) -> str:
    """A program's results are listed together as long as it is started in the same way."""
    return scope_of(salt, sys.argv[:1], surroundings.working_folder(), surroundings.server_environment())


def _debug(text: str, started: float) -> None:
    log.debug(f"{text} in {1000 * (time.perf_counter() - started):.1f} ms")
