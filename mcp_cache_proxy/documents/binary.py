"""Base64 inside text: pictures, other binary data, and text that was only encoded for the trip."""

import binascii
import re
from collections.abc import Iterator
from typing import NamedTuple

from mcp_cache_proxy.support.units import format_size

SHORTEST_CHARS = 4000

_SIGNATURES = {
    b"\x89PNG": "image/png",
    b"\xff\xd8\xff": "image/jpeg",
    b"GIF8": "image/gif",
    b"%PDF": "application/pdf",
    b"PK\x03\x04": "application/zip",
    b"\x1f\x8b": "application/gzip",
    b"wOF": "font/woff",
}
_UNKNOWN_TYPE = "binary data"
_PROBE_CHARS = 200
_GLANCE_CHARS, _LEAST_LETTERS = 2000, 40
"""Base64 uses more letters than this within so many. Hex dumps, gene sequences and runs of one letter do not."""

# JSON may have escaped the line breaks and slashes.
_RUN = r"""(?x)
    (?: [A-Za-z0-9+/]{60,76} (?: \r?\n | (?:\\r)?\\n ) )++                      # Full lines,
    (?: [A-Za-z0-9+/]{0,76} ={1,2} | [A-Za-z0-9+/]{4,76} (?![^\r\n\\"]) )?      # and perhaps a short last one.
  | (?: [A-Za-z0-9+/]++ | \\/ )++ ={0,2}                                       # Or all in one line.
"""


class Blob(NamedTuple):
    start: int
    end: int
    data: bytes

    @property
    def media_type(self) -> str:
        if self.data[:4] == b"RIFF" and self.data[8:12] == b"WEBP":
            return "image/webp"
        return next((name for start, name in _SIGNATURES.items() if self.data.startswith(start)), _UNKNOWN_TYPE)

    @property
    def text(self) -> str | None:
        try:
            return self.data.decode() if b"\0" not in self.data and self.media_type == _UNKNOWN_TYPE else None
        except UnicodeDecodeError:
            return None

    def __str__(self) -> str:
        return f"<{self.media_type if self.text is None else 'text'}, {format_size(len(self.data))}, in base64>"


def blobs(text: str) -> Iterator[Blob]:
    """Every long run. The text is probed at intervals, so one without any costs next to nothing."""
    probe, run, done = re.compile(rf"[A-Za-z0-9+/\\\r\n]{{{_PROBE_CHARS}}}").match, re.compile(_RUN), 0
    for at in range(0, len(text), SHORTEST_CHARS // 2):
        if at < done or not probe(text, at):
            continue
        for found in run.finditer(text, max(at - SHORTEST_CHARS // 2, done)):
            if found.end() > at + _PROBE_CHARS // 2:
                done = found.end()
                if len(found[0]) >= SHORTEST_CHARS and (blob := _decoded(found)):
                    yield blob
                break
        else:
            return


def _decoded(found: re.Match[str]) -> Blob | None:
    encoded = found[0].replace("\\n", "").replace("\\r", "")
    try:
        blob = Blob(*found.span(), binascii.a2b_base64(encoded + "=="))
    except binascii.Error:
        return None
    return blob if blob.media_type != _UNKNOWN_TYPE or len(set(encoded[:_GLANCE_CHARS])) > _LEAST_LETTERS else None
