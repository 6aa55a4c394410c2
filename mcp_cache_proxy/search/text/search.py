"""Mode `text`: ranked keywords."""

import re
from collections.abc import Callable

from mcp_cache_proxy.documents.document import Document
from mcp_cache_proxy.documents.part import Part
from mcp_cache_proxy.search.page import Page, Request, past_the_end
from mcp_cache_proxy.search.text.hits import fill_page
from mcp_cache_proxy.search.text.index import Index
from mcp_cache_proxy.search.text.keywords import Keywords
from mcp_cache_proxy.search.text.ranking import Candidate, rank
from mcp_cache_proxy.support.units import plural
from mcp_cache_proxy.support.wording import clip

_LOOKS_LIKE = {
    "jq": r"^\.[\w\[]|^(?:map|select|group_by|sort_by)\(|(?:^|\| *)(?:length|keys)$",
    "regex": r"\.[*+]|\\[bdsw]|\w\|\w|\[\^|\[\w-\w",
}


class TextSearch:
    def __init__(self, document: Document, index_of: Callable[[Part], Index], request: Request) -> None:
        self._document, self._request = document, request
        self.keywords = keywords = Keywords(request.query, bool(request.case_sensitive))
        ranked = rank([index_of(part) for part in document.parts], keywords)
        complete = any(not found.lacks for found in ranked)
        if not any(found.exact for found in ranked) and (not complete or re.search(r"[^\w\s]", keywords.text)):
            # The words may stand in what a format leaves out, such as markup.
            sources = [index_of(source) for source in document.sources]
            literal = rank(sources, Keywords(request.query, keywords.case_sensitive)) if sources else []
            better = [found for found in literal if found.exact or (not complete and (found.inside or not found.lacks))]
            ranked = better + ranked or literal
        if not complete:
            ranked.sort(key=lambda found: not (found.exact or found.inside))
        # Beside real hits, one that lacks words must be strong to be worth reading.
        best = max((found.score for found in ranked[:50]), default=0)
        self.ranked = [
            found for found in ranked if not found.lacks or found.score > best / 2 or (found.inside and not complete)
        ]

    @property
    def has_good_hit(self) -> bool:
        return any(found.exact or found.inside or not found.lacks for found in self.ranked)

    @property
    def has_exact_hit(self) -> bool:
        return any(found.exact or found.inside for found in self.ranked)

    def page(self) -> Page:
        if not self.ranked:
            return Page(f"0 matches for {self._quoted}, exact or near.", advice="Try other words, as a | b | c.")
        hits, following = fill_page(self.ranked, self.keywords, self._request, self.describe)
        if not hits:
            return past_the_end(self.headline(), self._request)
        return Page(self.headline(), hits, following, total=len(self.ranked))

    def headline(self) -> str:
        ranked = self.ranked
        exact = sum(found.exact for found in ranked if not found.hidden)
        unseen = sum(found.exact for found in ranked if found.hidden)
        places = sum(found.exact > 0 and not found.hidden for found in ranked)
        near = sum(not found.exact and not found.lacks for found in ranked)
        inside = sum(found.inside for found in ranked if found.lacks and not found.exact)
        partial = sum(bool(found.lacks) and not (found.exact or found.inside) for found in ranked)
        first = plural(exact, "exact match", "exact matches") if exact or unseen else "No exact match"
        first += f" in {plural(places, 'passage')}" * (places < exact)
        first += f" on the page, {unseen:,} in scripts or styles" * bool(unseen)
        counts = ((inside, "inside longer words"), (near, "near (all the words)"), (partial, "with some of the words"))
        return "; ".join([first, *(f"{count:,} {kind}" for count, kind in counts if count)]) + "."

    def describe(self, found: Candidate) -> str:
        if found.exact:
            return ""
        if not found.lacks:
            return "near"
        if found.inside:
            return "inside a word"
        return "lacks " + clip(", ".join(self.keywords.terms[term].typed for term in found.lacks), 60)

    @property
    def _quoted(self) -> str:
        return f'"{clip(self.keywords.text, 80)}"'

    def _other_mode(self) -> str:
        mode = next((mode for mode, look in _LOOKS_LIKE.items() if re.search(look, self.keywords.text)), None)
        return f'This was a keyword search; for {mode}, add mode="{mode}". ' if mode else ""
