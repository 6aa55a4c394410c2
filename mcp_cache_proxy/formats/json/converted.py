"""Tables whose records are not JSON in the result, and cost time to turn into it."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Unpack, overload

from mcp_cache_proxy.documents.table import Details, Records, Table
from mcp_cache_proxy.support.jsontext import Buffer

SAMPLE_CHARS = 60_000
"""A summary converts about so much of a table: some 15 ms of work."""

type Convert = Callable[[range], Sequence[Buffer]]
"""Gives these rows as JSON."""


class Converted(Records):
    def __init__(
        self, count: int, chars: int, convert: Convert, names: Sequence[str] = (), **details: Unpack[Details]
    ) -> None:
        super().__init__(_Rows(count, convert), names, **details)
        self._step = min(chars // SAMPLE_CHARS, count)

    @cached_property
    def sample(self) -> Table:
        return self if self._step <= 1 else Records(self.rows[:: self._step], self._given_names)


class _Rows(Sequence[Buffer]):
    def __init__(self, count: int, convert: Convert) -> None:
        self._numbers, self._convert = range(count), convert

    @cached_property
    def _all(self) -> Sequence[Buffer]:
        return self._convert(self._numbers)

    def __len__(self) -> int:
        return len(self._numbers)

    def __iter__(self) -> Iterator[Buffer]:
        return iter(self._all)

    @overload
    def __getitem__(self, at: int) -> Buffer: ...
    @overload
    def __getitem__(self, at: slice) -> Sequence[Buffer]: ...
    def __getitem__(self, at: int | slice) -> Buffer | Sequence[Buffer]:
        return self._convert(self._numbers[at]) if isinstance(at, slice) and (at.step or 1) > 1 else self._all[at]
