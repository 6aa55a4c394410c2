"""The work that takes a thread: summarising a result, and answering one of our tools."""

import copy
import functools
import gc
import importlib
import re
import sys
import threading
import time

import anyio
from msgspec.structs import replace

from mcp_cache_proxy.protocol import messages
from mcp_cache_proxy.protocol.actions import Inspect, RunTool
from mcp_cache_proxy.protocol.result import Result
from mcp_cache_proxy.relay.threads import in_thread
from mcp_cache_proxy.relay.wires import Wires, log
from mcp_cache_proxy.search.text import words
from mcp_cache_proxy.store import Entry, StoreError, new_id
from mcp_cache_proxy.support import system, tokens
from mcp_cache_proxy.support.limits import Limits
from mcp_cache_proxy.tools import oversize
from mcp_cache_proxy.tools.changes import History
from mcp_cache_proxy.tools.context import Context
from mcp_cache_proxy.tools.injected import ToolCall
from mcp_cache_proxy.tools.responses import Response
from mcp_cache_proxy.tools.summary import Summary

_RESULTS_AT_ONCE = 4


class Jobs:
    def __init__(self, wires: Wires, context: Context) -> None:
        self._wires, self.context = wires, context
        system.keep_heaps_short()
        importlib.import_module("sqlite3")  # For the totals. Imported after a large result, it would pin its memory.
        self._slots = threading.Semaphore(_RESULTS_AT_ONCE)
        self._tool_threads = anyio.CapacityLimiter(64)

    def inspect(self, action: Inspect) -> None:
        """Runs in the thread that read the line, so that a result which passes keeps its place in the stream."""
        try:
            result = Result(action.result, action.path)
            passes = oversize.passes(result, action.limits)
        except Exception:  # Whatever it is, it is no tool result that we can read.
            passes = True
        if passes:
            self._wires.to_client.write(action.line)
        else:
            self._slots.acquire()  # With a slow client, stop reading instead of piling results up.
            self._wires.inbox.put(functools.partial(self._summarise, action, result))

    def rest(self) -> None:
        self.context.responses.rest()
        # Each small object that outlives a large result holds on to a megabyte around it.
        re.purge()
        words.forget()
        (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()
        gc.collect()
        system.release_memory()

    async def run_tool(self, call: RunTool) -> None:
        await in_thread(self._answer, call, limiter=self._tool_threads)
        self._wires.tool_slots.release()

    def _answer(self, call: RunTool) -> None:
        started = time.perf_counter()

        def progress(done: float) -> None:
            if isinstance(call.progress_token, str | int):
                params = {"progressToken": call.progress_token, "progress": round(done, 3), "total": 1}
                self._wires.to_client.write(messages.encode({"method": "notifications/progress", "params": params}))

        result = ToolCall(self.context, call.limits, progress).answer(call.name, call.arguments)
        self._wires.reply_to(call, result)
        self._debug(f"answered {call.name}", started)

    async def _summarise(self, action: Inspect, result: Result) -> None:
        line, started = action.line, time.perf_counter()
        try:
            if not await in_thread(oversize.passes_by_count, result, action.limits, self.context):
                line = await self._replace(action, result)
                self._debug(
                    f"summarised {len(action.line):,} bytes from {action.tool} for {action.limits.client}", started
                )
        except Exception as error:
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            cause = str(error) if isinstance(error, StoreError) else f"Internal {type(error).__name__}."
            log(f"relaying an oversized result unchanged. {cause}")
        await in_thread(self._wires.to_client.write, line)
        self._slots.release()

    async def _replace(self, action: Inspect, result: Result) -> bytes:
        context = self.context
        if replay := action.replay:  # What is stored and searched is the server's result, without our note.
            action = replace(action, line=await in_thread(messages.replace_at, action.line, action.path, replay.result))
            result = await in_thread(Result, replay.result)
            context = copy.copy(context)
            context.history = History(context.responses)  # "Nothing changed" would claim a look that nobody took.
        response = await in_thread(self._describe, action, result)
        entry = response.entry
        async with anyio.create_task_group() as tasks:  # Compression needs no interpreter lock, so the two overlap.
            tasks.start_soon(in_thread, context.store.put, entry, action.line)
            summary = await in_thread(Summary, response, action.limits, context)
        if replay:
            summary.text = _noted(summary.text, replay.note, action.limits)
        context.responses.keep(response)
        if summary.change:
            context.history.supersede(summary.change.earlier_id, response)
        with self._wires.lock:
            self._wires.session.issued(entry.id)
        context.usage.add(
            entry.server,
            entry.tool,
            results=1,
            result_tokens=entry.tokens,
            summary_tokens=tokens.estimate(summary.text),
        )
        return messages.replace_at(action.line, action.path, summary.replacement())

    def _describe(self, action: Inspect, result: Result) -> Response:
        self.context.responses.make_room(len(action.line))
        entry = Entry(
            id=action.response_id or new_id(),
            scope=self.context.scope,
            server=self._wires.session.server_name[:200],
            tool=action.tool[:200],
            path=action.path,
            size_bytes=len(action.line),
            tokens=sum(map(tokens.estimate, result.texts)),
            created_at=time.time(),
            ttl_seconds=self.context.settings.ttl_seconds,
        )
        return Response(entry, result, self.context.workers)

    def _debug(self, text: str, started: float) -> None:
        if self.context.settings.debug:
            log(f"{text} in {1000 * (time.perf_counter() - started):.1f} ms")


def _noted(summary: str, note: str, limits: Limits) -> str:
    """Under a very low limit, the summary's last lines make room."""
    lines = summary.split("\n")
    while len(lines) > 1 and not limits.fits("\n".join([*lines, note])):
        lines.pop()
    return "\n".join([*lines, note])
