"""What to do with a covered call: give a kept answer, wait for a call in flight, fail fast, or ask."""

import math
from enum import Enum, auto

from mcp_cache_proxy.reuse.answers import Answer, Failure, Question

BACK_OFF_SECONDS = 30
FLIGHT_SECONDS = 60
"""A call in flight for this long takes no more company. If it is a refresh that nobody waits for, it is cancelled."""


class Decision(Enum):
    FRESH = auto()
    STALE = auto()
    JOIN = auto()
    BACK_OFF = auto()
    ASK = auto()


def decide(
    question: Question, answer: Answer | None, flight_at: float | None, failure: Failure | None, now: float
) -> Decision:
    """`flight_at` is when the same call was sent, if it is still under way."""
    age = now - answer.received_at if answer and now >= answer.received_at else math.inf
    if age < min(question.life.fresh, question.max_age):
        return Decision.FRESH
    if age < min(question.life.stale, question.max_age):
        return Decision.STALE
    if not question.max_age:
        return Decision.ASK
    if flight_at is not None and now - flight_at < min(question.max_age, FLIGHT_SECONDS):
        return Decision.JOIN
    return Decision.BACK_OFF if failure else Decision.ASK
