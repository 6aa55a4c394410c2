"""What passes between a semantic search and the worker."""

from typing import NamedTuple

from mcp_cache_proxy.search.semantic.model import Model


class Comparison(NamedTuple):
    model: Model
    sentences: str
    """One a line."""
    starts: list[int]
    """The first sentence of each passage."""
    embeddings: bytes
    """What an earlier job on these sentences gave back."""
    query: str
    deadline: float
    """For a first search. By `time.time()`, the one clock that processes are sure to share."""
    later_seconds: float
    """How long to go on embedding where an earlier search has left off."""


class Likeness(NamedTuple):
    sentence: int
    score: float
    similarity: float
    words: list[str]
    """The words of the sentence and its heading, those nearest to the query first."""


class Compared(NamedTuple):
    matches: list[Likeness]
    """The best first."""
    covered: float
    """The share of the sentences that have been embedded."""
    embeddings: bytes | None
    """None where the job added nothing."""
