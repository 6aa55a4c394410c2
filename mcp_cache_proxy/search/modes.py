"""From a query string to the page of the mode that answers it, and the process that the mode runs in."""

import importlib
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from mcp_cache_proxy.documents.document import Document
from mcp_cache_proxy.search import query
from mcp_cache_proxy.search.links import Links
from mcp_cache_proxy.search.page import Page, Progress, Request
from mcp_cache_proxy.search.programs import running
from mcp_cache_proxy.search.semantic.fallback import is_worth_trying
from mcp_cache_proxy.search.semantic.model import find_model, is_ready
from mcp_cache_proxy.search.text.index import Indexes
from mcp_cache_proxy.search.text.search import MOST_KEYWORD_CHARS, TextSearch
from mcp_cache_proxy.support import cancellation
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.wording import clip, stack
from mcp_cache_proxy.support.worker import Kept, Workers

if TYPE_CHECKING:
    from mcp_cache_proxy.search.semantic.search import SemanticSearch


_AFTER_AN_OVERRUN = {
    "regex": "Avoid nested repeats such as (a+)+ and a leading .*, or search by keywords.",
    "jsonpath": "Name the path instead of using .. more than once, or search by keywords.",
    "jq": "Select first and compute less, and check that every loop ends.",
    "css": "Use a simpler selector, without nested :has().",
}
"""The modes that run whole in the worker, with what to try when one runs away."""


class Searcher:
    """Searches one document, keeping what it derives for the next search."""

    def __init__(
        self, document: Document, workers: Workers, model_dir: Path | None = None, links: Links | None = None
    ) -> None:
        self.document, self.model_dir = document, model_dir
        self._workers, self._links = workers, links or Links()
        self._indexes = Indexes()
        self._semantic: SemanticSearch | None = None
        self._lock = threading.Lock()

    def search(self, request: Request, progress: Progress = lambda _: None) -> Page:
        """Raises UserError."""
        return replace(self._answer(request, progress), mark=self.document.marked)

    def _answer(self, request: Request, progress: Progress) -> Page:
        mode, text = query.parse(request.query, request.mode)
        asked = replace(request, mode=mode, query=text)
        if mode == "text" and not request.mode and text == request.query:
            return self._text_or_program(asked, progress)
        if mode == "text":
            page = self._ranked(self._text_search(asked), asked, progress)
            if not page.found and (meant := "regex" if query.regex_literal(text) else query.program_in(text)):
                page.advice = f"This was a keyword search, as asked. To run it, ask for {meant}."
            return page
        if request.mode:
            return self._run(asked, progress)
        if mode == "regex" and query.may_be_a_path(request.query):
            return self._path_or_regex(asked)
        # Results hold text such as `sql: no rows in result set` and `$.ajax`.
        try:
            page = self._run(asked, progress)
        except UserError:
            cancellation.check()
            if not self._holds(request.query):
                raise
            return self._as_typed(request)
        return self._as_typed(request) if not page.found and self._holds(request.query) else page

    def _run(self, request: Request, progress: Progress = lambda _: None) -> Page:
        """The table of modes."""
        match request.mode:
            case "semantic":
                page = self._by_meaning().page(self._text_search(request), request, progress)
            case "read":
                from mcp_cache_proxy.search.read.search import search

                page = search(self.document, request, self._links)
            case "sql":
                from mcp_cache_proxy.search.programs import sql

                page = sql.search(self.document, request, self._workers, self._links)
            case mode:
                kept, advice = running.kept(self.document), _AFTER_AN_OVERRUN[str(mode)]
                page = running.run(self._workers, _run_program, kept, request, over=[self.document], advice=advice)
        return replace(page, mode=request.mode)

    def _text_or_program(self, request: Request, progress: Progress) -> Page:
        mode = query.program_in(request.query)
        if mode and len(request.query) > MOST_KEYWORD_CHARS:
            return self._run(replace(request, mode=mode))
        text = self._text_search(request)
        if not mode or all(each.has_exact_hit for each in text.alternatives or [text]):
            return self._ranked(text, request, progress)
        try:
            page = self._run(replace(request, mode=mode, query=query.as_program(request.query, mode)))
            return replace(page, notice=stack(f"Run as {mode}, since it does not occur as text.", page.notice))
        except UserError as error:
            cancellation.check()
            if not text.has_good_hit and not any(each.has_exact_hit for each in text.alternatives[:1]):
                raise UserError(f"Run as {mode}, since it does not occur as text. {error}") from None
            return replace(text.page(), mode="text", notice=f"Searched as text. As {mode}: {clip(str(error), 200)}")

    def _ranked(self, text: TextSearch, request: Request, progress: Progress) -> Page:
        """By keywords, and by meaning too where they find little."""
        if not is_worth_trying(request) or text.has_good_hit or not is_ready(self.model_dir):
            return replace(text.page(), mode="text")
        try:
            page = self._by_meaning().page(text, request, progress)
        except UserError as error:  # Nobody asked for the model, so its failure must not cost the keyword hits.
            cancellation.check()
            page = text.page()
            page.advice = stack(page.advice, str(error))
        return replace(page, mode="text")

    def _path_or_regex(self, request: Request) -> Page:
        source, _, flags = request.query[1:].partition("/")
        if self._holds(request.query):
            return self._as_typed(request, f" For the regex, write regex: {request.query}")
        page = self._run(request)
        if flags not in ("", "i"):
            page.notice = f"{request.query} does not occur as text. Run as the regex {clip(source, 80)}, flags {flags}."
        return page

    def _as_typed(self, request: Request, otherwise: str = "") -> Page:
        page = self._text_search(request).page()
        return replace(page, mode="text", notice=f"Searched as text, since it occurs as typed.{otherwise}")

    def _holds(self, typed: str) -> bool:
        spellings = {typed, typed.replace("/", r"\/")}  # As PHP writes JSON.
        return any(spelling in text for text in self.document.texts for spelling in spellings)

    def _text_search(self, request: Request) -> TextSearch:
        return TextSearch(self.document, self._indexes, request)

    def _by_meaning(self) -> SemanticSearch:
        from mcp_cache_proxy.search.semantic.search import SemanticSearch

        with self._lock:
            if not self._semantic:
                self._semantic = SemanticSearch(self.document, self._workers, find_model(self.model_dir), self._links)
            return self._semantic


def _run_program(document: Kept[Document], request: Request) -> Page:
    mode = importlib.import_module(f"mcp_cache_proxy.search.programs.{request.mode}")
    page: Page = mode.search(document.value, request)
    return page
