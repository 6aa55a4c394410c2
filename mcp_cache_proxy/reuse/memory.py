"""The answers and failures of this run, capped in number and in bytes."""

from mcp_cache_proxy.reuse.answers import Answer, Failure, Tag
from mcp_cache_proxy.reuse.decision import BACK_OFF_SECONDS

MAX_ENTRIES = 1000
MAX_BYTES = 16_000_000
LARGE_BYTES = 128_000
"""A larger answer leaves memory as soon as the store has it."""


class Memory:
    def __init__(self) -> None:
        self.answers: dict[str, Answer] = {}
        """The least recently used comes first."""
        self.discarded: list[str] = []
        """Ids in the store that only this run knew, and no longer needs."""
        self._failures: dict[str, Failure] = {}
        self._bytes = 0

    def get(self, key: str) -> Answer | None:
        if answer := self.answers.pop(key, None):
            self.answers[key] = answer
        return answer

    def put(self, answer: Answer) -> None:
        self.remove(answer.key)
        self.answers[answer.key] = answer
        self._bytes += _lasting_bytes(answer)
        while len(self.answers) > MAX_ENTRIES or self._bytes > MAX_BYTES:
            self.remove(next(iter(self.answers)))

    def saved(self, answer: Answer, stored_id: str | None) -> None:
        answer.stored_id = stored_id or ""
        if self.answers.get(answer.key) is not answer:
            self._discard(answer)
        elif len(answer.result or b"") > LARGE_BYTES:
            answer.result = None
            if not stored_id:
                self.remove(answer.key)

    def remove(self, key: str) -> None:
        if answer := self.answers.pop(key, None):
            self._bytes -= _lasting_bytes(answer)
            self._discard(answer)

    def failure(self, key: str, stamp: str, now: float) -> Failure | None:
        """The same call's last failure, while the back-off lasts."""
        failure = self._failures.get(key)
        return failure if failure and failure.stamp == stamp and 0 <= now - failure.at < BACK_OFF_SECONDS else None

    def set_failure(self, key: str, failure: Failure | None) -> None:
        self._failures.pop(key, None)
        if failure:
            self._failures[key] = failure
        if len(self._failures) > MAX_ENTRIES:
            del self._failures[next(iter(self._failures))]

    def drop(self, tag: Tag) -> list[Answer]:
        self._failures = {key: failure for key, failure in self._failures.items() if tag not in failure.tags}
        dropped = [answer for answer in self.answers.values() if tag in answer.tags]
        for answer in dropped:
            self.remove(answer.key)
        return dropped

    def expire(self, now: float) -> None:
        for answer in list(self.answers.values()):
            if now - answer.received_at > answer.keep_seconds:
                self.remove(answer.key)

    def _discard(self, answer: Answer) -> None:
        if answer.stored_id and not answer.shared:
            self.discarded.append(answer.stored_id)


def _lasting_bytes(answer: Answer) -> int:
    """A large result never counts, so this stays the same when it leaves memory."""
    size = len(answer.result or b"")
    return size if size <= LARGE_BYTES else 0
