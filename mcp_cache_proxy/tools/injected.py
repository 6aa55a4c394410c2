"""The six tools: arguments in, a result that fits the client out."""

import contextlib
import time
from collections.abc import Callable

from mcp_cache_proxy.protocol.messages import own_result
from mcp_cache_proxy.search.modes import mode_of
from mcp_cache_proxy.search.page import Request
from mcp_cache_proxy.store import Damaged, Entry, Gone, listable
from mcp_cache_proxy.support import tokens
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.jsontext import Json
from mcp_cache_proxy.support.limits import Limits
from mcp_cache_proxy.support.units import format_duration, format_size, plural
from mcp_cache_proxy.support.wording import clip, listing, stack
from mcp_cache_proxy.tools import outline
from mcp_cache_proxy.tools.arguments import Arguments
from mcp_cache_proxy.tools.context import Context
from mcp_cache_proxy.tools.gallery import Gallery
from mcp_cache_proxy.tools.responses import Response

_LONG_OUTLINE_CHARS = 4000
_LONGEST_PAGE_CHARS = 30_000

Blocks = list[str | Json]


class ToolCall:
    def __init__(self, context: Context, limits: Limits, progress: Callable[[float], None] = lambda _: None) -> None:
        """`progress` is told how much of long work is done, from 0 to 1."""
        self._context, self._limits, self._progress = context, limits, progress
        self._response: Response | None = None

    def answer(self, name: str, given: object) -> Json:
        """Never raises: a failure is a result that says so."""
        tool: Callable[[Arguments], Blocks] = getattr(self, name)
        failed = True
        try:
            blocks, failed = tool(Arguments(given)), False
        except (Gone, Damaged) as error:
            cause = f"{error} The stored copy is gone{'' if isinstance(error, Gone) else ' for good'}."
            blocks = [self._fitted(cause, " Call the original tool again only if that is safe to repeat.")]
        except UserError as error:
            blocks = [self._fitted(str(error), f"\n{self._working_call(name, given)}".rstrip())]
        except Exception as error:
            cause = f"mcp-cache failed on this call ({type(error).__name__})."
            blocks = [self._fitted(cause, f" {self._working_call('get_chunk', given)}")]
        if self._response:
            read = sum(tokens.estimate(block) for block in blocks if isinstance(block, str))
            self._context.usage.add(
                self._response.entry.server, self._response.entry.tool, replies=1, reply_tokens=read
            )
        return own_result(blocks, failed)

    def query_response(self, arguments: Arguments) -> Blocks:
        response = self._open(arguments)
        query = arguments.text("query") or ""
        request = Request(
            query,
            mode_of(query, arguments.text("mode")),
            arguments.number("limit", least=1),
            arguments.number("offset") or 0,
            arguments.number("contextLines"),
            arguments.flag("caseSensitive"),
            min(_LONGEST_PAGE_CHARS, 2 * self._limits.sure_bytes),
        )
        page = response.searcher.search(request, self._progress)
        if newest := self._context.history.newest(response.entry.id):
            page.headline = f"A newer snapshot of this page is {newest}; refs here may be stale.\n{page.headline}"
        return [self._fitted(page.render(self._limits.fits), is_error=False)]

    def get_chunk(self, arguments: Arguments) -> Blocks:
        response = self._open(arguments)
        first = arguments.number("chunk_number") or 0
        if arguments.flag("image"):
            return self._tile(response, first)
        starts = response.chunk_starts(self._limits, self._context.settings.chunk_chars)
        total, text = len(starts) - 1, response.document.text
        self._check_range(response, "chunk", first, total)
        most = min(arguments.number("count", least=1) or 1, total - first)

        def blocks(count: int) -> list[str]:
            last = first + count - 1
            span = f"Chunks {first} to {last}" if count > 1 else f"Chunk {first}"
            following = f"Next: chunk_number={last + 1}." if last + 1 < total else "This is the end."
            return [f"{span} of {total} (0 to {total - 1}). {following}", text[starts[first] : starts[last + 1]]]

        fitting = 1
        while fitting < most:
            middle = min((fitting + most + 1) // 2, 2 * fitting)
            fitting, most = (middle, most) if self._limits.fits(*blocks(middle)) else (fitting, middle - 1)
        return [*blocks(fitting)]

    def list_responses(self, arguments: Arguments) -> Blocks:
        everything, missing = listable(self._context.store)
        entries = [entry for entry in everything if entry.scope == self._context.scope]
        lines = [f"{entry.id} {_origin(entry)}" for entry in entries[:100]]
        room = min(self._limits.sure_bytes * 3 // 4, 4000)
        label = plural(len(entries), "stored response") + ", newest first"
        listed = listing(label, lines, len(entries), room, "\n") or "No responses are stored for this server."
        return [self._fitted(stack(missing, listed), is_error=False)]

    def get_response_info(self, arguments: Arguments) -> Blocks:
        response = self._open(arguments)
        chunks = len(response.chunk_starts(self._limits, self._context.settings.chunk_chars)) - 1
        room = min(_LONG_OUTLINE_CHARS, self._limits.sure_bytes // 2)
        return [self._fitted(information(response, chunks, room))]

    def refresh_response(self, arguments: Arguments) -> Blocks:
        entry = self._context.store.get(arguments.response_id())
        return [f"{entry.id} now expires in {format_duration(entry.ttl_seconds)}. The original tool was not called."]

    def delete_response(self, arguments: Arguments) -> Blocks:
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
        """An example with real values, for an id that exists."""
        with contextlib.suppress(Exception):
            try:
                response_id = self._context.store.get(Arguments(given).response_id()).id
            except UserError:
                response_id = next(e.id for e in self._context.store.entries() if e.scope == self._context.scope)
            if name == "query_response":
                words = outline.sample_words(self._context.responses.open(response_id).document)
                return f"This works: {self._context.call(name, response_id=response_id, query=words)}"
            if name != "delete_response":
                more = {"chunk_number": 0} if name == "get_chunk" else {}
                return f"This works: {self._context.call(name, response_id=response_id, **more)}"
        return ""

    def _fitted(self, text: str, ending: str = "", is_error: bool = True) -> str:
        """The text, cut until it fits together with the ending. The ending is dropped where it leaves no room."""
        cut = text
        while not (fits := self._limits.fits(cut + ending, is_error=is_error)) and len(cut) > 20:
            cut = clip(cut, len(cut) * 3 // 4)
        return cut + ending if fits or not ending else self._fitted(text, is_error=is_error)


def information(response: Response, chunks: int, room: int = _LONG_OUTLINE_CHARS) -> str:
    entry, document = response.entry, response.document
    return stack(
        f"{entry.id} from {clip(entry.server, 60)}: {_origin(entry)}",
        f"{document.main.name}, {len(document.text):,} characters, {plural(chunks, 'chunk')}.",
        outline.describe(document, room),
    )


def _origin(entry: Entry) -> str:
    now = time.time()
    return (
        f"{clip(entry.tool, 60) or 'a task'}, {format_size(entry.size_bytes)}, ~{entry.tokens:,} tokens, "
        f"stored {format_duration(now - entry.created_at)} ago, expires in {format_duration(entry.expires_at - now)}"
    )
