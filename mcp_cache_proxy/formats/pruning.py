"""Which members of a record to show when not all of them fit."""

from typing import NamedTuple

_SMALL = 70
_LEAST_USEFUL = 90


class Child(NamedTuple):
    size: int
    score: float
    rank: int = 0
    """Among members that do not match, lower ranks come first, then smaller sizes."""


def share_out(children: list[Child], room: int) -> dict[int, int]:
    """The room for each member to be shown, by position.

    The best match comes first, but leaves space for the small members: the answer is often a sibling.
    """
    rooms: dict[int, int] = {}
    positions = range(len(children))
    matches = sorted(
        (at for at in positions if children[at].score), key=lambda at: (-children[at].score, children[at].size)
    )
    if matches:
        best = matches[0]
        siblings = sum(child.size for at, child in enumerate(children) if at != best and child.size <= _SMALL)
        rooms[best] = min(children[best].size, max(room - siblings, room // 2, _LEAST_USEFUL))
        room -= rooms[best]

    def order(at: int) -> tuple[int, float]:
        child = children[at]
        if at in matches[1:4]:
            return 0, child.size / 3
        return child.rank, child.size

    skipped = []
    for at in sorted(set(positions) - rooms.keys(), key=lambda at: (order(at), at)):
        if children[at].size <= room:
            rooms[at] = children[at].size
            room -= rooms[at]
        else:
            skipped.append(at)
    # What is left goes to members that can be shown in part.
    for at in sorted(skipped, key=lambda at: -children[at].score)[: room // _LEAST_USEFUL][:3]:
        rooms[at] = max(room // min(len(skipped), 3), _LEAST_USEFUL)
    return rooms
