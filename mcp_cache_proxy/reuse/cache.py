"""The decision for each covered call: give a kept answer, wait for a call in flight, fail fast, or ask."""

import itertools
import math
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from msgspec import Raw

from mcp_cache_proxy.protocol import messages
from mcp_cache_proxy.protocol.actions import Replay, ToServer
from mcp_cache_proxy.protocol.messages import Message, RequestId
from mcp_cache_proxy.reuse import lines
from mcp_cache_proxy.reuse.memory import LARGE_BYTES, MAX_ENTRIES, Memory
from mcp_cache_proxy.reuse.results import Verdict, age_note, judge, with_note
from mcp_cache_proxy.reuse.steps import Answer, Call, Deliver, Flight, Forget, Look, Probe, Save, Step, Tag, Validator
from mcp_cache_proxy.support.jsontext import Buffer

BACK_OFF_SECONDS = 30
FLIGHT_SECONDS = 60
"""A call in flight for this long takes no more company. If it is a refresh that nobody waits for, it is cancelled."""
VALIDATED_SECONDS = 86_400
"""An answer with a validator is worth keeping past STALE, since the origin may yet vouch for it."""


class _Failure(NamedTuple):
    at: float
    text: str
    stamp: str
    tags: frozenset[Tag]


class Cache:
    def __init__(self, across_runs: bool, id_prefix: str) -> None:
        """`id_prefix` starts the ids of background calls, and no id of the client's."""
        self.memory = Memory()
        self.counts: Counter[str] = Counter()
        self.hits_by_tool: Counter[str] = Counter()
        self.flights: dict[RequestId, Flight] = {}
        self._across_runs = across_runs
        self._background_ids = (f"{id_prefix}{number}" for number in itertools.count())
        self._current: dict[str, Flight] = {}
        """By key, the one flight that may be joined and whose answer may be kept."""
        self._looking: dict[RequestId, Call] = {}
        self._failures: dict[str, _Failure] = {}
        self._epoch = 0

    def ask(self, call: Call, now: float) -> list[Step]:
        held = self.memory.get(call.key)
        if self._across_runs or (held and held.result is None):
            self._looking[call.id] = call
            return [Look(call, held, self._epoch)]
        return self._decide(call, held, "", now)

    def bypass(self, call: Call) -> list[Step]:
        self.counts.update(("misses", "fetches"))
        return [ToServer(call.line)]

    def looked(self, look: Look, stamp: str | None, stored: Answer | None, now: float) -> list[Step]:
        """Without a stamp, the store has failed, and with it our view of other proxies' writes."""
        call = look.call
        if self._looking.get(call.id) is not call:
            return []
        del self._looking[call.id]
        if stamp is None or look.epoch != self._epoch:
            return self.bypass(call)
        held = self.memory.get(call.key)
        if held and held.stamp != stamp:
            self.memory.remove(call.key)
            held = None
        if stored and (not held or stored.received_at >= held.received_at):
            held = stored
        return self._decide(call, held if held and held.result else None, stamp, now)

    def probed(self, probe: Probe, unchanged: bool, validator: Validator | None, now: float) -> list[Step]:
        flight = probe.flight
        if self.flights.get(flight.id) is not flight:
            return []
        if not (unchanged and flight.previous and flight.previous.result and self._is_current(flight)):
            flight.validator = validator
            return self._send(flight)
        self._land(flight)
        self.counts["revalidations"] += 1
        answer = replace(flight.previous, received_at=now, stored_id="")
        how = ": the site has just confirmed that the page is unchanged"
        return self._keep(answer, [self._hit(call, answer, now, how) for call in flight.waiting])

    def replied(self, flight: Flight, reply: Message, line: Buffer, now: float) -> list[Step]:
        verdict, text = judge(reply, line)
        call, current = flight.call, self._land(flight)
        steps: list[Step] = []
        for waiting in flight.waiting:
            if waiting.id == flight.id:
                steps.append(Deliver(line))
            elif flight.personal or verdict is Verdict.UNFINISHED:
                steps += self.bypass(waiting)
            else:
                self._count(waiting, "misses" if verdict is Verdict.FAILED else "hits")
                steps.append(Deliver(messages.replace_at(line, ("id",), waiting.id)))
        if not current:
            return steps
        if verdict is Verdict.FAILED or (verdict is Verdict.UNFINISHED and flight.background):
            self._fail(flight, text, now)
            return steps
        self._failures.pop(call.key, None)
        if verdict is Verdict.KEEP:
            keep = max(call.life.stale, VALIDATED_SECONDS if flight.validator else 0)
            result, stamp = bytes(reply.result), flight.stamp
            answer = Answer(call.key, call.tool, call.tags, result, now, keep, call.shared, stamp, flight.validator)
            return self._keep(answer, steps)
        self.memory.remove(call.key)  # The server has said something newer.
        return [Forget(call.key, steps)] if call.shared and flight.previous else steps

    def cancel(self, request_id: RequestId, line: Buffer) -> list[Step]:
        """The server hears of a cancellation only when nobody is left waiting."""
        if self._looking.pop(request_id, None):
            return []
        for flight in self.flights.values():
            if any(call.id == request_id for call in flight.waiting):
                flight.waiting = [call for call in flight.waiting if call.id != request_id]
                if flight.waiting or flight.background:
                    return []
                self._land(flight)
                return [ToServer(line if flight.id == request_id else lines.cancellation(flight.id))] * flight.sent
        return [ToServer(line)]

    def abandon(self, flight: Flight) -> list[Step]:
        """Those who waited for it ask for themselves."""
        self._land(flight)
        return [step for call in flight.waiting if call.id != flight.id for step in self.bypass(call)]

    def drop(self, tag: Tag) -> list[Answer]:
        """Forget these answers and failures, and keep nothing that was asked for before now."""
        self._epoch += 1
        self._current = {key: flight for key, flight in self._current.items() if tag not in flight.call.tags}
        self._failures = {key: failure for key, failure in self._failures.items() if tag not in failure.tags}
        return self.memory.drop(tag)

    def server_asked(self) -> None:
        """Its request names no call, so any of those in flight may be the one."""
        self._epoch += 1
        self._current.clear()
        for flight in self.flights.values():
            flight.personal = True

    def tick(self, now: float) -> list[Step]:
        self.memory.expire(now)
        steps: list[Step] = []
        for flight in list(self.flights.values()):
            if flight.background and not flight.waiting and now - flight.started_at > FLIGHT_SECONDS:
                if self._land(flight):
                    self._fail(flight, "The server did not answer.", now)
                steps += [ToServer(lines.cancellation(flight.id))] * flight.sent
        return steps

    def _decide(self, call: Call, answer: Answer | None, stamp: str, now: float) -> list[Step]:
        age = now - answer.received_at if answer and now >= answer.received_at else math.inf
        if answer and age < min(call.life.fresh, call.max_age):
            return [self._hit(call, answer, now)]
        flight, failure = self._current.get(call.key), self._failures.get(call.key)
        if flight and flight.stamp != stamp:
            flight = None
        if failure and not (failure.stamp == stamp and 0 <= now - failure.at < BACK_OFF_SECONDS):
            failure = None
        if answer and age < min(call.life.stale, call.max_age):
            how = "; the last refresh failed" if failure else "; a newer one is being fetched"
            hit = self._hit(call, answer, now, how, "stale_hits")
            if flight or failure:
                return [hit]
            own_id = next(self._background_ids)
            return [hit, *self._start(Flight(own_id, call, lines.refresh(call.line, own_id), now, stamp, answer))]
        if flight and call.max_age and now - flight.started_at < min(call.max_age, FLIGHT_SECONDS):
            flight.waiting.append(call)
            return []
        if failure and call.max_age:
            self.counts["back_offs"] += 1
            return [Deliver(lines.back_off(call, failure.text, now - failure.at, BACK_OFF_SECONDS))]
        return self._start(Flight(call.id, call, call.line, now, stamp, answer, [call]))

    def _start(self, flight: Flight) -> list[Step]:
        call = flight.call
        self.flights[flight.id] = self._current[call.key] = flight
        if not call.origin_url:
            return self._send(flight)
        if flight.previous:
            flight.previous = replace(flight.previous)  # Memory may let go of the original's result meanwhile.
        # The origin is asked first even on a miss: a validator taken later could be newer than the body.
        return [Probe(flight, call.origin_url, flight.previous.validator if flight.previous and call.max_age else None)]

    def _send(self, flight: Flight) -> list[Step]:
        flight.sent = True
        self.counts.update(("fetches",) if flight.background else ("fetches", "misses"))
        return [ToServer(flight.line)]

    def _is_current(self, flight: Flight) -> bool:
        return self._current.get(flight.call.key) is flight

    def _land(self, flight: Flight) -> bool:
        """Whether its outcome may be kept."""
        del self.flights[flight.id]
        if current := self._is_current(flight):
            del self._current[flight.call.key]
        return current

    def _keep(self, answer: Answer, replies: list[Step]) -> list[Step]:
        assert answer.result
        self.memory.put(answer)
        if answer.shared:  # Once the client has it, so has the next run.
            return [Save(answer, answer.result, replies)]
        return [Save(answer, answer.result, []), *replies] if len(answer.result) > LARGE_BYTES else replies

    def _fail(self, flight: Flight, text: str, now: float) -> None:
        self._failures.pop(flight.call.key, None)
        self._failures[flight.call.key] = _Failure(now, text, flight.stamp, flight.call.tags)
        if len(self._failures) > MAX_ENTRIES:
            del self._failures[next(iter(self._failures))]

    def _hit(self, call: Call, answer: Answer, now: float, how: str = "", measure: str = "hits") -> Deliver:
        assert answer.result
        self._count(call, measure)
        note = age_note(now - answer.received_at, how, can_force=not call.exempt)
        line = messages.encode({"id": call.id, "result": with_note(answer.result, note, call.exempt)})
        return Deliver(line, Replay(Raw(answer.result), note))

    def _count(self, call: Call, measure: str) -> None:
        self.counts[measure] += 1
        if measure != "misses":
            self.hits_by_tool[call.tool] += 1
