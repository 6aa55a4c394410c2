"""Answers in the store, and the ledger through which the proxies of one scope hear of each other's writes.

The ledger is one entry with a random token. A write deletes it; `invalidate_cache` attaches a random mark to it under
the tag's name. An answer carries a stamp made of the token and of its tags' marks as they were before the server was
asked, and counts only while that stamp is the current one. So no lock is needed, an answer that was in flight during a
write is void on arrival, and a lost ledger voids everything.
"""

import contextlib
import hashlib
import itertools
import os
import time
from dataclasses import replace
from functools import cache, cached_property
from typing import Literal

from mcp_cache_proxy.reuse.answers import VALIDATED_SECONDS, Answer, Question, Tag, Validator
from mcp_cache_proxy.reuse.memory import MAX_ENTRIES
from mcp_cache_proxy.store import Damaged, Entry, Gone, Store

_TRIM_EVERY = 50
"""Saves between two listings."""
_NAME_CHARS = 200


class StoredAnswers:
    """Any call may raise StoreError. Keys and URLs reach the store as salted hashes only."""

    def __init__(self, store: Store, scope: str, longest_seconds: float) -> None:
        self._store, self._scope, self._ledger_seconds = store, scope, max(longest_seconds, VALIDATED_SECONDS)
        self._ledger_id = f"call_{scope}0"
        self._shared_prefix, self._own_prefix = f"call_{scope}a", f"call_{scope}b"
        self._saves = itertools.count()

    def stamp(self, tags: frozenset[Tag]) -> str:
        # An unreachable store reports no marks, but raises over the token. So the token is read last.
        marks = [self._mark(name) for name in self._names(tags)]
        return _stamp(self._token(), marks)

    def look(self, question: Question, held: Answer | None, across_runs: bool) -> tuple[str, Answer | None]:
        """The current stamp, and any stored answer that is better than the one held."""
        stamp = self.stamp(question.tags) if across_runs else ""
        return stamp, self._find(question, held, stamp)

    def _find(self, question: Question, held: Answer | None, stamp: str) -> Answer | None:
        """A stored answer that is newer than the one held, or the held one with its result."""
        with contextlib.suppress(Gone, Damaged, KeyError):
            if held and not held.shared:
                wanted = held.result is None and held.stamp == stamp
                return replace(held, result=self._store.read(held.stored_id)) if wanted else None
            if not question.shared:
                return None
            entry = self._store.get(self._shared_id(question.key), renew=False)
            notes = entry.notes
            if notes["stamp"] != stamp or (held and held.result and held.received_at >= entry.created_at):
                return None
            result = self._store.read(entry.id)
            if notes["digest"] != _digest(result):  # It was replaced between the two reads.
                return None
            validator = Validator(notes["header"], notes["value"], notes["place"]) if "header" in notes else None
            return Answer(
                key=question.key,
                tool=question.tool,
                tags=question.tags,
                result=result,
                received_at=entry.created_at,
                keep_seconds=entry.ttl_seconds,
                shared=True,
                stamp=stamp,
                validator=validator,
            )
        return None

    def save(self, answer: Answer, result: bytes, server: str) -> str:
        """Gives the answer's id in the store."""
        if not answer.shared:
            own_id = self._own_prefix + os.urandom(12).hex()
            entry = self._entry(own_id, result, answer.keep_seconds, {}, answer, server)
            self._store.put(entry, result)
            return entry.id
        notes = {"stamp": answer.stamp, "tags": " ".join(self._names(answer.tags)), "digest": _digest(result)}
        notes |= answer.validator._asdict() if answer.validator else {}
        entry = self._entry(self._shared_id(answer.key), result, answer.keep_seconds, notes, answer, server)
        self._store.delete(entry.id)
        self._store.put(entry, result)
        return entry.id

    def trim(self) -> None:
        """Call after each save. Listing is slow, so now and then it makes room for many."""
        if next(self._saves) % _TRIM_EVERY == 0:
            for entry in self._store.entries(self._shared_prefix)[MAX_ENTRIES - _TRIM_EVERY :]:
                self._store.delete(entry.id)

    def forget(self, key: str) -> None:
        self._store.delete(self._shared_id(key))

    def discard(self, stored_ids: list[str]) -> None:
        for stored_id in stored_ids:
            self._store.delete(stored_id)

    def count(self, own: list[Answer]) -> int:
        """How many of these, and of the shared ones, still hold."""
        return sum(answer.stamp == self.stamp(answer.tags) for answer in own) + len(self.sweep())

    def invalidate(self, tag: Tag) -> int:
        """How many shared answers had this tag."""
        before = self.sweep()
        self.void(tag)
        return len(before - self.sweep())

    def void(self, tag: Tag) -> Literal[True]:
        """From now on, no proxy of this scope gives an answer with this tag that was asked for earlier."""
        if tag == Tag():
            self._store.delete(self._ledger_id)
        else:
            with contextlib.suppress(Gone):
                self._store.attach(self._ledger_id, self.conceal(*tag), os.urandom(8))
        return True

    def sweep(self) -> set[str]:
        """Delete the shared answers that are void, and give the ids of the others."""
        if not (entries := self._store.entries(self._shared_prefix)):
            return set()
        token, mark, live = self._token(), cache(self._mark), set()
        for entry in entries:
            if entry.notes.get("stamp") == _stamp(token, [mark(name) for name in entry.notes.get("tags", "").split()]):
                live.add(entry.id)
            else:
                self._store.delete(entry.id)
        return live

    def _shared_id(self, key: str) -> str:
        return self._shared_prefix + self.conceal(key)

    def conceal(self, *texts: str) -> str:
        return hashlib.blake2b(ascii((self._scope, texts)).encode(), key=self._salt, digest_size=16).hexdigest()

    @cached_property
    def _salt(self) -> bytes:
        return self._store.salt()

    def _names(self, tags: frozenset[Tag]) -> list[str]:
        return sorted(self.conceal(*tag) for tag in tags if tag != Tag())

    def _token(self) -> str:
        try:
            return self._store.get(self._ledger_id).notes.get("token", "")
        except Damaged:
            self._store.delete(self._ledger_id)
        except Gone:
            pass
        token = os.urandom(12).hex()
        self._store.put(self._entry(self._ledger_id, b"{}", self._ledger_seconds, {"token": token}), b"{}")
        try:
            return self._store.get(self._ledger_id).notes.get("token", "")  # Another proxy may have been first.
        except Gone:
            return token

    def _mark(self, name: str) -> bytes | None:
        return self._store.attachment(self._ledger_id, name)

    def _entry(
        self, id_: str, data: bytes, seconds: float, notes: dict[str, str], of: Answer | None = None, server: str = ""
    ) -> Entry:
        return Entry(
            id=id_,
            scope=self._scope,
            server=server[:_NAME_CHARS],
            tool=of.tool[:_NAME_CHARS] if of else "",
            path=(),
            size_bytes=len(data),
            created_at=of.received_at if of else time.time(),
            ttl_seconds=seconds,
            notes=notes,
        )


def _stamp(token: str, marks: list[bytes | None]) -> str:
    return _digest(ascii((token, marks)).encode())


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]
