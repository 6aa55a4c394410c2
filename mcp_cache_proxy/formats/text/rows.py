"""The rows of a table that is read out of running text."""

from collections.abc import Callable, Sequence
from typing import overload


class LazyRows[Row](Sequence[Row]):
    """Each is made when it is asked for, so a summary reads only its sample."""

    def __init__(self, count: int, row: Callable[[int], Row]) -> None:
        self._numbers, self._row = range(count), row

    def __len__(self) -> int:
        return len(self._numbers)

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        if isinstance(index, slice):
            return [*map(self._row, self._numbers[index])]
        return self._row(self._numbers[index])
