"""JSON Lines, and any other run of JSON values, read as one array."""

import re
from collections.abc import Container, Sequence
from functools import cached_property

import msgspec
from msgspec import Raw

from mcp_cache_proxy.documents.address import Address
from mcp_cache_proxy.documents.excerpt import excerpt
from mcp_cache_proxy.documents.part import Focus, Passage
from mcp_cache_proxy.documents.tally import DecodedLines
from mcp_cache_proxy.formats.json.passages import Passages
from mcp_cache_proxy.formats.json.records import Json
from mcp_cache_proxy.formats.json.values import unescaped
from mcp_cache_proxy.support import jsontext
from mcp_cache_proxy.support.wording import clip, listing, stack

_STRAY_CHARS = 60

_decoder = msgspec.json.Decoder(Raw)


class JsonLines(Json):
    name = "JSON Lines, read as one array"

    def __init__(self, text: str) -> None:
        self._strays: list[tuple[int, str]] = []
        """The lines that are no JSON, counted from 0."""
        try:
            super().__init__(text, b"[%b]" % b",".join(_decoder.decode_lines(text)))
        except ValueError, RecursionError:
            flawed = f"[{','.join(self._sift(text))}]"
            super().__init__(text, *jsontext.renditions(flawed))
        if 2 * sum(len(line) for _, line in self._strays) > len(text):
            raise ValueError("more other lines than JSON")

    def _sift(self, text: str) -> list[str]:
        """The records. An indented one goes on until the next line that starts at the margin."""
        records, number = [], 0
        for record in re.split(r"\n(?![ \t]*+[}\]])(?![ \t])" if re.match(r". *\n", text) else "\n", text):
            if _is_record(record):
                records.append(record)
            else:
                self._strays += ((at, line) for at, line in enumerate(record.split("\n"), number) if line.strip())
            number += record.count("\n") + 1
        return records

    @property
    def left_out(self) -> Sequence[str]:
        return [
            f"{self.place(self.line_address(at))} ({clip(line.strip(), _STRAY_CHARS)})" for at, line in self._strays
        ]

    @cached_property
    def passages(self) -> Passages:
        return Passages(self.root, unescaped, after=[line for _, line in self._strays])

    def address(self, index: int, focus: Focus) -> Address:
        stray = index - self.passages.json_count
        return super().address(index, focus) if stray < 0 else self.line_address(self._strays[stray][0])

    def show(self, index: int, focus: Focus, room: int, taken: Container[int] = ()) -> Passage:
        if index < self.passages.json_count:
            return super().show(index, focus, room, taken)
        return Passage(self.address(index, focus), excerpt(self.passages[index], focus, room))

    def read_all(self) -> str:
        return self.text

    def outline(self, room: int) -> str:
        return stack(super().outline(room), listing("Not JSON", self.left_out, len(self.left_out), room // 4))

    def address_at(self, offset: int) -> Address:
        return self.line_address(self._lines.before(offset))

    @cached_property
    def _lines(self) -> DecodedLines:
        return DecodedLines(self.text, unescaped)


class CutOff(JsonLines):
    """What follows the last whole record is searched as stray lines are."""

    name = "JSON that is cut off"

    def __init__(self, text: str, end: int, closers: str) -> None:
        Json.__init__(self, text, text[:end] + closers)
        self._strays = list(enumerate(text[end:].split("\n"), text.count("\n", 0, end)))

    @property
    def left_out(self) -> Sequence[str]:
        first_line, _ = self._strays[0]
        return [f"the end, from {self.place(self.line_address(first_line))} (it is cut off, so more may exist)"]


def _is_record(text: str) -> bool:
    if not text.lstrip().startswith(("{", "[")):
        return False
    try:
        jsontext.loads(text.encode(), Raw)
    except ValueError:
        return False
    return True
