"""A page of hits by meaning. The order is less sure than a keyword search's, so the hits are more and shorter."""

import math
from collections.abc import Sequence

from msgspec.structs import replace

from mcp_cache_proxy.documents.part import Focus, Part, Passage
from mcp_cache_proxy.documents.sections import Sectioned
from mcp_cache_proxy.search.page import LINE_CHARS, Hit, Page, Request, fill_page
from mcp_cache_proxy.search.semantic.merging import Close, Merger, Ranking, spot_of
from mcp_cache_proxy.search.text.candidates import Candidate
from mcp_cache_proxy.search.text.hits import PASSAGES, WITHOUT_CONTEXT_CHARS, page_of
from mcp_cache_proxy.search.text.keywords import Keywords
from mcp_cache_proxy.search.text.search import OTHER_WORDS, TextSearch

_LEAST_SHARE_ASKED, _LEAST_SHARE_UNASKED = 0.65, 0.72
"""A page ends at a hit with less than this share of the best score: early where nobody asked for hits by meaning."""
_KEYWORD_CHARS = 900
_LEAST_CHARS, _PAGED_CHARS, _MOST_CHARS = 170, 400, 800
_BY_MEANING = PASSAGES._replace(usual_hits=12, least_chars=_LEAST_CHARS)
_RIVALS, _SCORE_SPREAD = 8, 0.1
"""The room is shared among the next few hits by a softmax of their scores, at this temperature."""
_TELLING_WORDS = 3
_EARLY_SHARE = 0.7


def reply(ranking: Ranking, text: TextSearch, request: Request) -> Page:
    merger = Merger(ranking, text)
    share = f" ({max(int(ranking.covered * 100), 1)}% of the text compared)" if ranking.covered < 1 else ""
    if not merger.found_any:
        page = text.page()
        page.headline += f" Nothing is close in meaning{share}."
        return page
    if request.mode == "text" and merger.confirms_keywords():
        return text.page()
    leading, shown = _keyword_hits(merger.leaders(), text, request)
    following = merger.following(shown)
    taken: dict[Part, set[int]] = {}

    def show(position: int, room: int) -> Hit:
        if position < len(leading):
            return leading[position]
        rivals = following[position - len(leading) :][:_RIVALS]
        part = spot_of(rivals[0])[0]
        passage = _passage(rivals, position == len(leading), room, taken.setdefault(part, set()), request)
        taken[part].update(passage.covers)
        # Of the headings above a hit, the last says enough.
        where = part.where(passage._replace(trail=passage.trail[-1:]))
        # A long list may be read without its headline, as the command line's JSON is.
        kind = text.describe(rivals[0]) if isinstance(rivals[0], Candidate) else "by meaning" if request.limit else ""
        return Hit(where, passage.text, match=kind, header=passage.header)

    least_share = _LEAST_SHARE_UNASKED if request.mode == "text" else _LEAST_SHARE_ASKED
    close = next((at for at, hit in enumerate(following) if at and merger.falls_off(hit, least_share)), len(following))
    worth = None if request.is_paging else len(leading) + close
    page = fill_page(request, range(len(leading) + len(following)), show, _BY_MEANING, worth=worth)
    page.headline = f"{text.headline()} Closest in meaning{share}:"
    if request.mode == "text":
        page.advice = page.advice or f"If this is not it: {OTHER_WORDS}"
    return page


def _keyword_hits(leaders: list[Candidate], text: TextSearch, request: Request) -> tuple[list[Hit], list[Candidate]]:
    """The hits that lead, as a text search shows them. They are the same for every offset and limit."""
    described: list[Candidate] = []

    def describe(found: Candidate) -> str:
        described.append(found)
        return text.describe(found)

    if not leaders:
        return [], []
    room = request.most_chars if request.context_lines else min(_KEYWORD_CHARS, request.most_chars)
    hits = page_of(leaders, replace(request, limit=None, offset=0, most_chars=room), describe).hits
    return hits, described[: len(hits)]


def _passage(rivals: Sequence[Candidate | Close], best: bool, room: int, taken: set[int], request: Request) -> Passage:
    """The first of the rivals, at greater length the more it stands out."""
    close, (part, number) = rivals[0], spot_of(rivals[0])
    if isinstance(close, Candidate):
        focus, size = close.keywords, _PAGED_CHARS
    else:
        # In running text the sentence is the hit. In a record, all its words would match too many fields.
        words = close.sentence.words if isinstance(part, Sectioned) else " ".join(close.match.words[:_TELLING_WORDS])
        gaps = (rival.match.score - close.match.score for rival in rivals if isinstance(rival, Close))
        share = int(room / sum(math.exp(gap / _SCORE_SPREAD) for gap in gaps))
        focus = Keywords(words)
        size = _PAGED_CHARS if request.limit else min(max(share, _LEAST_CHARS), _MOST_CHARS)
    if (lines := request.context_lines) is not None:
        return part.show_lines(number, focus, lines, min(WITHOUT_CONTEXT_CHARS + LINE_CHARS * lines, room))
    if not isinstance(part, Sectioned):
        return part.show(number, focus, size, taken)
    passage = part.passages[number]
    if best and len(passage) < min(room, _MOST_CHARS):
        size = max(size, len(passage) + 1)
    early = size >= len(passage) or focus.window(passage, size)[0] < _EARLY_SHARE * size
    return part.show(number, _Opening(focus) if early else focus, size, taken)


class _Opening:
    """Shows a passage from its start, which is where it says what it is about."""

    def __init__(self, focus: Focus) -> None:
        self._focus = focus

    def score(self, text: str) -> float:
        return self._focus.score(text)

    def window(self, text: str, size: int) -> tuple[int, int]:
        return 0, min(len(text), size * 3 // 2)
