"""The repeat-call cache's slow work: the store, the origin and its two tools. None of it holds the session's lock."""

import contextlib
import time
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import assert_never

from mcp_cache_proxy.protocol import messages
from mcp_cache_proxy.protocol.actions import RunTool
from mcp_cache_proxy.relay.wires import Wires, log
from mcp_cache_proxy.reuse import report, urls
from mcp_cache_proxy.reuse.cache import VALIDATED_SECONDS
from mcp_cache_proxy.reuse.layer import Layer
from mcp_cache_proxy.reuse.shelf import Shelf
from mcp_cache_proxy.reuse.steps import Announce, Answer, Forget, Look, Probe, Save, Step, Tag
from mcp_cache_proxy.store import StoreError
from mcp_cache_proxy.support import jsontext
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.units import plural
from mcp_cache_proxy.tools.arguments import Arguments
from mcp_cache_proxy.tools.context import Context


class ReuseJobs:
    def __init__(self, wires: Wires, layer: Layer, context: Context) -> None:
        self._wires, self._layer, self._cache, self._context = wires, layer, layer.cache, context
        self._across_runs = context.settings.reuse_across_runs
        self._unannounced = False
        """The store missed a write. It is told again until it has heard."""
        self._complaint = ""

    def run(self, step: Look | Probe | Save | Forget | Announce) -> list[Step]:
        """Whatever fails, the steps that follow are returned, so that no call is left unanswered."""
        match step:
            case Look():
                return self._look(step)
            case Probe():
                return self._probe(step)
            case Save():
                stored_id = None
                with self._tolerated():
                    stored_id = self._shelf.save(step.answer, step.result, self._wires.session.server_name)
                with self._wires.lock:
                    self._cache.memory.saved(step.answer, stored_id)
            case Forget():
                with self._tolerated():
                    self._context.store.delete(self._shelf.shared_id(step.key))
            case Announce():
                self._announce()
            case _:
                assert_never(step)
        return step.then

    def tidy(self, after: Save | Announce) -> None:
        with self._tolerated():
            if isinstance(after, Announce):
                self._shelf.sweep()
            elif after.answer.shared:
                self._shelf.trim()

    def answer(self, call: RunTool) -> None:
        try:
            text, failed = self._stats() if call.name == "cache_stats" else self._invalidate(call.arguments), False
        except UserError as error:
            text, failed = str(error), True
        self._wires.reply_to(call, messages.own_result([text], failed))

    def count_hits(self) -> bool:
        with self._wires.lock:
            hits, self._cache.hits_by_tool = self._cache.hits_by_tool, Counter()
        for tool, count in hits.items():
            self._context.usage.add(self._wires.session.server_name, tool, reuse_hits=count)
        return bool(hits)

    def housekeep(self) -> None:
        if self._unannounced:
            self._announce()
        with self._wires.lock:
            discarded, self._cache.memory.discarded = self._cache.memory.discarded, []
        with self._tolerated():
            for stored_id in discarded:
                self._context.store.delete(stored_id)
        if self.count_hits():
            self._context.usage.save()

    def close(self) -> None:
        with self._wires.lock:
            self._cache.drop(Tag())
            self._unannounced |= self._across_runs and self._layer.writes.running(time.time())
        self.housekeep()

    @cached_property
    def _shelf(self) -> Shelf:
        seconds = max(self._layer.rules.longest_seconds, VALIDATED_SECONDS)
        return Shelf(self._context.store, self._context.scope, seconds)

    def _look(self, look: Look) -> list[Step]:
        stamp = stored = None
        with self._tolerated():
            current = self._shelf.stamp(look.call.tags) if self._across_runs else ""
            stamp, stored = current, self._shelf.find(look.call, look.held, current)
        with self._wires.lock:
            return self._cache.looked(look, stamp, stored, time.time())

    def _probe(self, step: Probe) -> list[Step]:
        from mcp_cache_proxy.reuse.origin import probe

        unchanged, validator = False, None
        with self._tolerated():
            unchanged, validator = probe(step.url, step.validator, self._layer.hosts, self._shelf.conceal)
        with self._wires.lock:
            return self._cache.probed(step, unchanged, validator, time.time())

    def _announce(self) -> None:
        heard = False
        self._unannounced = False
        with self._tolerated():
            self._shelf.void(Tag())
            heard = True
        self._unannounced |= not heard

    def _stats(self) -> str:
        with self._wires.lock:
            self._cache.memory.expire(time.time())
            counts, held = self._cache.counts.copy(), list(self._cache.memory.answers.values())
        entries = len(held)
        if self._across_runs:
            with self._tolerated():
                own = sum(not answer.shared and answer.stamp == self._shelf.stamp(answer.tags) for answer in held)
                entries = own + len(self._shelf.sweep())
        return jsontext.dumps(report.stats(counts, entries))

    def _invalidate(self, given: object) -> str:
        arguments = Arguments(given)
        if isinstance(given, dict) and given.keys() - {"url", "tool"}:
            raise UserError("invalidate_cache takes url, tool, both, or nothing to drop every cached answer.")
        tag = Tag(arguments.text("tool") or "", urls.normalise(arguments.text("url") or ""))
        with self._wires.lock:
            self._cache.memory.expire(time.time())
            dropped = self._cache.drop(tag)
        count = self._invalidate_shared(tag, dropped) if self._across_runs else len(dropped)
        with self._wires.lock:
            self._cache.counts["invalidations"] += count
        if count or tag == Tag():
            return f"Dropped {plural(count, 'cached answer')}."
        return (
            "No cached answer matches. Give the whole URL and the tool's own name, or call invalidate_cache() for all."
        )

    def _invalidate_shared(self, tag: Tag, dropped: list[Answer]) -> int:
        try:
            before = self._shelf.sweep()
            self._shelf.void(tag)
            return len(before - self._shelf.sweep()) + sum(not answer.shared for answer in dropped)
        except StoreError as error:
            with self._wires.lock:
                self._layer.private = self._unannounced = True
            raise UserError(f"Dropped for this run, but other runs may still reuse them. {error}") from error

    @contextlib.contextmanager
    def _tolerated(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            cause = str(error) if isinstance(error, StoreError) else f"Internal {type(error).__name__}."
            if cause != self._complaint:
                self._complaint = cause
                log(f"calls go to the server while the cache fails. {cause}")
