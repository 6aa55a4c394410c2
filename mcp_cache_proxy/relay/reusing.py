"""The wires with the repeat-call cache between the session and the server. Its slow steps run in threads."""

import os
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TYPE_CHECKING, assert_never

from msgspec.structs import replace

from mcp_cache_proxy.protocol.actions import Action, Inspect, RunTool, ToServer
from mcp_cache_proxy.relay.session import Session
from mcp_cache_proxy.relay.wires import Wires, log
from mcp_cache_proxy.reuse import definitions, report
from mcp_cache_proxy.reuse.layer import Layer
from mcp_cache_proxy.reuse.steps import Announce, Deliver, Forget, Look, Probe, Save, Step
from mcp_cache_proxy.support.jsontext import Buffer
from mcp_cache_proxy.support.settings import Settings
from mcp_cache_proxy.transport.upstream import Upstream

if TYPE_CHECKING:
    from mcp_cache_proxy.tools.context import Context

TICK_SECONDS = 2

_SETTLE_SECONDS = 1.5


class ReusingWires(Wires):
    def __init__(self, server: Upstream, session: Session, settings: Settings) -> None:
        super().__init__(server, session)
        self.layer = Layer(settings, os.urandom(6).hex())
        self._debug = settings.debug
        self._store_threads, self._origin_threads = ThreadPoolExecutor(16), ThreadPoolExecutor(16)
        self._sender, self._announcer, self._sweeper = (ThreadPoolExecutor(1) for _ in range(3))
        self._unfinished: set[Future[None]] = set()

    def attach(self, context: Context) -> None:
        from mcp_cache_proxy.relay.reuse_jobs import ReuseJobs

        self._jobs = ReuseJobs(self, self.layer, context)
        threading.Thread(target=self._tick, daemon=True).start()

    def settle(self) -> None:
        deadline = time.monotonic() + _SETTLE_SECONDS
        while (unfinished := self._unfinished.copy()) and (seconds := deadline - time.monotonic()) > 0:
            wait(unfinished, seconds)

    def finish(self) -> None:
        with self.lock:
            closing_line = report.closing_line(self.layer.cache.counts)
        log(closing_line)
        self._jobs.count_hits()
        self._spawn(self._store_threads, self._jobs.close)
        self.settle()

    def _on_client_line(self, line: Buffer) -> None:
        try:
            with self.lock:
                actions = self.session.from_client(line)
                onward = bool(actions) and isinstance(actions[0], ToServer)
                steps = self.layer.from_client(line, time.time()) if onward else []
        except Exception as error:
            self._distrust(error)
            self.server.send(line)
            return
        if onward:
            self._take(steps, may_block=True)
        elif actions and isinstance(call := actions[0], RunTool) and call.name in definitions.NAMES:
            self.tool_slots.acquire()
            self._spawn(self._store_threads, self._answer, call)
        else:
            self.perform(actions)

    def _on_server_line(self, line: Buffer) -> None:
        steps: Sequence[Step] = [Deliver(line)]
        try:
            with self.lock:
                steps = self.layer.from_server(line, time.time())
        except Exception as error:
            self._distrust(error)
        self._take(steps)

    def _take(self, steps: Sequence[Step], may_block: bool = False) -> None:
        """Only the client's thread may wait for the server to read: the server may be waiting for us to."""
        for step in steps:
            match step:
                case ToServer() if may_block:
                    self.server.send(step.line)
                case ToServer():
                    self._spawn(self._sender, self.server.send, step.line)
                case Deliver():
                    self._deliver(step)
                case Probe():
                    self._spawn(self._origin_threads, self._work, step)
                case Announce():  # In order, so that a write's start cannot void what was kept after its end.
                    self._spawn(self._announcer, self._work, step)
                case Look() | Save() | Forget():
                    self._spawn(self._store_threads, self._work, step)
                case _:
                    assert_never(step)

    def _answer(self, call: RunTool) -> None:
        try:
            self._jobs.answer(call)
        finally:
            self.tool_slots.release()

    def _work(self, step: Look | Probe | Save | Forget | Announce) -> None:
        self._take(self._jobs.run(step))
        if isinstance(step, Save | Announce):
            self._sweeper.submit(self._jobs.tidy, step)

    def _deliver(self, step: Deliver) -> None:
        def decide(line: Buffer) -> list[Action]:
            actions = self.session.from_server(line)
            return [replace(item, replay=step.replay) if isinstance(item, Inspect) else item for item in actions]

        self._relay(step.line, decide, self.to_client.write)
        if self._debug and step.replay:
            log(f"reused {len(step.replay.result):,} bytes: {step.replay.note}")

    def _spawn(self, threads: ThreadPoolExecutor, job: Callable[..., None], *args: object) -> None:
        def run() -> None:
            self.ready.wait()
            try:
                job(*args)
            except Exception as error:
                self._distrust(error)

        future = threads.submit(run)
        self._unfinished.add(future)
        future.add_done_callback(self._unfinished.discard)

    def _tick(self) -> None:
        while True:
            time.sleep(TICK_SECONDS)
            with self.lock:
                steps = self.layer.tick(time.time())
            self._take(steps)
            self._jobs.housekeep()

    def _distrust(self, error: Exception) -> None:
        """What we failed to follow may have been a write."""
        log(f"dropping the cached answers after an internal {type(error).__name__}")
        with self.lock:
            steps = self.layer.lost_track(time.time())
        self._take(steps)
