"""From ranked passages to one page: folding near-identical hits, and sharing out the room."""

import re
from collections.abc import Callable, Sequence
from itertools import islice

from mcp_cache_proxy.documents.part import Focus, Part
from mcp_cache_proxy.search.page import Found, Request
from mcp_cache_proxy.search.text.ranking import Candidate
from mcp_cache_proxy.support.wording import clip, listing

USUAL_CHARS = 2100

_USUAL_HITS = 10
_LEAST_ROOM = 230
_WEAK_ROOM = 500
_WORTH_READING = 0.5
_FOLDED = 20_000
_BESIDE_COMPLETE = 2
_LEAST_ALIKE = 3


def fill_page(
    ranked: Sequence[Candidate], focus: Focus, request: Request, describe: Callable[[Candidate], str]
) -> tuple[list[Found], int | None]:
    """The hits from the request's offset on, and the offset of the next page."""
    order, alike = _fold(ranked)
    plain = request.limit is not None or request.offset > 0
    room = request.room(USUAL_CHARS, 600)
    end = len(order) if plain else min(len(order), _FOLDED) - sum(map(len, alike.values()))
    if not plain and not order[0].hidden:
        end = next((at for at in range(end) if order[at].hidden), end)
    if not plain and not order[0].lacks:  # Beside hits with all the words, few that lack some are worth reading.
        lacking = (at for at in range(end) if order[at].lacks)
        end = next(islice(lacking, _BESIDE_COMPLETE, None), end)
    most = request.limit or _USUAL_HITS
    hits: list[Found] = []
    shown: dict[Part, dict[int, str]] = {}
    position = request.offset
    while position < end and len(hits) < most and (room >= _LEAST_ROOM or not hits):
        candidate = order[position]
        if not plain and not candidate.exact and candidate.score < _WORTH_READING * order[0].score and hits:
            break
        view, position = candidate.index.view, position + 1
        taken = shown.setdefault(view, {})
        if _gist(candidate) in taken.get(candidate.number, "\0"):
            continue
        if request.context_lines is not None:
            hit = view.show_lines(
                candidate.number, focus, request.context_lines, min(400 + 240 * request.context_lines, room)
            )
        else:
            size = min(room, 550) if plain else _share(room, order[position - 1 : min(position + 2, end)], not hits)
            size = min(size, _WEAK_ROOM) if len(candidate.lacks) > 1 else size
            hit = view.show(candidate.number, focus, size, taken)
        where = view.where(hit)
        if any(earlier.where == where and earlier.text == hit.text for earlier in hits[-3:]):
            continue
        taken |= dict.fromkeys(hit.covers, " ".join(hit.text.lower().split()))
        others = (
            "" if plain else _others(candidate, alike.get(id(candidate), []), focus, room // 4, len(order) > _FOLDED)
        )
        hits.append(Found(where, hit.text, position - 1, describe(candidate), hit.header, others))
        room -= len(where) + len(hit.text) + len(others) + 12
    return hits, position if position < len(order) else None


def _share(room: int, rivals: Sequence[Candidate], first: bool) -> int:
    """A hit that stands out gets most of the room; equals get equal parts."""
    best = rivals[0].score or 1
    # A rival that follows in the same section is shown along with this hit.
    index, number = rivals[0].index, rivals[0].number
    apart = [r for r in rivals[1:] if not (r.index is index and r.number == number + 1 and index.view.runs_on(number))]
    claims = sum(min(rival.score / best, 1) ** 2 * (0.45 if first else 0.8) for rival in apart)
    return max(min(int(room / (1 + claims)) - 60, 1200), _LEAST_ROOM - 40)


def _gist(candidate: Candidate) -> str:
    """The match and the rest of its line: if that has been shown, the hit has."""
    return " ".join(
        candidate.index.folded(candidate.number)[candidate.at : candidate.at + 30].partition("\n")[0].split()
    )


def _fold(ranked: Sequence[Candidate]) -> tuple[list[Candidate], dict[int, list[Candidate]]]:
    """Move hits that repeat a better one to the end, and list them by the one that they repeat."""
    groups: dict[object, list[Candidate]] = {}
    numbers = re.compile(r"-?\d[\da-f.:-]*").sub
    for candidate in ranked[:_FOLDED]:
        if candidate.index.view.folds:
            text, at = candidate.index.folded(candidate.number), candidate.at
            line = text[max(at - 120, 0) : at].rpartition("\n")[2] + text[at : at + 160].partition("\n")[0]
            likeness = numbers("", line.partition("\x02")[0]), not candidate.exact, candidate.lacks, candidate.hidden
            groups.setdefault(likeness, []).append(candidate)
    alike = {id(first): others for first, *others in groups.values() if len(others) >= _LEAST_ALIKE}
    moved = {id(other) for others in alike.values() for other in others}
    return sorted(ranked, key=lambda candidate: id(candidate) in moved), alike


def _others(first: Candidate, others: list[Candidate], focus: Focus, room: int, capped: bool) -> str:
    def key(other: Candidate) -> str:
        title = other.index.view.trail(other.number)[-1:]
        differs = title and title != first.index.view.trail(first.number)[-1:]
        return str(other.index.view.address(other.number, focus)) + (f" ({clip(title[0], 40)})" if differs else "")

    label = f"+{len(others):,}{' or more' * capped} like it"
    return listing(label, map(key, others), len(others), room if len(others) < 40 else room // 2, ", ")
