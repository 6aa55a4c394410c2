"""Mode `text`: ranked keywords, or several alternatives of them."""

import re
from functools import cached_property
from itertools import zip_longest

from mcp_cache_proxy.documents.document import Document
from mcp_cache_proxy.search.page import Page, Request
from mcp_cache_proxy.search.query import alternatives
from mcp_cache_proxy.search.text.candidates import Candidate
from mcp_cache_proxy.search.text.hits import page_of
from mcp_cache_proxy.search.text.index import Indexes
from mcp_cache_proxy.search.text.keywords import Keywords
from mcp_cache_proxy.search.text.ranking import FEWEST_JUDGED, rank
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.units import plural
from mcp_cache_proxy.support.wording import clip, stack

_MOST_ALTERNATIVES = 20
MOST_KEYWORD_CHARS = 1000
"""No passage is much longer, and a phrase's pattern takes long to compile."""
_MOST_QUESTIONS = 3
"""How many hits may be needed to cover the words of one query."""
_SHORTEST_QUESTION, _RIVALS = 3, 20
_STRONG_SHARE = 0.5
"""Beside real hits, one that lacks words needs this share of the best score to be counted."""
OTHER_WORDS = "Try the words that the text itself may use, several at once: a | b | c."
_QUOTED_CHARS, _LABEL_CHARS = 80, 60


class TextSearch:
    def __init__(self, document: Document, indexes: Indexes, request: Request, query: str | None = None) -> None:
        """`query` is a piece of the request's to search for instead."""
        self._document, self._indexes, self._request = document, indexes, request
        self._query = query or request.query
        if len(self._query) > MOST_KEYWORD_CHARS:
            raise UserError(f"Keywords may be up to {MOST_KEYWORD_CHARS:,} characters long. Search for a part of them.")
        self.keywords = Keywords(self._query, bool(request.case_sensitive))

    @cached_property
    def ranked(self) -> list[Candidate]:
        keywords = self.keywords
        ranked = rank(self._indexes.of(self._document.parts, keywords.needles), keywords)
        complete = any(not found.lacks for found in ranked)
        if not any(found.exact for found in ranked):
            ranked = self._with_sources(ranked, complete)
        if not complete:
            ranked.sort(key=lambda found: not (found.exact or found.inside))
        least = _STRONG_SHARE * max((found.score for found in ranked), default=0)
        return [found for found in ranked if found.is_good or found.score > least]

    @property
    def has_good_hit(self) -> bool:
        return any(found.is_good for found in self.ranked)

    @property
    def has_exact_hit(self) -> bool:
        return any(found.exact or found.inside for found in self.ranked)

    @cached_property
    def alternatives(self) -> list[TextSearch]:
        """Empty where the query is only one, or occurs as it is."""
        queries = alternatives(self._query)
        if len(queries) < 2 or self.has_exact_hit:
            return []
        if len(queries) > _MOST_ALTERNATIVES:
            raise UserError(f"Give at most {_MOST_ALTERNATIVES} alternatives, or write them as a /regex/.")
        return [TextSearch(self._document, self._indexes, self._request, query) for query in queries]

    def page(self) -> Page:
        if self.alternatives:
            return self._page_of_alternatives()
        if not self.ranked:
            return self._page_without_hits()
        covering = self._covering()
        places = {(found.part, found.number) for found in covering}
        order = covering + [found for found in self.ranked if (found.part, found.number) not in places]
        page = page_of(order, self._request, self.describe, len(covering))
        page.headline = self.headline(order) + self._in_markup()
        if not covering[-1].is_good:
            page.advice = stack(page.advice, OTHER_WORDS)
        return page

    def _page_without_hits(self) -> Page:
        """German has ss for ß in capitals and in Switzerland. They are not folded: `Maße` is not `Masse`."""
        typed = self.keywords.text
        none = f'0 matches for "{clip(typed, _QUOTED_CHARS)}"'
        respelled = typed.replace("ß", "ss") if "ß" in typed else re.sub("ss|SS", "ß", typed)
        if respelled != typed and len(respelled) <= MOST_KEYWORD_CHARS:
            other = TextSearch(self._document, self._indexes, self._request, respelled)
            if other.has_good_hit:
                page = other.page()
                page.headline = f'{none}. For "{clip(respelled, _QUOTED_CHARS)}": {page.headline}'
                return page
        return Page(f"{none}, exact or near.", advice=OTHER_WORDS)

    def _with_sources(self, ranked: list[Candidate], complete: bool) -> list[Candidate]:
        """The query may stand in markup that a format leaves out: as typed, or with a word seen nowhere else."""
        has_unseen_word = not ranked or set.intersection(*(set(found.lacks) for found in ranked))
        if not has_unseen_word and not re.search(r"[^\w\s]", self.keywords.text):
            return ranked
        again = Keywords(self.keywords.text, self.keywords.case_sensitive)
        literal = rank(self._indexes.of(self._document.sources, again.needles), again)
        better = [
            found
            for found in literal
            if found.exact or (found.is_good if has_unseen_word else found.inside and not complete)
        ]
        return (better + ranked) or literal

    def _in_markup(self) -> str:
        """An address or a path may stand once in the text, and often as the target of links."""
        typed, parts = self.keywords.text, self._document.parts
        if not re.search(r"\w[./]\w", typed) or all(part.verbatim for part in parts):
            return ""
        count = sum(part.text.count(typed) for part in parts)
        if count <= sum(found.exact + found.inside for found in self.ranked):
            return ""
        return f" With markup and link targets, {count:,}: for those, search by /regex/r."

    def _page_of_alternatives(self) -> Page:
        """The count of each; then the best hit of each, the second best of each, and so on."""
        searches = self.alternatives
        rounds = zip_longest(*(search.ranked for search in searches))
        order = [found for hits in rounds for found in hits if found]
        answers = sum(bool(search.ranked) for search in searches)
        page = page_of(order, self._request, _named, answers) if order else Page("", advice="Try other words.")
        counts = (
            f"{clip(search.keywords.text, _LABEL_CHARS)}: {search.headline() if search.ranked else '0 matches.'}"
            for search in searches
        )
        page.headline = stack(*counts)
        return page

    def headline(self, order: list[Candidate] | None = None) -> str:
        ranked = order or self.ranked
        own = [found for found in ranked if found.keywords.text == self.keywords.text]
        exact = sum(found.exact for found in own if not found.hidden)
        unseen = sum(found.exact for found in own if found.hidden)
        places = sum(found.exact > 0 and not found.hidden for found in own)
        near = sum(not found.exact and not found.lacks for found in own)
        inside = sum(found.inside for found in own if found.lacks and not found.exact)
        partial = len(ranked) - sum(found.is_good for found in own)
        first = plural(exact, "exact match", "exact matches") if exact or unseen else "No exact match"
        if places < exact:
            first += f" in {plural(places, 'passage')}"
        if unseen:
            first += f" on the page, {unseen:,} in scripts or styles"
        some = "or more with some of the words" if partial >= FEWEST_JUDGED else "with some of the words"
        counts = ((inside, "inside longer words"), (near, "near (all the words)"), (partial, some))
        return "; ".join([first, *(f"{count:,} {kind}" for count, kind in counts if count)]) + "."

    def describe(self, found: Candidate) -> str:
        if found.keywords.text != self.keywords.text:
            return f"for {_named(found)}"
        return _shortfall(found)

    def _covering(self) -> list[Candidate]:
        """The best hit, and the best for the words that it lacks: the query may be two questions."""
        covering = self.ranked[:1]
        while not covering[-1].is_good and len(covering) < _MOST_QUESTIONS:
            last = covering[-1]
            pieces, groups = last.keywords.text.split(), {last.keywords.terms[term].group for term in last.lacks}
            rest = " ".join(pieces[group] for group in sorted(groups))
            if rest == " ".join(pieces) or (len(rest) < _SHORTEST_QUESTION and rest.isascii()):
                break
            following = TextSearch(self._document, self._indexes, self._request, rest).ranked[:_RIVALS]
            equals = [found for found in following if found.lacks == following[0].lacks]
            if not equals or len(equals[0].lacks) == len(equals[0].keywords.terms):
                break
            # The two questions may share a word.
            covering.append(
                max(equals, key=lambda found: found.score + self.keywords.score(found.index.text(found.number)))
            )
        return covering


def _shortfall(found: Candidate) -> str:
    if found.exact:
        return ""
    if not found.lacks:
        return "near"
    if found.inside:
        return "inside a word"
    return "lacks " + clip(", ".join(found.keywords.terms[term].typed for term in found.lacks), _LABEL_CHARS)


def _named(found: Candidate) -> str:
    return "; ".join(filter(None, (clip(found.keywords.text, _LABEL_CHARS), _shortfall(found))))
