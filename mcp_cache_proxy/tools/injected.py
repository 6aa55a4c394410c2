"""The six tools: arguments in, a result that fits the client out."""

import contextlib
import time
from bisect import bisect_left
from collections.abc import Callable

from mcp_cache_proxy.documents.document import Document
from mcp_cache_proxy.protocol.messages import own_result
from mcp_cache_proxy.search.page import Request
from mcp_cache_proxy.store import Damaged, Entry, Gone, listable
from mcp_cache_proxy.support import surroundings
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.guard import guarded
from mcp_cache_proxy.support.jsontext import Json
from mcp_cache_proxy.support.limits import Limits
from mcp_cache_proxy.support.units import format_duration, format_size, plural
from mcp_cache_proxy.support.wording import clip, listing, one_line, stack
from mcp_cache_proxy.tools import outline
from mcp_cache_proxy.tools.arguments import Arguments
from mcp_cache_proxy.tools.context import Context
from mcp_cache_proxy.tools.definitions import ARGUMENT_NAMES
from mcp_cache_proxy.tools.gallery import Gallery
from mcp_cache_proxy.tools.oversize import is_refused
from mcp_cache_proxy.tools.response import Response
from mcp_cache_proxy.tools.suggestions import suggested_query

_LONG_OUTLINE_CHARS = 4000
_SHORT_OUTLINE_CHARS = 500
"""After a search without a hit."""
_LIST_CHARS = 4000
_NAME_CHARS = 60
_SHORTEST_CUT = 20
_HARMLESS_ARGUMENTS = ("wait_for_previous",)
"""Gemini CLI adds this to every tool."""

type Blocks = list[str | Json]


class ToolCall:
    def __init__(self, context: Context, limits: Limits, progress: Callable[[float], None]) -> None:
        """`progress` is told how much of long work is done, from 0 to 1."""
        self._context, self._limits, self._progress = context, limits, progress
        self._response: Response | None = None
        self._notice = ""
        """Goes before the reply's first text, and counts in what fits."""

    def answer(self, name: str, given: object) -> Json:
        """A failure is a result that says so."""
        return guarded("failing a call", lambda: self._answer(name, given), lambda bug: self._after_a_bug(bug, given))

    def _answer(self, name: str, given: object) -> Json:
        failed = True
        try:
            blocks = self._run(name, Arguments(given))
            failed = False
        except (Gone, Damaged) as error:
            cause = f"{error} The stored copy is gone{'' if isinstance(error, Gone) else ' for good'}."
            blocks = [self._failure(cause, "Call the original tool again only if that is safe to repeat.")]
        except UserError as error:
            blocks = [self._failure(str(error), self._working_call(name, given))]
        blocks[0] = stack(self._notice, str(blocks[0]))
        if is_refused(str(blocks[0]), self._limits.display):
            blocks[0] = f"Result:\n{blocks[0]}"
        if self._response:
            read = "".join(text for text in blocks if isinstance(text, str))
            self._context.count_read(self._response.entry, "reply_tokens", read, replies=1)
        return own_result(blocks, failed)

    def _after_a_bug(self, bug: Exception, given: object) -> Json:
        cause = surroundings.upgrade_notice() or f"mcp-cache failed on this call ({type(bug).__name__})."
        return own_result([self._failure(cause, self._working_call("get_chunk", given))], failed=True)

    def _run(self, name: str, arguments: Arguments) -> Blocks:
        if name not in ARGUMENT_NAMES:
            raise UserError(f"There is no tool {clip(name, _NAME_CHARS)}. The tools are {', '.join(ARGUMENT_NAMES)}.")
        known = ARGUMENT_NAMES[name]
        if unknown := arguments.unknown([*known, *_HARMLESS_ARGUMENTS]):
            self._notice = (
                f"Ignored: {one_line(', '.join(unknown), _NAME_CHARS)}. {name} takes {', '.join(known) or 'nothing'}."
            )
            if name == "get_chunk":
                self._notice += ' For lines, search with the query "read: lines 5-9".'
        tool: Callable[[Arguments], Blocks] = getattr(self, f"_{name}")
        return tool(arguments)

    def _query_response(self, arguments: Arguments) -> Blocks:
        response = self._open(arguments)
        request = Request(
            arguments.text("query") or "",
            arguments.text("mode"),
            arguments.number("limit", least=1),
            arguments.number("offset") or 0,
            arguments.number("contextLines"),
            arguments.flag("caseSensitive"),
            self._limits.most_chars,
        )
        page = response.searched(lambda searcher: searcher.search(request, self._progress))
        if newest := self._context.history.newest(response.entry.id):
            page.notice = stack(f"A newer snapshot of this page is {newest}; refs here may be stale.", page.notice)
        text = page.render(self._fits)
        # A program's own advice says what is there.
        if not page.found and page.mode in ("text", "regex") and not response.is_outlined:
            response.is_outlined = True
            contents = response.examined(lambda document: outline.contents(document, _SHORT_OUTLINE_CHARS))
            if contents and self._fits(longer := f"{text}\nWhat is there:\n{contents}"):
                return [longer]
        return [text]

    def _get_chunk(self, arguments: Arguments) -> Blocks:
        response = self._open(arguments)
        first = arguments.number("chunk_number") or 0
        if arguments.flag("image"):
            return self._tile(response, first)
        starts = response.chunk_starts(self._limits, self._context.settings.chunk_chars)
        total, text = len(starts) - 1, response.text
        self._check_range(response, "chunk", first, total)
        most = min(arguments.number("count", least=1) or 1, total - first)

        def blocks(count: int) -> list[str]:
            last = first + count - 1
            span = f"Chunks {first} to {last}" if count > 1 else f"Chunk {first}"
            following = f"Next: chunk_number={last + 1}." if last + 1 < total else "This is the end."
            return [f"{span} of {total} (0 to {total - 1}). {following}", text[starts[first] : starts[last + 1]]]

        within_reach = bisect_left(starts, starts[first] + self._limits.most_chars) - first
        counts = range(2, min(most, within_reach) + 1)
        fitting = 1 + bisect_left(counts, True, key=lambda count: not self._fits(*blocks(count)))
        return [*blocks(fitting)]

    def _list_responses(self, arguments: Arguments) -> Blocks:
        everything, missing = listable(self._context.store)
        entries = [entry for entry in everything if entry.scope == self._context.scope]
        lines = (f"{entry.id} {_origin(entry, self._context)}" for entry in entries)
        room = min(self._limits.sure_bytes * 3 // 4, _LIST_CHARS)
        label = plural(len(entries), "stored response") + ", newest first"
        listed = listing(label, lines, len(entries), room, "\n") or "No responses are stored for this server."
        return [self._cut(stack(missing, listed))]

    def _get_response_info(self, arguments: Arguments) -> Blocks:
        room = min(_LONG_OUTLINE_CHARS, self._limits.sure_bytes // 2)
        return [self._cut(information(self._open(arguments), self._context, self._limits, room))]

    def _refresh_response(self, arguments: Arguments) -> Blocks:
        entry = self._context.store.get(arguments.response_id())
        return [f"{entry.id} now expires in {format_duration(entry.ttl_seconds)}. The original tool was not called."]

    def _delete_response(self, arguments: Arguments) -> Blocks:
        response_id = arguments.response_id()
        if not self._context.store.delete(response_id):
            raise Gone(f"{response_id} is not in the cache.")
        return [f"Deleted {response_id}."]

    def _open(self, arguments: Arguments) -> Response:
        self._response = self._context.responses.open(arguments.response_id())
        return self._response

    def _tile(self, response: Response, number: int) -> Blocks:
        gallery = Gallery(response, self._limits, self._context.workers)
        if not gallery.tiles:
            raise UserError(stack(f"{response.entry.id} has no pictures to show.", *gallery.problems[:1]))
        self._check_range(response, "tile", number, len(gallery.tiles))
        tile = gallery.tiles[number]
        left, top, right, bottom = tile.picture.boxes[tile.number or 0]
        region = "" if tile.number is None else f"x {left}-{right}, y {top}-{bottom} of "
        position = f"Tile {number} of {len(gallery.tiles)} (0 to {len(gallery.tiles) - 1}): {region}"
        try:
            return [f"{position}{tile.picture.width}×{tile.picture.height} pixels.", gallery.block(tile)]
        except UserError as error:
            raise UserError(f"The picture cannot be shown: {error}.") from None

    def _check_range(self, response: Response, noun: str, number: int, total: int) -> None:
        if number >= total:
            raise UserError(f"{response.entry.id} has no {noun} {number}; its {noun}s are 0 to {total - 1}.")

    def _working_call(self, name: str, given: object) -> str:
        """An example with real values, for the id that was given or else the latest."""
        context = self._context
        if name not in ("query_response", "get_chunk", "get_response_info", "refresh_response"):
            return ""
        with contextlib.suppress(UserError, StopIteration):
            try:
                response_id = context.store.get(Arguments(given).response_id()).id
            except UserError:
                response_id = next(entry.id for entry in context.store.entries() if entry.scope == context.scope)
            query = context.responses.open(response_id).examined(suggested_query) if name == "query_response" else None
            chunk = 0 if name == "get_chunk" else None
            return f"This works: {context.call(name, response_id=response_id, query=query, chunk_number=chunk)}"
        return ""

    def _fits(self, first: str, *others: str, is_error: bool = False) -> bool:
        return self._limits.fits(stack(self._notice, first), *others, is_error=is_error)

    def _cut(self, text: str, ending: str = "", is_error: bool = False) -> str:
        """The text, cut until it fits together with the ending."""
        while not self._fits(stack(text, ending), is_error=is_error) and len(text) > _SHORTEST_CUT:
            text = clip(text, len(text) * 3 // 4)
        return stack(text, ending)

    def _failure(self, cause: str, advice: str) -> str:
        """The advice is dropped where it leaves no room."""
        text = self._cut(cause, advice, is_error=True)
        return text if self._fits(text, is_error=True) else self._cut(cause, is_error=True)


def information(response: Response, context: Context, limits: Limits, room: int = _LONG_OUTLINE_CHARS) -> str:
    entry, now = response.entry, time.time()
    chunks = len(response.chunk_starts(limits, context.settings.chunk_chars)) - 1

    def describe(document: Document) -> str:
        return stack(
            f"{entry.id} from {clip(entry.server, _NAME_CHARS)}: {_origin(entry, context)}, "
            f"expires in {format_duration(entry.expires_at - now)}",
            f"{document.main.name}, {len(response.text):,} characters, ~{entry.tokens:,} tokens, "
            f"{plural(chunks, 'chunk')}.",
            outline.resources(document, response.uris, room),
            outline.describe(document, room),
        )

    return response.examined(describe)


def _origin(entry: Entry, context: Context) -> str:
    """The call, what it fetched and its title, then the size and the age."""
    title = context.responses.attachment(entry.id, "title").decode(errors="replace")
    call = " ".join(filter(None, (clip(entry.tool, _NAME_CHARS) or "a task", entry.about, title and f'"{title}"')))
    return f"{call}, {format_size(entry.size_bytes)}, {format_duration(time.time() - entry.created_at)} ago"
