"""The text that the model gets in place of a result: a summary or, if the call had `find`, that query's answer."""

from mcp_cache_proxy.documents.document import Document
from mcp_cache_proxy.protocol.result import Result
from mcp_cache_proxy.search.page import Request
from mcp_cache_proxy.support.cancellation import Cancelled
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.units import format_size, plural
from mcp_cache_proxy.support.wording import clip, stack
from mcp_cache_proxy.tools import outline, oversize
from mcp_cache_proxy.tools.arrival import Arrival
from mcp_cache_proxy.tools.blocks import OtherBlocks
from mcp_cache_proxy.tools.changes import Change
from mcp_cache_proxy.tools.context import Context
from mcp_cache_proxy.tools.response import Response
from mcp_cache_proxy.tools.shell import show_command
from mcp_cache_proxy.tools.suggestions import suggested_query

_OUTLINE_ROOMS = (680, 300, 100)
"""The usual size of an outline, and the sizes that are tried under low limits."""
_CHANGE_CHARS = 900
_SHORT_TEXT_CHARS = 1500
"""About as long as a summary."""


class Summary:
    def __init__(self, arrival: Arrival, result: Result, response: Response, context: Context) -> None:
        self._arrival, self._result, self._response, self._context = arrival, result, response, context
        self._limits, self._id = arrival.limits, response.entry.id
        self.blocks = OtherBlocks(response, self._limits, context)

    def overview(self, change: Change | None) -> str:
        self._response.is_outlined = True
        return self._noted(self._response.examined(lambda document: self._overview(document, change)))

    def answer(self, query: str) -> str | None:
        """None if the result itself is no longer, and so says more than keywords would find."""
        response = self._response
        heading = response.examined(self._answer_heading)
        try:
            request = Request(query, most_chars=self._limits.most_chars)
            page = response.searched(lambda searcher: searcher.search(request))
        except Cancelled:
            raise
        except UserError as error:
            return self._noted(self._after_a_miss(heading, f"The tool ran, but find failed: {error}"))

        def more(offset: int) -> str:
            return f"More: {self._search_call(query, offset=offset)}"

        text = page.render(lambda text: self._fits(stack(heading, text)), more)
        text = stack(heading, text) if page.found else self._after_a_miss(heading, text)
        return None if page.mode == "text" and self._is_no_shorter(text) else self._noted(text)

    def _overview(self, document: Document, change: Change | None) -> str:
        # Where only a picture, a file or a second copy was too large, the text needs no summary.
        is_short = len(self._response.text) <= _SHORT_TEXT_CHARS
        if (self.blocks.remarks or is_short) and not document.blobs and self._fits(self._response.text):
            heading = f"Too large to show whole; stored as {self._id} ({format_size(self._result.size_bytes)})."
            if self._fits(text := stack(heading, *self._response.texts, self.blocks.remarks)):
                return text
        query = suggested_query(document)
        for room in _OUTLINE_ROOMS:
            if self._fits(text := self._compose(document, change, query, room)):
                return text
        return f"Too large; stored as {self._id}. Search it: {self._search_call(query)}"

    def _compose(self, document: Document, change: Change | None, query: str, room: int) -> str:
        entry, settings = self._response.entry, self._context.settings
        chunks = len(self._response.chunk_starts(self._limits, settings.chunk_chars)) - 1
        report, is_whole = change.in_brief(_CHANGE_CHARS * room // _OUTLINE_ROOMS[0]) if change else ("", True)
        has_tables = outline.glimpsed_table(document) or document.tables
        has_shell = self._limits.has_shell and not settings.store_url
        return stack(
            f"{'This error is too' if self._result.is_error else 'Too'} large to show; stored as {self._id} "
            f"({self._kind_and_size(document)}, ~{entry.tokens:,} tokens, {plural(chunks, 'chunk')}).",
            self._notes(document, room),
            report,
            outline.contents(document, room // 2 if change else room),
            self.blocks.remarks,
            "Search it with this server's tool (the name may have a prefix, or need loading): "
            + self._search_call(query if is_whole else "read: changes"),
            f"A query is keywords, a | b, /regex/, {'sql: select … from t, ' if has_tables else ''}"
            "or read: and a name or place."
            + ("" if settings.no_find else " Give it as find next time, if the tool has that."),
            f"In a shell: {show_command(self._id, '--raw', settings)}" if has_shell else "",
        )

    def _answer_heading(self, document: Document) -> str:
        tool = self._context.name_of("query_response")
        first = f"Stored as {self._id} ({self._kind_and_size(document)}) for this server's {tool}."
        for room in _OUTLINE_ROOMS:
            heading = stack(first, self._notes(document, room), self.blocks.remarks)
            if self._fits(heading * 2):  # Half is left for the answer.
                return heading
        return first

    def _after_a_miss(self, heading: str, cause: str) -> str:
        def compose(document: Document) -> str:
            advice = f"Do not repeat the call; query the id, as in {self._search_call(suggested_query(document))}"
            with_tables = "\nTables:\n" not in cause  # SQL's errors list them.
            for room in _OUTLINE_ROOMS:
                if self._fits(text := stack(heading, cause, outline.contents(document, room, with_tables), advice)):
                    return text
            return stack(heading, cause)

        self._response.is_outlined = True
        return self._response.examined(compose)

    def _is_no_shorter(self, text: str) -> bool:
        arrival, result = self._arrival, self._result
        if not oversize.fits(arrival, result):
            return False
        shown = oversize.shown_texts(arrival, result)
        shown_chars = sum(map(len, shown))
        # The client may not show all that was searched, such as a file in a blob.
        is_all_shown = shown_chars >= sum(map(len, result.texts)) // 2
        is_refused = result.structured is None and any(oversize.is_refused(t, self._limits.display) for t in shown[:1])
        return is_all_shown and not is_refused and shown_chars <= len(text)

    def _notes(self, document: Document, room: int) -> str:
        return stack(outline.resources(document, self._response.uris, room), outline.notes(document, room))

    def _kind_and_size(self, document: Document) -> str:
        size = sum(len(text) if text.isascii() else len(text.encode()) for text in document.texts)
        return f"{document.main.name}, {format_size(size)}" if size else format_size(self._result.size_bytes)

    def _search_call(self, query: str, offset: int | None = None) -> str:
        return self._context.call("query_response", response_id=self._id, query=query, offset=offset)

    def _fits(self, text: str) -> bool:
        noted = stack(text, self._arrival.note)
        return self._limits.fits(noted, *self.blocks.shown, is_error=bool(self._result.is_error))

    def _noted(self, text: str) -> str:
        """Under a very low limit the text gives way, but never its start, which has the id."""
        shortest = text.find(self._id) + 2 * len(self._id)
        while not self._fits(text) and len(text) > shortest:
            text = clip(text, max(len(text) * 3 // 4, shortest))
        return stack(text, self._arrival.note)
