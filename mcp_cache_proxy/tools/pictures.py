"""Pictures: whether a client takes one, and tiles that keep a tall one legible. Pillow is imported on first use."""

import base64
import binascii
import io
import warnings
from typing import TYPE_CHECKING, NamedTuple

from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.jsontext import Json
from mcp_cache_proxy.support.limits import Limits

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_PIXELS = 170_000_000

_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
_LONG_EDGE = 1568
"""Models scale a larger picture down to this."""
_OVERLAP = 48
"""A line of text that one tile cuts is whole in the next."""

_SHORTEST_EDGE = 16
_ENCODINGS = (("PNG", 0), ("JPEG", 85), ("JPEG", 60))
"""Formats and qualities, best first."""
_ORIENTATION_TAG = 0x0112
_ON_ITS_SIDE = (5, 6, 7, 8)
"""The EXIF orientations that swap width and height."""


class Picture(NamedTuple):
    data: bytes
    media_type: str
    width: int
    height: int
    """Both as a viewer shows it, upright."""

    @classmethod
    def read(cls, data: bytes) -> Picture:
        """From the header alone. Raises UserError."""
        with _open(data) as image:
            width, height = reversed(image.size) if _orientation(image) in _ON_ITS_SIDE else image.size
            return cls(data, f"image/{(image.format or '').lower()}".replace("mpo", "jpeg"), width, height)

    @classmethod
    def of_block(cls, block: Json) -> Picture:
        try:
            return cls.read(binascii.a2b_base64(block["data"]))
        except ValueError:
            raise UserError("its base64 is broken") from None

    def fits(self, limits: Limits, room_bytes: int) -> bool:
        return max(self.width, self.height) <= limits.image_pixels and len(self.data) * 4 // 3 < room_bytes

    @property
    def boxes(self) -> list[tuple[int, int, int, int]]:
        """The tiles: slices along the long side if the picture is a strip, else the whole."""
        short, long = sorted((self.width, self.height))
        length = max(short, _LONG_EDGE)
        if long <= max(2 * short, _LONG_EDGE):
            return [(0, 0, self.width, self.height)]
        spans = [(at, min(at + length, long)) for at in range(0, long - _OVERLAP, length - _OVERLAP)]
        return [(0, a, self.width, b) if self.height > self.width else (a, 0, b, self.height) for a, b in spans]

    def block(self) -> Json:
        return {"type": "image", "data": base64.b64encode(self.data).decode(), "mimeType": self.media_type}


class TooManyPixels(UserError):
    pass


def cut_tile(picture: Picture, number: int, room_bytes: int) -> Picture:
    """One tile in at most this much base64. Runs in the worker."""
    from PIL import ImageOps

    try:
        with _open(picture.data) as image:
            if _orientation(image):
                ImageOps.exif_transpose(image, in_place=True)
            tile = image.crop(picture.boxes[number])
    except (OSError, SyntaxError, ValueError) as error:
        raise UserError(f"it cannot be decoded ({error})") from None
    profile = tile.info.get("icc_profile") if tile.mode in ("RGB", "RGBA", "P") else None
    if tile.mode.startswith("I"):  # Converting 16 bits would clip all but the darkest tones to white.
        tile = tile.point(lambda value: value / 256).convert("L")
    tile = tile.convert("RGBA" if tile.has_transparency_data else "RGB")
    edge = _LONG_EDGE
    while edge >= _SHORTEST_EDGE:
        tile.thumbnail((edge, edge))
        for kind, quality in _ENCODINGS:
            out = io.BytesIO()
            encodable = tile if kind == "PNG" else _on_white(tile)
            encodable.save(out, kind, quality=quality, compress_level=3, icc_profile=profile)
            if out.tell() * 4 // 3 < room_bytes:
                return Picture(out.getvalue(), f"image/{kind.lower()}", *tile.size)
        edge = max(tile.size) * 3 // 4
    raise UserError("it cannot be made small enough for the client")


def _open(data: bytes) -> Image:
    from PIL import Image

    refusal = TooManyPixels(f"it has more than {MAX_PIXELS:,} pixels")
    warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
    try:
        image = Image.open(io.BytesIO(data), formats=_FORMATS)
    except Image.DecompressionBombError:
        raise refusal from None
    except OSError, SyntaxError, ValueError:
        raise UserError("it is no PNG, JPEG, GIF or WebP") from None
    if image.width * image.height > MAX_PIXELS:
        raise refusal
    return image


def _orientation(image: Image) -> object:
    """Only from the header: to look further, Pillow would decode a whole PNG."""
    try:
        return image.getexif().get(_ORIENTATION_TAG) if "exif" in image.info else None
    except OSError, SyntaxError, ValueError:
        return None


def _on_white(tile: Image) -> Image:
    from PIL import Image

    return Image.alpha_composite(Image.new("RGBA", tile.size, "white"), tile.convert("RGBA")).convert("RGB")
