"""Tables whose records are not JSON in the result, and cost time to turn into it."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import Unpack

from mcp_cache_proxy.documents.lazy import Lazy
from mcp_cache_proxy.documents.table import Details, Records, Table
from mcp_cache_proxy.support.jsontext import Buffer

SAMPLE_CHARS = 60_000
"""A summary converts about so much of a table: some 15 ms of work."""

type Convert = Callable[[range], Sequence[Buffer]]
"""Gives these rows as JSON."""


class Converted(Records):
    def __init__(
        self,
        count: int,
        chars: int,
        convert: Convert,
        names: Sequence[str] = (),
        glance: Convert | None = None,
        **details: Unpack[Details],
    ) -> None:
        """`glance` gives the sample, where `convert` can only give all rows, or may fail."""
        every_row = cache(lambda: convert(range(count)))
        super().__init__(Lazy(count, lambda row: every_row()[row]), names, **details)
        self._converted = every_row
        self._sampled = range(0, count, chars // SAMPLE_CHARS or 1)
        self._glance = glance or (convert if len(self._sampled) < count else None)

    def _every_row(self) -> Sequence[Buffer]:
        """As the parser found them, even where the count that was made without it is off."""
        return self._converted()

    @cached_property
    def sample(self) -> Table:
        return Records(self._glance(self._sampled), self._given_names) if self._glance else self
