"""A page of hits by meaning. The order is less sure than a keyword search's, so the hits are more and shorter."""

import math
from collections.abc import Sequence

from msgspec.structs import replace

from mcp_cache_proxy.documents.part import Focus, Part, Passage
from mcp_cache_proxy.documents.sections import Sectioned
from mcp_cache_proxy.search.page import Found, Page, Request, past_the_end
from mcp_cache_proxy.search.semantic.merging import Close, Merger, Ranking, place_of
from mcp_cache_proxy.search.text.hits import USUAL_CHARS, fill_page
from mcp_cache_proxy.search.text.keywords import Keywords
from mcp_cache_proxy.search.text.ranking import Candidate
from mcp_cache_proxy.search.text.search import TextSearch

# A page ends at a hit with less than this share of the best score: early where nobody asked for hits by meaning.
_LEAST_SHARE = {"text": 0.72, "semantic": 0.65}
_KEYWORD_CHARS = 900
_USUAL_HITS = 12
_LEAST_ROOM, _PLAIN_ROOM, _MOST_ROOM = 170, 400, 800
_SCORE_SPREAD = 0.1
_TELLING_WORDS = 3


def reply(ranking: Ranking, text: TextSearch, request: Request) -> Page:
    merger = Merger(ranking, text)
    share = f" ({max(int(ranking.covered * 100), 1)}% of the text compared)" if ranking.covered < 1 else ""
    if not merger.found_any:
        page = text.page()
        page.headline += f" Nothing is close in meaning{share}."
        return page
    if request.mode == "text" and merger.confirms_keywords():
        return text.page()
    headline = f"{text.headline()} Closest in meaning{share}:"
    leading, shown = _keyword_hits(merger, text, request)
    following = merger.following(shown)
    total, most = len(leading) + len(following), request.limit or _USUAL_HITS
    if request.offset >= total:
        return past_the_end(headline, request)

    hits = leading[request.offset :][:most]
    room = request.room(USUAL_CHARS, 600) - sum(map(_length, hits))
    usual = not (request.limit or request.offset)
    taken: dict[Part, set[int]] = {}
    while (at := request.offset + len(hits)) < total and len(hits) < most and (room > _LEAST_ROOM - 50 or not hits):
        rivals = following[at - len(leading) :][:8]
        if usual and at > len(leading) and merger.falls_off(rivals[0], _LEAST_SHARE[request.mode]):
            break
        view = place_of(rivals[0])[0]
        hit = _show(rivals, at == len(leading), room, taken.setdefault(view, set()), text, request)
        taken[view].update(hit.covers)
        # Of the headings above a hit, the last says enough.
        where = view.where(hit._replace(trail=hit.trail[-1:]))
        # A long list may be read without its headline, as the command line's JSON is.
        kind = text.describe(rivals[0]) if isinstance(rivals[0], Candidate) else "by meaning" * bool(request.limit)
        hits.append(Found(where, hit.text, at, kind, hit.header))
        room -= _length(hits[-1])
    return Page(headline, hits, at if at < total else None, total=total)


def _keyword_hits(merger: Merger, text: TextSearch, request: Request) -> tuple[list[Found], list[Candidate]]:
    """The hits that lead, as a text search shows them. They are the same for every offset and limit."""
    shown: list[Candidate] = []

    def describe(found: Candidate) -> str:
        shown.append(found)
        return text.describe(found)

    if not (leaders := merger.leaders()):
        return [], []
    room = request.most_chars if request.context_lines else min(_KEYWORD_CHARS, request.most_chars)
    hits, _ = fill_page(leaders, text.keywords, replace(request, limit=None, offset=0, most_chars=room), describe)
    return [replace(hit, offset=at) for at, hit in enumerate(hits)], shown


def _show(
    rivals: Sequence[Candidate | Close], best: bool, room: int, taken: set[int], text: TextSearch, request: Request
) -> Passage:
    """The first of the rivals, at greater length the more it stands out."""
    close, (view, number) = rivals[0], place_of(rivals[0])
    if isinstance(close, Candidate):
        focus, size = text.keywords, _PLAIN_ROOM
    else:
        # In running text the sentence is the hit. In a record, all its words would match too many fields.
        words = close.sentence.words if isinstance(view, Sectioned) else " ".join(close.match.words[:_TELLING_WORDS])
        gaps = (rival.match.score - close.match.score for rival in rivals if isinstance(rival, Close))
        share = int(room / sum(math.exp(gap / _SCORE_SPREAD) for gap in gaps))
        focus, size = Keywords(words), _PLAIN_ROOM if request.limit else min(max(share, _LEAST_ROOM), _MOST_ROOM)
    if request.context_lines is not None:
        return view.show_lines(number, focus, request.context_lines, min(400 + 240 * request.context_lines, room))
    if not isinstance(view, Sectioned):
        return view.show(number, focus, size, taken)
    passage = view.passages[number].partition("\x02")[0]
    if best and len(passage) < min(room, _MOST_ROOM):
        size = max(size, len(passage) + 10)
    early = size >= len(passage) or focus.window(passage, size)[0] < 0.7 * size
    return view.show(number, _Opening(focus) if early else focus, size, taken)


class _Opening:
    """Shows a passage from its start, which is where it says what it is about."""

    def __init__(self, focus: Focus) -> None:
        self._focus = focus

    def score(self, text: str) -> float:
        return self._focus.score(text)

    def window(self, text: str, size: int) -> tuple[int, int]:
        return 0, min(len(text), size * 3 // 2)


def _length(hit: Found) -> int:
    return len(hit.where) + len(hit.match) + len(hit.text) + len(hit.alike) + 5
