"""One document's semantic searches, as the relay sees them: sentences go to the worker, and a page comes of it."""

import re
import threading
import time
from functools import cached_property

from mcp_cache_proxy.documents.document import Document
from mcp_cache_proxy.search.links import Links
from mcp_cache_proxy.search.page import Page, Progress, Request
from mcp_cache_proxy.search.semantic.job import Compared, Comparison
from mcp_cache_proxy.search.semantic.merging import Close, Ranking
from mcp_cache_proxy.search.semantic.model import Model
from mcp_cache_proxy.search.semantic.reply import reply
from mcp_cache_proxy.search.semantic.sentences import Sentence, sentences_of
from mcp_cache_proxy.search.text.search import TextSearch
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.wording import stack
from mcp_cache_proxy.support.worker import Crashed, Overrun, Workers

FIRST_SECONDS = 3.8
LATER_SECONDS = 0.2
_STUCK_SECONDS = 30
_PROGRESS_STEP = 0.05


class SemanticSearch:
    def __init__(self, document: Document, workers: Workers, model: Model, links: Links) -> None:
        self._document, self._workers, self._model, self._links = document, workers, model, links
        self._embeddings = b""
        self._last: tuple[str, Ranking] | None = None
        self._lock = threading.Lock()  # Searches sent together would each embed the same text.

    def page(self, text: TextSearch, request: Request, progress: Progress) -> Page:
        """Raises UserError where the model cannot be run."""
        if not re.search("[A-Za-z]", request.query):
            page = text.page()
            page.advice = stack(page.advice, "This was a keyword search: the model reads only English words.")
            return page
        with self._lock:
            # Covering more of the text would change the order between one page and the next.
            if not (request.offset and self._last and self._last[0] == request.query):
                self._last = request.query, self._rank(request.query, progress)
            ranking = self._last[1]
        return reply(ranking, text, request)

    @cached_property
    def _sentences(self) -> tuple[list[Sentence], float]:
        return sentences_of(self._document)

    def _rank(self, query: str, progress: Progress) -> Ranking:
        started = time.time()
        self._embeddings = self._embeddings or self._links.load_embeddings()
        sentences, share = self._sentences
        if not sentences:
            return Ranking([], share)
        starts = [at for at, sentence in enumerate(sentences) if not at or sentence[:2] != sentences[at - 1][:2]]
        lines = "\n".join(sentence.text for sentence in sentences)
        work = Comparison(self._model, lines, starts, self._embeddings, query, started + FIRST_SECONDS, LATER_SECONDS)
        try:
            outcome = self._workers.run(_in_worker, work, seconds=_STUCK_SECONDS, progress=_in_steps(progress))
        except (Overrun, Crashed) as error:
            raise UserError(f"Semantic search failed: {str(error).rstrip('.')}. Search by keywords.") from None
        if outcome.embeddings:
            self._embeddings = outcome.embeddings
            self._links.save_embeddings(outcome.embeddings)
        return Ranking([Close(sentences[match.sentence], match) for match in outcome.matches], share * outcome.covered)


def _in_worker(job: Comparison) -> Compared:
    from mcp_cache_proxy.search.semantic import scoring  # Brings in numpy, which the relay must not.

    return scoring.rank(job)


def _in_steps(progress: Progress) -> Progress:
    """The protocol wants each value larger than the last."""
    told = 0.0

    def tell(done: float) -> None:
        nonlocal told
        if min(done, 1) >= told + _PROGRESS_STEP:
            progress(told := min(done, 1))

    return tell
