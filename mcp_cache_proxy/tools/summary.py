"""The result that the client gets in place of an oversized one."""

import contextlib
import shlex
from collections.abc import Sequence

from mcp_cache_proxy.protocol.messages import MARK
from mcp_cache_proxy.protocol.result import ERROR_PATH, is_image, text_of
from mcp_cache_proxy.support import jsontext
from mcp_cache_proxy.support.jsontext import Json
from mcp_cache_proxy.support.limits import Limits
from mcp_cache_proxy.support.settings import Settings
from mcp_cache_proxy.support.units import format_size, plural
from mcp_cache_proxy.support.wording import clip, stack
from mcp_cache_proxy.tools import outline
from mcp_cache_proxy.tools.changes import Change
from mcp_cache_proxy.tools.context import Context
from mcp_cache_proxy.tools.gallery import Gallery, room_bytes
from mcp_cache_proxy.tools.responses import Response

_OUTLINE_CHARS = 680
_CHANGE_CHARS = 900
_META_BYTES = 200_000


class Summary:
    def __init__(self, response: Response, limits: Limits, context: Context, note: str = "") -> None:
        self._response, self._limits, self._context = response, limits, context
        self._id = response.entry.id
        self.change: Change | None = None
        with contextlib.suppress(Exception):  # The comparison is a bonus.
            self.change = None if note else context.history.compare(response)
        self._blocks, self._about_blocks = self._kept_blocks()
        lines = self._fitted().split("\n")
        while note and len(lines) > 1 and not limits.fits(stack(*lines, note)):
            lines.pop()
        self.text = stack("\n".join(lines), note)

    def replacement(self) -> Json:
        """What goes where the result stood."""
        result = self._response.result
        if self._response.entry.path == ERROR_PATH:
            return {"code": result.error_code if isinstance(result.error_code, int) else -32603, "message": self.text}
        meta, room = {}, min(_META_BYTES, self._limits.result_bytes // 200)
        for key, value in sorted(result.meta.items(), key=lambda item: len(jsontext.dumps(item))):
            if value is not None and (room := room - len(jsontext.dumps([key, value]))) >= 0:
                meta[key] = value
        fields = {
            "resultType": result.result_type,
            "content": [{"type": "text", "text": self.text}, *self._blocks],
            "isError": None if result.is_error is None else bool(result.is_error),
            "_meta": meta | {MARK + "id": self._id},
        }
        return {key: value for key, value in fields.items() if value is not None}

    def _fitted(self) -> str:
        result = self._response.result
        # Where only a picture was too large, the text needs no summary.
        if self._about_blocks and not self._response.document.blobs and self._limits.fits(*result.texts):
            heading = f"Too large to show whole; stored as {self._id} ({format_size(result.size_bytes)})."
            if self._limits.fits(
                text := stack(heading, *result.texts, self._about_blocks), is_error=bool(result.is_error)
            ):
                return text
        for room in (_OUTLINE_CHARS, 300, 100):
            if self._limits.fits(text := self._compose(room), is_error=bool(result.is_error)):
                return text
        search = self._context.call(
            "query_response", response_id=self._id, query=outline.sample_words(self._response.document)
        )
        return f"Too large; stored as {self._id}. Search it: {search}"

    def _compose(self, room: int) -> str:
        response, call = self._response, self._context.call
        entry, document = response.entry, response.document
        chunks = len(response.chunk_starts(self._limits, self._context.settings.chunk_chars)) - 1
        kind = f"{document.main.name}, " if document.parts else ""
        size = response.result.size_bytes if self._about_blocks else _size(document.texts)
        heading = (
            f"{'This error is too' if response.result.is_error else 'Too'} large to show; stored as {self._id} "
            f"({kind}{format_size(size)}, ~{entry.tokens:,} tokens, {plural(chunks, 'chunk')})."
        )
        return stack(
            heading,
            self.change.describe(_CHANGE_CHARS * room // _OUTLINE_CHARS) if self.change else "",
            outline.describe(document, room // 2 if self.change else room),
            self._about_blocks,
            "Search by keywords or /regex/: "
            + call("query_response", response_id=self._id, query=outline.sample_words(document)),
            self._example(),
            f"Read in order: {call('get_chunk', response_id=self._id, chunk_number=0)}",
            self._shell_hint(),
        )

    def _example(self) -> str:
        with contextlib.suppress(Exception):
            for part in sorted(self._response.document.parts, key=lambda part: -len(part.text)):
                if example := part.example():
                    call = self._context.call(
                        "query_response", response_id=self._id, query=example.query, mode=example.mode
                    )
                    return f"{example.purpose}: {call}"
        return ""

    def _shell_hint(self) -> str:
        settings = self._context.settings
        if not self._limits.has_shell or settings.store_url:
            return ""
        usual = settings.cache_dir == Settings().cache_dir
        return f"In a shell: mcp-cache show {self._id} --raw" + (
            "" if usual else f" --cache-dir {shlex.quote(str(settings.cache_dir))}"
        )

    def _kept_blocks(self) -> tuple[list[Json], str]:
        """The blocks that text cannot stand for, as far as the client takes them, and words on the others."""
        response = self._response
        gallery = Gallery(response, self._limits, self._context.workers)
        others = [block for block in response.result.blocks if text_of(block) is None and not is_image(block)]
        room, link_room = room_bytes(self._limits), self._limits.sure_bytes // 2
        kept, left = [], []
        for block in others + gallery.unread:
            size = len(jsontext.dumps(block).encode())
            is_link = block.get("type") == "resource_link"  # Clients show links to the model as text.
            if size <= (min(room, link_room) if is_link else room):
                kept.append({key: value for key, value in block.items() if value is not None})
                room, link_room = room - size, link_room - size * is_link
            else:
                left.append(f"{clip(str(block.get('type')), 20)} ({format_size(size)})")
        pictures = gallery.opening(room)
        about = [*gallery.problems[:3]]
        if left:
            about.append(
                f"Left out, {plural(len(left), 'block')}: {', '.join(left[:3])}. "
                f"See `mcp-cache show {self._id} --wire`."
            )
        if cut := next((tile.picture for tile in gallery.tiles if tile.number is not None), None):
            how = "cut into tiles" if len(cut.boxes) > 1 else "shrunk to fit"
            about.append(f"A picture of {cut.width}×{cut.height} pixels is {how}; the original is stored.")
        if len(gallery.tiles) > len(pictures):
            following = min(len(pictures), 1)
            call = self._context.call("get_chunk", response_id=self._id, chunk_number=following, image=True)
            about.append(f"Below: {len(pictures)} of {len(gallery.tiles)} tiles. Next: {call}")
        return pictures + kept, stack(*about)


def _size(texts: Sequence[str]) -> int:
    return sum(len(text) if text.isascii() else len(text.encode()) for text in texts)
