"""Choosing a mode, and the process that it runs in."""

import functools
import importlib
import re
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from mcp_cache_proxy.documents.document import Document
from mcp_cache_proxy.formats.unwrap import document_of
from mcp_cache_proxy.search.page import MAX_QUERY_CHARS, Page, Request
from mcp_cache_proxy.search.semantic.fallback import is_worth_trying
from mcp_cache_proxy.search.semantic.model import find_model, is_ready
from mcp_cache_proxy.search.text.index import Index
from mcp_cache_proxy.search.text.search import TextSearch
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.wording import clip, stack
from mcp_cache_proxy.support.worker import TIME_LIMIT_SECONDS, Overrun, Workers

if TYPE_CHECKING:
    from mcp_cache_proxy.search.semantic.search import Progress, SemanticSearch, Shelf

# The modes whose queries are programs, with what to try when one runs away.
_PROGRAMS = {
    "regex": "Avoid nested repeats such as (a+)+ and a leading .*, or search by keywords.",
    "jsonpath": "Name the path instead of using .. more than once, or search by keywords.",
    "jq": "Select first and compute less, and check that every loop ends.",
    "css": "Use a simpler selector, without nested :has().",
}
_LARGE_CHARS_PER_SECOND = 3_000_000
_MEMORY_BYTES, _BYTES_PER_CHAR = 700_000_000, 40


def mode_of(query: str, named: str | None) -> str:
    if named:
        if (mode := named.strip().lower()) not in ("text", "semantic", *_PROGRAMS):
            raise UserError(f'There is no mode "{clip(named, 40)}". The modes are text, {", ".join(_PROGRAMS)}.')
        return mode
    if query.startswith(("$.", "$[")) and not re.match(r"\$\.\d+$", query):
        return "jsonpath"
    if len(query) > MAX_QUERY_CHARS:  # It will be refused, and the pattern below is quadratic.
        return "text"
    # A path such as /usr/bin/ has a bare slash inside.
    literal = re.fullmatch(r"(?s)/(?:\\.|\[(?:\\.|[^\]\\])*+\]|[^/\\])++/([gimsuxy]*)", query)
    return "regex" if literal and len(set(literal[1])) == len(literal[1]) else "text"


class Searcher:
    """Searches one document, keeping what it derives for the next search."""

    def __init__(self, document: Document, workers: Workers, model_dir: Path | None = None) -> None:
        self.document, self.model_dir = document, model_dir
        self.shelf: Shelf | None = None
        """Where embeddings are kept, for a document that is stored."""
        self._workers = workers
        self._index_of = functools.cache(Index)
        self._semantic: SemanticSearch | None = None
        self._lock = threading.Lock()

    def search(self, request: Request, progress: Progress = lambda _: None) -> Page:
        """`progress` is told how much of long work is done, from 0 to 1."""
        if not request.query.strip():
            raise UserError("The query is empty. Give keywords, a /regex/ or a $.jsonpath.")
        if len(request.query) > MAX_QUERY_CHARS:
            raise UserError(f"The query is longer than {MAX_QUERY_CHARS:,} characters. Search for a part of it.")
        if request.mode in _PROGRAMS:
            return self._run_program(request)
        try:
            return self._rank(request, progress)
        except UserError:
            raise
        except Exception:  # A format that fails on a text must not cost the search.
            self.document, self._semantic = document_of(self.document.texts, plain=True), None
            return self._rank(request, progress)

    def _rank(self, request: Request, progress: Progress) -> Page:
        text = TextSearch(self.document, self._index_of, request)
        if request.mode == "semantic":
            return self._by_meaning().page(text, request, progress)
        if text.has_good_hit or not is_worth_trying(request) or not is_ready(self.model_dir):
            return text.page()
        try:
            return self._by_meaning().page(text, request, progress)
        except UserError as error:  # Nobody asked for the model, so its failure must not cost the keyword hits.
            page = text.page()
            page.advice = stack(page.advice, str(error))
            return page

    def _by_meaning(self) -> SemanticSearch:
        from mcp_cache_proxy.search.semantic.search import SemanticSearch

        with self._lock:
            if not self._semantic:
                self._semantic = SemanticSearch(self.document, self._workers, find_model(self.model_dir), self.shelf)
            return self._semantic

    def _run_program(self, request: Request) -> Page:
        # Merely reading a very large result takes more than the usual limits.
        chars = sum(map(len, self.document.texts))
        seconds, memory = (
            max(TIME_LIMIT_SECONDS, chars // _LARGE_CHARS_PER_SECOND),
            _MEMORY_BYTES + _BYTES_PER_CHAR * chars,
        )
        try:
            return self._workers.run(_in_worker, self.document.texts, request, seconds=seconds, memory_bytes=memory)
        except Overrun as overrun:
            raise UserError(f"{overrun} {_PROGRAMS[request.mode]}") from None


def _in_worker(texts: Sequence[str], request: Request) -> Page:
    mode = importlib.import_module(f"mcp_cache_proxy.search.programs.{request.mode}")
    page: Page = mode.search(document_of(texts), request)
    return page
