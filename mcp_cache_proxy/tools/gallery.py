"""A response's pictures, as the numbered tiles that a client is given."""

from collections.abc import Iterator
from typing import NamedTuple

from mcp_cache_proxy.protocol.result import is_image
from mcp_cache_proxy.support.cancellation import Cancelled
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.jsontext import Json
from mcp_cache_proxy.support.limits import MAX_LINE_BYTES, Limits
from mcp_cache_proxy.support.worker import Workers
from mcp_cache_proxy.tools.pictures import Picture, TooManyPixels, cut_tile
from mcp_cache_proxy.tools.response import Response

_TEXT_BYTES = 12_000
"""Kept free for the words beside the pictures."""
_DECODE_SECONDS = 20
_MOST_FROM_TEXT = 3
_LEAST_BYTES = 50_000
"""A picture that is squeezed into less is no longer legible."""


class Tile(NamedTuple):
    picture: Picture
    number: int | None
    """None for a picture that the client takes as it is."""
    block: Json | None
    """The server's own block, unless the picture stood in the text."""


def room_bytes(limits: Limits) -> int:
    """How much base64 one reply may carry."""
    whole = min(limits.result_bytes, MAX_LINE_BYTES)
    return whole - min(_TEXT_BYTES, whole // 3)


class Gallery:
    def __init__(self, response: Response, limits: Limits, workers: Workers) -> None:
        self._limits, self._workers = limits, workers
        self._room = min(room_bytes(limits), limits.image_bytes)
        self.tiles: list[Tile] = []
        self.problems: list[str] = []
        self.unread: list[Json] = []
        """Image blocks in a format that we do not read, which the client may."""
        self.first_unshown = 0
        """The first tile that `opening` has left out."""
        seen = set()
        for source in self._sources(response):
            block = source if isinstance(source, dict) else None
            try:
                picture = Picture.of_block(source) if isinstance(source, dict) else Picture.read(source)
            except UserError as error:
                if block and not isinstance(error, TooManyPixels) and len(block["data"]) < self._room:
                    self.unread.append(block)
                else:
                    self.problems.append(f"A picture is left out: {error}.")
                continue
            if block is None and picture.data in seen:  # Servers repeat a picture in their text or structured copy.
                continue
            seen.add(picture.data)
            whole = picture.fits(limits, self._room) and (block is not None or len(picture.boxes) == 1)
            self.tiles += [Tile(picture, n, block) for n in ([None] if whole else range(len(picture.boxes)))]

    def block(self, tile: Tile, room: int | None = None) -> Json:
        """Raises UserError."""
        if tile.number is None:
            return tile.block or tile.picture.block()
        size = min(room or self._room, self._room)
        return self._workers.run(cut_tile, tile.picture, tile.number, size, seconds=_DECODE_SECONDS).block()

    def opening(self, room: int) -> list[Json]:
        """The blocks for the summary: each picture or its first tile, while there is room."""
        blocks, from_text = [], 0
        for number, tile in enumerate(self.tiles):
            if tile.block is None and not tile.number:
                from_text += 1
            if tile.number or (tile.block is None and from_text > _MOST_FROM_TEXT):
                continue
            try:
                if room > min(_LEAST_BYTES, self._room // 2) and len((block := self.block(tile, room))["data"]) <= room:
                    blocks.append(block)
                    room -= len(block["data"])
                    if number == self.first_unshown:
                        self.first_unshown += 1
            except Cancelled:
                raise
            except UserError as error:
                self.problems.append(f"A picture is left out: {error}.")
        return blocks

    @staticmethod
    def _sources(response: Response) -> Iterator[Json | bytes]:
        yield from filter(is_image, response.other_blocks)
        yield from (blob.data for blob in response.document.blobs if blob.media_type.startswith("image/"))
