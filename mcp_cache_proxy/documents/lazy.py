"""A sequence whose items are made when they are asked for, so that a summary pays only for its sample."""

from collections.abc import Callable, Iterator, Sequence
from typing import overload


class Lazy[Item](Sequence[Item]):
    def __init__(self, count: int, item: Callable[[int], Item]) -> None:
        self._numbers, self._item = range(count), item

    def __len__(self) -> int:
        return len(self._numbers)

    def __iter__(self) -> Iterator[Item]:
        return map(self._item, self._numbers)

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> list[Item]: ...
    def __getitem__(self, index: int | slice) -> Item | list[Item]:
        if isinstance(index, slice):
            return [*map(self._item, self._numbers[index])]
        return self._item(self._numbers[index])
