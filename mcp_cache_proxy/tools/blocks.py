"""The blocks that text cannot stand for: those that go with our reply, and words on the others."""

from mcp_cache_proxy.protocol.result import is_image, resource_of
from mcp_cache_proxy.support import jsontext
from mcp_cache_proxy.support.jsontext import Json
from mcp_cache_proxy.support.limits import Limits
from mcp_cache_proxy.support.units import format_size, plural
from mcp_cache_proxy.support.wording import listing, one_line, stack
from mcp_cache_proxy.tools.context import Context
from mcp_cache_proxy.tools.gallery import Gallery, room_bytes
from mcp_cache_proxy.tools.oversize import shown_blocks
from mcp_cache_proxy.tools.response import Response
from mcp_cache_proxy.tools.shell import show_command

_MOST_PROBLEMS = 3
_NAME_CHARS = 60
_LIST_CHARS = 240
_WRAPPING_BYTES = 50
"""No client puts more around a block."""


class OtherBlocks:
    def __init__(self, response: Response, limits: Limits, context: Context) -> None:
        self._id, self._context = response.entry.id, context
        gallery = Gallery(response, limits, context.workers)
        room, text_room = room_bytes(limits), limits.sure_bytes // 2
        others, left_out = [], []
        for block in [block for block in response.other_blocks if not is_image(block)] + gallery.unread:
            size = len(jsontext.dumps(block).encode())
            text_size = sum(len(text.encode()) for text in shown_blocks([block], limits.display)) + _WRAPPING_BYTES
            if size <= room and text_size <= text_room:
                others.append({key: value for key, value in block.items() if value is not None})
                room, text_room = room - size, text_room - text_size
            else:
                left_out.append(f"{_name(block)} ({format_size(size)})")
        pictures = gallery.opening(room)
        self.kept: list[Json] = pictures + others
        self.shown = shown_blocks(others, limits.display)
        """What the client makes of the kept blocks, which counts against its limits."""
        self.remarks = stack(
            *gallery.problems[:_MOST_PROBLEMS], self._on_left_out(left_out), self._on_tiles(gallery, len(pictures))
        )

    def _on_left_out(self, names: list[str]) -> str:
        if not names:
            return ""
        listed = listing(f"Left out, {plural(len(names), 'block')}", names, len(names), _LIST_CHARS, ", ")
        return f"{listed}. The whole message, in a shell: {show_command(self._id, '--wire', self._context.settings)}"

    def _on_tiles(self, gallery: Gallery, shown: int) -> str:
        remarks = []
        if cut := next((tile.picture for tile in gallery.tiles if tile.number is not None), None):
            how = "cut into tiles" if len(cut.boxes) > 1 else "shrunk to fit"
            remarks.append(f"A picture of {cut.width}×{cut.height} pixels is {how}; the original is stored.")
        if len(gallery.tiles) > shown:
            call = self._context.call("get_chunk", response_id=self._id, chunk_number=gallery.first_unshown, image=True)
            remarks.append(f"Below: {shown} of {len(gallery.tiles)} tiles. Next: {call}")
        return stack(*remarks)


def _name(block: Json) -> str:
    kind = "text for the user" if block.get("type") == "text" else block.get("type")
    return one_line(str(resource_of(block).get("uri") or block.get("uri") or kind), _NAME_CHARS)
