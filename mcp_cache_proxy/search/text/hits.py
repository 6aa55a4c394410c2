"""From ranked passages to hits: which are worth reading, and how they share the room."""

from collections.abc import Callable, Container, Sequence
from itertools import islice

from mcp_cache_proxy.documents.part import Part, Passage
from mcp_cache_proxy.search.page import LINE_CHARS, Hit, Measure, Page, Request, fill_page
from mcp_cache_proxy.search.text.candidates import Candidate
from mcp_cache_proxy.search.text.folding import Folding
from mcp_cache_proxy.search.text.unshown import Matches
from mcp_cache_proxy.support.units import plural
from mcp_cache_proxy.support.wording import stack

PASSAGES = Measure("passage", "passages", usual_hits=10, usual_chars=2100, chars_each=600, least_chars=230)
WITHOUT_CONTEXT_CHARS = 400

_LEAST_CHARS, _MOST_CHARS = 190, 1200
_PAGED_CHARS, _WEAK_CHARS, _CONTROL_CHARS = 550, 500, 300
_PLACE_CHARS = 60
_OTHER_MATCHES_CHARS = 300
"""Unless the reader pages, the other matches of a passage are only counted if they would take more."""
_RIVALS = 2
_CLAIM_ON_THE_FIRST, _CLAIM_ON_OTHERS = 0.45, 0.8
"""The share of a hit's room that the next one claims if it is as good."""
_WORTH_READING = 0.55
"""A hit without the phrase needs this share of the best score."""
_MOST_LACKING = 2
"""Few hits are worth reading that lack most of the words, or that lack some beside hits with all."""
_MOST_MENTIONS = 2
"""Beside the section that the query names, so many other passages with that name are worth reading."""


def page_of(
    ranked: Sequence[Candidate], request: Request, describe: Callable[[Candidate], str], answers: int = 1
) -> Page:
    """The first `answers` hits each answer a question of their own, and get equal room."""
    folding = Folding(ranked)
    measure = PASSAGES._replace(
        usual_hits=max(PASSAGES.usual_hits, answers), usual_chars=max(PASSAGES.usual_chars, answers * _WEAK_CHARS)
    )
    showing = _Showing(folding, request, describe, answers)
    worth = None if request.is_paging else max(_worth_reading(folding), answers)
    return fill_page(request, range(len(ranked)), showing.show, measure, worth=worth)


def _worth_reading(folding: Folding) -> int:
    """How many hits are, where the reader wants only the best."""
    best, lacking, mentions, is_named = folding.order[0], 0, 0, False
    for position, found in enumerate(islice(folding.order, folding.distinct)):
        lacking += bool(found.lacks) and (not best.lacks or 2 * len(found.lacks) > len(found.keywords.terms))
        is_weak = not found.exact and found.score < _WORTH_READING * best.score
        if found.is_title:
            is_named |= found.keywords is best.keywords
        elif is_named and found.keywords is best.keywords and not found.is_control:
            mentions += 1
            is_weak = not found.exact or mentions > _MOST_MENTIONS
        if is_weak or lacking > _MOST_LACKING or (found.hidden and not best.hidden):
            return position
    return folding.distinct


class _Showing:
    def __init__(self, folding: Folding, request: Request, describe: Callable[[Candidate], str], answers: int) -> None:
        self._folding, self._request, self._describe, self._answers = folding, request, describe, answers
        self._shown: dict[Part, dict[int, str]] = {}
        """The text in which each passage has appeared on this page."""
        self._hits: set[tuple[str, str]] = set()
        self._reserved: dict[Part, set[int]] = {}
        """A reader who pages must meet each passage once, so no hit spreads into another, but for a weak one."""
        for found in folding.order if request.is_paging else ():
            if found.is_good or not folding.order[0].is_good:
                self._reserved.setdefault(found.part, set()).add(found.number)

    def show(self, position: int, room: int) -> Hit | None:
        found, paging = self._folding.order[position], self._request.is_paging
        shown, matches = self._shown.setdefault(found.part, {}), Matches(found)
        if found.number in shown and matches.are_in(shown[found.number]):
            return None
        passage = self._passage(position, room, self._reserved.get(found.part, ()) if paging else shown)
        where, text = found.part.where(passage), passage.text
        missing = matches.missing_from(stack(passage.header, text))
        if (where, text) in self._hits or (paging and len(missing) == len(matches.counted) > 1):
            if not missing:
                return None
            text = ""  # Another piece of a long record has had this text.
        self._hits.add((where, passage.text))
        rest = matches.excerpts(missing)
        if not paging and len(rest) > _OTHER_MATCHES_CHARS:
            rest = f"+{plural(len(missing), 'more match', 'more matches')} here"
        text = stack(text, rest)
        shown |= dict.fromkeys(passage.covers, text)
        alike = "" if paging else self._folding.others(found, room // 4)
        return Hit(where, text, match=self._describe(found), header=passage.header, alike=alike)

    def _passage(self, position: int, room: int, taken: Container[int]) -> Passage:
        found, lines = self._folding.order[position], self._request.context_lines
        if lines is not None:
            size = min(WITHOUT_CONTEXT_CHARS + LINE_CHARS * lines, room)
            return found.part.show_lines(found.number, found.keywords, lines, size)
        size = _PAGED_CHARS if self._request.is_paging else self._share(position, room)
        if found.is_control or len(found.lacks) > 1:
            size = min(size, _CONTROL_CHARS if found.is_control else _WEAK_CHARS)
        return found.part.show(found.number, found.keywords, min(size, self._request.most_chars), taken)

    def _share(self, position: int, room: int) -> int:
        """A hit that stands out gets most of the room; equals get equal parts."""
        found, *rivals = self._folding.order[position : position + 1 + _RIVALS]
        if position < self._answers - 1:
            claims = float(self._answers - 1 - position)
        else:
            rivals = [rival for rival in rivals[: self._folding.distinct - position - 1] if not _follows(rival, found)]
            claim = _CLAIM_ON_OTHERS if position >= self._answers else _CLAIM_ON_THE_FIRST
            claims = sum(claim * min(rival.score / (found.score or 1), 1) ** 2 for rival in rivals)
        return max(min(int(room / (1 + claims)) - _PLACE_CHARS, _MOST_CHARS), _LEAST_CHARS)


def _follows(rival: Candidate, found: Candidate) -> bool:
    """Whether it is next in the same section, and so is shown along."""
    return rival.index is found.index and rival.number == found.number + 1 and found.part.runs_on(found.number)
