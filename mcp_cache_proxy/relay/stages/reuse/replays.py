"""Covered calls: answered from what is kept, or by one call to the server that all who ask the same share."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from msgspec import Raw

from mcp_cache_proxy.protocol import messages
from mcp_cache_proxy.protocol.messages import RequestId
from mcp_cache_proxy.relay.chain import Call, Reply, Stage, ToLog
from mcp_cache_proxy.relay.stages.reuse.order import Order
from mcp_cache_proxy.relay.stages.reuse.work import AskOrigin, CountHit, in_store
from mcp_cache_proxy.relay.stored_answers import StoredAnswers
from mcp_cache_proxy.reuse import wording
from mcp_cache_proxy.reuse.answers import VALIDATED_SECONDS, Answer, Failure, Question, Tag, Validator
from mcp_cache_proxy.reuse.decision import FLIGHT_SECONDS, Decision, decide
from mcp_cache_proxy.reuse.memory import LARGE_BYTES, Memory
from mcp_cache_proxy.reuse.results import Reusability, judge
from mcp_cache_proxy.reuse.urls import Hosts
from mcp_cache_proxy.support.jsontext import Buffer

if TYPE_CHECKING:
    from mcp_cache_proxy.relay.session import Session
    from mcp_cache_proxy.transport.origin import PageState


@dataclass(eq=False)
class _Flight:
    """One call to the server, and the client's calls that wait for it."""

    call: Call
    question: Question
    started_at: float
    waiting: list[Call] = field(default_factory=list)
    stamp: str = ""
    previous: Answer | None = None
    validator: Validator | None = None
    may_keep: bool = True
    personal: bool = False
    """The server asked the client something meanwhile, so the answer may depend on more than the key."""


class Replays(Stage):
    def __init__(self, session: Session, order: Order) -> None:
        super().__init__(session)
        self.memory = Memory()
        self.counts: Counter[str] = Counter()
        self._order, self._hosts = order, Hosts(session.settings.revalidate)
        self._flights: dict[RequestId, _Flight] = {}
        self._current: dict[str, _Flight] = {}
        """By key, the one flight that may be joined and whose answer may be kept."""
        self._epoch = 0
        """Goes up whenever what was read before may no longer hold."""

    def ask(self, call: Call, question: Question) -> None:
        self._make_way(call)
        held, epoch = self.memory.get(question.key), self._epoch
        across_runs = self.session.settings.reuse_across_runs

        def looked(found: tuple[str, Answer | None] | None) -> None:
            if call.cancelled:
                return
            if found is None or epoch != self._epoch:  # Without the store, we cannot see other proxies' writes.
                self.bypass(call, question)
            else:
                stamp, stored = found
                self._decide(call, question, self._best(question, stamp, stored), stamp)

        if across_runs or (held and held.result is None):
            self._order.reserve(call)
            self.session.start(in_store(StoredAnswers.look, question, held, across_runs), looked)
        else:
            self._decide(call, question, held, "")

    def bypass(self, call: Call, question: Question) -> None:
        """Send a call whose answer may be neither shared nor kept."""
        self._make_way(call)
        self._flights[call.id] = flight = _Flight(call, question, self.session.now, [call])
        self._send(flight)

    def drop(self, tag: Tag) -> list[Answer]:
        """Forget these answers and failures, and keep nothing that was asked for before now."""
        self._epoch += 1
        self._current = {key: flight for key, flight in self._current.items() if tag not in flight.question.tags}
        return self.memory.drop(tag)

    def server_asked(self) -> None:
        """Its request names no call, so any of those in flight may be the one."""
        self._epoch += 1
        self._current.clear()
        for flight in self._flights.values():
            flight.personal = True

    def tidy(self) -> None:
        now = self.session.now
        self.memory.expire(now)
        for flight in list(self._flights.values()):
            if not flight.waiting and now - flight.started_at > FLIGHT_SECONDS:
                if self._land(flight):
                    self._fail(flight, "The server did not answer.")
                self._call_off(flight, messages.cancellation(flight.call.id))
        if discarded := self.memory.discarded:
            self.memory.discarded = []
            self.session.start(in_store(StoredAnswers.discard, discarded))

    def request(self, call: Call) -> None:
        self._make_way(call)
        self.inner.request(call)

    def cancel(self, call: Call, line: Buffer) -> None:
        """The server hears of it only when nobody is left waiting."""
        flight = next((flight for flight in self._flights.values() if call in flight.waiting), None)
        if not flight:
            return self.inner.cancel(call, line)
        flight.waiting.remove(call)
        if not (flight.waiting or flight.call.own):
            self._land(flight)
            self._call_off(flight, line if flight.call is call else messages.cancellation(flight.call.id))
        return None

    def reply(self, call: Call, reply: Reply) -> None:
        flight = self._flights.get(call.id)
        if not flight or flight.call is not call:
            return self.outer.reply(call, reply)
        question = flight.question
        verdict, text = judge(reply.line)
        is_current = self._land(flight) and question.account == self.session.account()

        def deliver() -> None:
            for waiting in flight.waiting:
                if waiting is call:
                    self.outer.reply(call, reply)
                elif waiting.cancelled:
                    continue
                elif flight.personal or verdict is Reusability.UNFINISHED:
                    self.bypass(waiting, question)
                else:
                    self._count(question, "misses" if verdict is Reusability.FAILED else "hits")
                    self.outer.reply(waiting, reply.replacing(("id",), waiting.id))

        failed = verdict is Reusability.FAILED or (verdict is Reusability.UNFINISHED and call.own)
        if is_current and failed:
            self._fail(flight, text)
        elif is_current:
            self.memory.set_failure(question.key, None)
        if is_current and verdict is Reusability.KEEP and flight.may_keep:
            return self._keep(self._answer_of(flight, bytes(reply.result)), deliver)
        if failed and not flight.waiting:
            return None  # Nobody has seen the refresh fail, so the old copy stays.
        # The server has said something newer than what is kept.
        return self._forget(question, deliver, is_stored=flight.previous is not None or not is_current)

    def _best(self, question: Question, stamp: str, stored: Answer | None) -> Answer | None:
        held = self.memory.get(question.key)
        if held and held.stamp != stamp:
            self.memory.remove(question.key)
            held = None
        if stored and (not held or stored.received_at >= held.received_at):
            return stored
        return held if held and held.result else None

    def _decide(self, call: Call, question: Question, answer: Answer | None, stamp: str) -> None:
        now, flight = self.session.now, self._current.get(question.key)
        flight = flight if flight and flight.stamp == stamp else None
        failure = self.memory.failure(question.key, stamp, now)
        decision = decide(question, answer, flight.started_at if flight else None, failure, now)
        if decision is Decision.ASK:
            return self._take_off(_Flight(call, question, now, [call], stamp, answer))
        self._order.release(call)
        if decision is Decision.JOIN and flight:
            flight.waiting.append(call)
            if not flight.call.sent:  # A refresh now stands for this call.
                self._order.reserve(flight.call)
        elif decision is Decision.BACK_OFF and failure:
            self.counts["back_offs"] += 1
            self.outer.reply(call, Reply.refusing(call, wording.back_off(failure, now, question.can_force)))
        elif decision is Decision.FRESH and answer:
            self._hit(call, question, answer)
        elif answer:
            how = "; the last refresh failed" if failure else "; a newer one is being fetched"
            self._hit(call, question, answer, how, "stale_hits")
            if not (flight or failure):
                params = {"name": call.tool} | ({"arguments": call.params.arguments} if call.params.arguments else {})
                refresh = self.session.own_call(call.method, params, call)
                self._take_off(_Flight(refresh, question, now, [], stamp, answer))
        return None

    def _take_off(self, flight: _Flight) -> None:
        question = flight.question
        self._flights[flight.call.id] = self._current[question.key] = flight
        if not question.origin_url:
            return self._send(flight)
        if flight.waiting:
            self._order.reserve(flight.call)
        if flight.previous:
            flight.previous = replace(flight.previous)  # Memory may let go of the original's result meanwhile.
        # The origin is asked first even on a miss: a validator taken later could be newer than the body.
        known = flight.previous.validator if flight.previous and question.max_age else None
        return self.session.start(
            AskOrigin(question.origin_url, known, self._hosts), lambda found: self._probed(flight, found)
        )

    def _probed(self, flight: _Flight, state: PageState | None) -> None:
        question, previous = flight.question, flight.previous
        if self._flights.get(flight.call.id) is not flight:
            return None
        if state and state.unchanged and previous and previous.result and self._current.get(question.key) is flight:
            return self._renew(flight, replace(previous, received_at=self.session.now, stored_id=""))
        if state:
            flight.validator, flight.may_keep = state.validator, not state.forbids_keeping
        if previous and state and (state.changed or state.forbids_keeping):
            return self._forget(question, lambda: self._send(flight))
        return self._send(flight)

    def _renew(self, flight: _Flight, answer: Answer) -> None:
        kept = replace(answer)

        def deliver() -> None:
            for call in flight.waiting:
                self._hit(call, flight.question, kept, ": the site has just confirmed that the page is unchanged")

        self._land(flight)
        self._order.release(flight.call)
        self.counts["revalidations"] += 1
        self._keep(answer, deliver)

    def _send(self, flight: _Flight) -> None:
        if self._flights.get(flight.call.id) is flight:
            self.counts.update(("fetches",) if flight.call.own else ("fetches", "misses"))
            self.inner.request(flight.call)

    def _call_off(self, flight: _Flight, line: Buffer) -> None:
        flight.call.cancelled = True
        self.inner.cancel(flight.call, line)

    def _make_way(self, call: Call) -> None:
        """A client may reuse the id of a call that it cancelled, but which we kept going. The others ask again."""
        flight = self._flights.get(call.id)
        if flight and flight.call is not call:
            self._land(flight)
            self._order.release(flight.call)
            for waiting in flight.waiting:
                if waiting is not flight.call:
                    self.bypass(waiting, flight.question)

    def _land(self, flight: _Flight) -> bool:
        """Whether its outcome may be kept."""
        del self._flights[flight.call.id]
        if is_current := self._current.get(flight.question.key) is flight:
            del self._current[flight.question.key]
        return is_current

    def _answer_of(self, flight: _Flight, result: bytes) -> Answer:
        question, validator = flight.question, flight.validator
        seconds = max(question.life.stale, VALIDATED_SECONDS if validator else 0)
        now, stamp = self.session.now, flight.stamp
        return Answer(
            question.key, question.tool, question.tags, result, now, seconds, question.shared, stamp, validator
        )

    def _keep(self, answer: Answer, deliver: Callable[[], None]) -> None:
        def saved(stored_id: str | None) -> None:
            self.memory.saved(answer, stored_id)
            if answer.shared:  # Once the client has it, so has the next run.
                deliver()
                self.session.start(in_store(StoredAnswers.trim))

        assert answer.result
        self.memory.put(answer)
        if not answer.shared:
            deliver()
        if answer.shared or len(answer.result) > LARGE_BYTES:
            self.session.start(in_store(StoredAnswers.save, answer, answer.result, self.session.server_name), saved)

    def _forget(self, question: Question, then: Callable[[], None], is_stored: bool = True) -> None:
        self.memory.remove(question.key)
        if question.shared and is_stored:
            self.session.start(in_store(StoredAnswers.forget, question.key), lambda _: then())
        else:
            then()

    def _fail(self, flight: _Flight, text: str) -> None:
        question = flight.question
        self.memory.set_failure(question.key, Failure(self.session.now, text, flight.stamp, question.tags))

    def _hit(self, call: Call, question: Question, answer: Answer, how: str = "", measure: str = "hits") -> None:
        assert answer.result
        result = Raw(answer.result)
        note = wording.age_note(self.session.now - answer.received_at, how, question.can_force)
        self.outer.reply(call, Reply(messages.encode({"id": call.id, "result": result}), result, note=note))
        self._count(question, measure)
        if self.session.settings.debug:
            self.session.do(ToLog(f"reused {len(result):,} bytes: {note}"))

    def _count(self, question: Question, measure: str) -> None:
        self.counts[measure] += 1
        if measure != "misses":
            self.session.start(CountHit(self.session.server_name, question.tool))
