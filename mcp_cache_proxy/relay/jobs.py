"""The work that takes a thread: summarising a result, and answering one of our tools."""

import functools
import importlib
import threading

import anyio

from mcp_cache_proxy.api import ResultCache
from mcp_cache_proxy.protocol import messages
from mcp_cache_proxy.protocol.actions import Inspect, RunTool
from mcp_cache_proxy.relay.threads import in_thread
from mcp_cache_proxy.relay.wires import Wires
from mcp_cache_proxy.support import system
from mcp_cache_proxy.tools.arrival import Arrival

_RESULTS_AT_ONCE = 4


class Jobs:
    def __init__(self, wires: Wires, cache: ResultCache) -> None:
        self._wires, self._cache, self.context = wires, cache, cache.context
        system.keep_heaps_short()
        importlib.import_module("sqlite3")  # For the totals. Imported after a large result, it would pin its memory.
        self._slots = threading.Semaphore(_RESULTS_AT_ONCE)
        self._tool_threads = anyio.CapacityLimiter(64)

    def inspect(self, action: Inspect) -> None:
        """Runs in the thread that read the line, so that a result which passes keeps its place in the stream."""
        replay = action.replay
        arrival = Arrival(
            line=messages.replace_at(action.line, action.path, replay.result) if replay else action.line,
            path=action.path,
            payload=replay.result if replay else action.result,
            limits=action.limits,
            server=self._wires.session.server_name,
            tool=action.tool,
            response_id=action.response_id,
            note=replay.note if replay else "",
        )
        if self._cache.passes(arrival):
            self._wires.to_client.write(action.line)
        else:
            self._slots.acquire()  # With a slow client, stop reading instead of piling results up.
            self._wires.inbox.put(functools.partial(self._summarise, action, arrival))

    def rest(self) -> None:
        self._cache.rest()

    async def run_tool(self, call: RunTool) -> None:
        await in_thread(self._answer, call, limiter=self._tool_threads)
        self._wires.tool_slots.release()

    def _answer(self, call: RunTool) -> None:
        def progress(done: float) -> None:
            if isinstance(call.progress_token, str | int):
                params = {"progressToken": call.progress_token, "progress": round(done, 3), "total": 1}
                self._wires.to_client.write(messages.encode({"method": "notifications/progress", "params": params}))

        self._wires.reply_to(call, self._cache.answer(call.name, call.arguments, call.limits, progress))

    async def _summarise(self, action: Inspect, arrival: Arrival) -> None:
        outcome = await in_thread(self._cache.replace, arrival)
        if outcome.response_id:
            with self._wires.lock:
                self._wires.session.issued(outcome.response_id)
        await in_thread(self._wires.to_client.write, outcome.line or action.line)
        self._slots.release()
