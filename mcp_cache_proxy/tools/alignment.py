"""Where two lists of lines differ. This is patience diff: `difflib` takes quadratic time on rows that look alike."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from mcp_cache_proxy.support import cancellation

_MOST_DEPTH = 8
"""Each level takes linear time. What is still unaligned below the last counts as replaced."""

type _Pair = tuple[int, int]


class Edit(NamedTuple):
    """The old lines in one range gave way to the new lines in the other. Either may be empty."""

    removed: range
    added: range


def edits(old: Sequence[str], new: Sequence[str]) -> list[Edit]:
    """In order. Outside of them the two lists are the same."""
    return list(_edits(old, new, Edit(range(len(old)), range(len(new))), _MOST_DEPTH))


def _edits(old: Sequence[str], new: Sequence[str], span: Edit, depth: int) -> Iterator[Edit]:
    cancellation.check()
    left, right = without_common_ends(old, new, span)
    if not (left and right and depth):
        if left or right:
            yield Edit(left, right)
    elif anchors := _anchors(old, new, left, right):
        bounds = [(left.start - 1, right.start - 1), *anchors, (left.stop, right.stop)]
        for (i, j), (next_i, next_j) in pairwise(bounds):
            if old[i + 1 : next_i] != new[j + 1 : next_j]:
                yield from _edits(old, new, Edit(range(i + 1, next_i), range(j + 1, next_j)), depth - 1)
    elif len(left) == len(right):
        for differs, run in groupby(range(len(left)), lambda at: old[left[at]] != new[right[at]]):
            if differs:
                places = list(run)
                yield Edit(left[places[0] : places[-1] + 1], right[places[0] : places[-1] + 1])
    else:
        yield Edit(left, right)


def without_common_ends(old: Sequence[str], new: Sequence[str], span: Edit) -> Edit:
    left, right = span
    head = _common(old, new, left, right)
    left, right = left[head:], right[head:]
    tail = _common(old, new, left[::-1], right[::-1])
    return Edit(left[: len(left) - tail], right[: len(right) - tail])


def _common(old: Sequence[str], new: Sequence[str], left: range, right: range) -> int:
    pairs = enumerate(zip(left, right, strict=False))
    return next((count for count, (i, j) in pairs if old[i] != new[j]), min(len(left), len(right)))


def _anchors(old: Sequence[str], new: Sequence[str], left: range, right: range) -> list[_Pair]:
    """Lines that occur once on each side, as many as keep their order."""
    old_counts, new_counts = Counter(old[left.start : left.stop]), Counter(new[right.start : right.stop])
    places = {new[j]: j for j in right if new_counts[new[j]] == 1}
    pairs = [(i, places[old[i]]) for i in left if old_counts[old[i]] == 1 and old[i] in places]
    longest = _longest_rising(pairs)
    # When a value moves to the next row, it ties with that row's name. The name is the one that has stayed in step.
    edges = (right.start - left.start, right.stop - left.stop)
    for shift in edges:
        if len(unmoved := [(i, j) for i, j in pairs if j - i == shift]) == len(longest):
            return unmoved
    shifts = [edges[0], *(j - i for i, j in longest), edges[1]]
    return [pair for at, pair in enumerate(longest) if shifts[at + 1] in (shifts[at], shifts[at + 2])] or longest


def _longest_rising(pairs: list[_Pair]) -> list[_Pair]:
    ends: list[int] = []
    lengths = []
    for _, j in pairs:
        lengths.append(length := bisect_left(ends, j))
        ends[length : length + 1] = [j]
    chosen: list[_Pair] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(ends) - len(chosen) - 1:
            chosen.append(pair)
    return chosen[::-1]
