"""Which members of a record to show when not all of them fit."""

from typing import NamedTuple

_SMALL = 70
"""A field of up to so many characters is worth keeping room for."""
_LEAST_USEFUL = 140
_MOST_PARTIAL = 3
_RIVAL_SHARE, _RELATED_SHARE = 0.8, 0.5
"""Of the best score. One of many with the first comes right after the fields; a field with the second counts as a
third of its size."""


class Child(NamedTuple):
    size: int
    score: float
    rank: int = 0
    """Below zero for what names the record, zero for its fields, and above for one of many of a kind."""


def share_out(children: list[Child], room: int) -> dict[int, int]:
    """The room for each member to be shown, by position.

    The best match comes first, but leaves space for the small fields: the answer is often a sibling.
    """
    rooms: dict[int, int] = {}
    positions = range(len(children))
    best = max(positions, key=lambda at: (children[at].score, -children[at].size))
    top = children[best].score
    if top:
        fields = (child for at, child in enumerate(children) if at != best and child.rank <= 0)
        spared = sum(child.size for child in fields if child.size <= _SMALL)
        rooms[best] = min(children[best].size, max(room - spared, room // 2, _LEAST_USEFUL))
        room -= rooms[best]

    def order(at: int) -> tuple[float, float, int]:
        size, score, rank = children[at]
        if rank > 0:
            return (0.5, -score, at) if score > _RIVAL_SHARE * top else (rank, 0, at)
        return rank, size / 3 if score > _RELATED_SHARE * top else size, at

    skipped = []
    for at in sorted(set(positions) - rooms.keys(), key=order):
        size, _, rank = children[at]
        if size <= room or (rank < 0 and size <= _SMALL):
            rooms[at], room = size, room - size
        elif rank <= 0 or not rooms:
            skipped.append(at)
    # What is left goes to the fields that can be shown in part.
    if room <= 0:
        return rooms
    count = min(room // _LEAST_USEFUL, _MOST_PARTIAL) if rooms else 1
    partial = sorted(skipped, key=lambda at: -children[at].score)[:count]
    return rooms | {at: max(room // len(partial), _LEAST_USEFUL // 2) for at in partial}
