"""Server-sent events, as bytes. httpx2's own reader decodes them, which replaces what is not valid UTF-8."""

import codecs
from collections.abc import Iterable, Iterator

from mcp_cache_proxy.support.units import format_size
from mcp_cache_proxy.transport.pipes import MAX_LINE_BYTES
from mcp_cache_proxy.transport.remote.failures import RemoteError

_DATA = b"data:"
_MAX_RETRY_DIGITS = 9


class EventReader:
    """Reads one stream, over all the connections that resume it."""

    def __init__(self) -> None:
        self.last_id = b""
        self.retry_seconds = 1.0
        """How long to wait before resuming. The server may set it."""

    def read(self, chunks: Iterable[bytes]) -> Iterator[tuple[bytes, bytearray]]:
        """The type and data of each event that has data. An unfinished last one is dropped."""
        kind, data, event_id = b"", bytearray(), self.last_id
        for line in _lines(chunks):
            if not line:
                self.last_id = event_id
                if data:
                    yield kind or b"message", data
                kind, data = b"", bytearray()
            elif line.startswith(_DATA):
                prefix = _DATA + b" " if line.startswith(b" ", len(_DATA)) else _DATA
                del line[: len(prefix)]  # In place: it may be very long.
                if data:
                    data += b"\n" + line
                    check_size(data)
                else:
                    data = line
            else:
                field, _, value = bytes(line).partition(b":")
                value = value.removeprefix(b" ")
                if field == b"event":
                    kind = value
                elif field == b"id":
                    event_id = value.strip()
                elif field == b"retry" and value.isdigit() and len(value) <= _MAX_RETRY_DIGITS:
                    self.retry_seconds = int(value) / 1000


def check_size(message: bytearray) -> None:
    if len(message) > MAX_LINE_BYTES:
        raise RemoteError(f"The server's message is larger than the limit of {format_size(MAX_LINE_BYTES)}.")


def _lines(chunks: Iterable[bytes]) -> Iterator[bytearray]:
    """Without their ends, which may be LF, CR or both."""
    line, after_return = bytearray(), False
    for chunk in chunks:
        for piece in (chunk.removeprefix(b"\n") if after_return else chunk).splitlines(keepends=True):
            line += piece.rstrip(b"\r\n")
            check_size(line)
            if piece.endswith((b"\r", b"\n")):
                yield line[len(codecs.BOM_UTF8) :] if line.startswith(codecs.BOM_UTF8) else line
                line = bytearray()
        after_return = chunk.endswith(b"\r")
