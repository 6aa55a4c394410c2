"""Describing a document: for the summary, for a search without a hit, and for `get_response_info`."""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import accumulate

from mcp_cache_proxy.documents.address import Lines
from mcp_cache_proxy.documents.document import Document, Note
from mcp_cache_proxy.documents.part import Part
from mcp_cache_proxy.documents.schema import columns_of, describe_tables
from mcp_cache_proxy.documents.table import Table
from mcp_cache_proxy.support.units import plural
from mcp_cache_proxy.support.wording import listing, one_line, stack

_MOST_PARTS = 4
_LEAST_ROWS_OF_DATA = 25
_CHARS_PER_CELL = 300
"""A shorter table is data too, if the result has no more text than this for each of its cells."""
_NOTES_AT_EACH_END = 2
_LEAST_NOTE_CHARS = 40
_ECHO = re.compile(r"### Ran Playwright code\n```\w*\n.*?\n```", re.DOTALL)
_FRAME = re.compile(
    r"""(?x)
      ```\w*
    | \#+ \s (?: Result | Page | Snapshot (?: \s r\d+ )? | Latest \s page \s snapshot )
    | Content \s type \s .{0,100} \s cannot \s be \s simplified \s to \s markdown, \s but \s here \s is .{0,20}
    """
)


def describe(document: Document, room: int) -> str:
    return stack(notes(document, room), contents(document, room))


def notes(document: Document, room: int) -> str:
    """The server's own short words around the data, such as a page's address or a paging cursor."""
    found = [(part, text) for part in document.parts if isinstance(part, Note) and (text := compact_note(part.text))]
    skipped = found[_NOTES_AT_EACH_END:-_NOTES_AT_EACH_END]
    shown = [note for note in found if note not in skipped]
    each = max(_share(room, len(shown)), _LEAST_NOTE_CHARS)
    return stack(
        *(_both_ends(text, each, part) for part, text in shown),
        f"… and {plural(len(skipped), 'more note')}, from part {skipped[0][0].number} on" if skipped else "",
    )


def resources(document: Document, uris: Mapping[int, str], room: int) -> str:
    """Which lines came from which resource. `uris` has their addresses, by their place among the texts."""
    if len(document.texts) == 1 or not uris:
        return f"Resource: {one_line(uris[0], room)}" if uris else ""
    starts = list(accumulate((text.count("\n") + 1 for text in document.texts), initial=1))
    named = (
        f"{one_line(uri, room // 2)} ({document.exact.place(Lines(starts[at], starts[at + 1] - 1))})"
        for at, uri in uris.items()
    )
    return listing("Resources", named, len(uris), room)


def contents(document: Document, room: int, with_tables: bool = True) -> str:
    """An outline of each part, and the tables as SQL knows them."""
    parts = [part for part in document.parts if not isinstance(part, Note)]
    largest = sorted(parts, key=lambda part: -len(part.text))[:_MOST_PARTS]
    each = room if len(largest) < 2 else _share(room, len(largest))
    outlines = [_outline(part, each, is_named=len(parts) > 1) for part in parts if part in largest]
    smaller = [_name(part) for part in parts if part not in largest]
    binary = [name if count == 1 else f"{name} ×{count}" for name, count in Counter(map(str, document.blobs)).items()]
    return document.marked(
        stack(
            *outlines,
            listing("Smaller parts", smaller, len(smaller), room // 3),
            _tables(document, room) if with_tables else "",
            listing("Binary data", binary, len(binary), room // 4, ", "),
        )
    )


def glimpsed_table(document: Document) -> Table | None:
    """If there is one, a summary must not ask for the document's `tables`."""
    return next((part.glimpsed_table for part in document.parts if part.glimpsed_table), None)


def has_table_of_data(document: Document) -> bool:
    """As opposed to the small tables with which a text explains itself."""
    return any(
        len(table.rows) >= _LEAST_ROWS_OF_DATA or table.size * _CHARS_PER_CELL >= len(document.main.text)
        for table in document.tables
    )


def compact_note(note: str) -> str:
    """Without what repeats the model's own call or only frames the data."""
    lines = (line.strip().removeprefix("- ") for line in _ECHO.sub("", note).splitlines())
    return "\n".join(line for line in lines if line and not _FRAME.fullmatch(line))


def _tables(document: Document, room: int) -> str:
    if table := glimpsed_table(document):
        label = f"Halfway down, {one_line(table.title, room // 8) or 'one'} has"
        return stack(
            "SQL tables, not yet counted: t is the largest, and `sql: show tables` lists all.",
            listing(label, columns_of(table, 0), len(table.names), room, ", "),
        )
    tables = describe_tables(document.tables, room if has_table_of_data(document) else room // 3)
    return tables and f"SQL table{'s:\n' if len(document.tables) > 1 else ' '}{tables}"


def _share(room: int, count: int) -> int:
    """Several things seldom all use their room, so together they are promised half as much again."""
    return room * 3 // 2 // max(count, 1)


def _name(part: Part) -> str:
    return f"part {part.number}, {part.name}" + (f" in {part.label}" if part.label else "")


def _outline(part: Part, room: int, is_named: bool) -> str:
    return f"[{_name(part)}] {part.outline(room)}" if is_named or part.label else part.outline(room)


def _both_ends(note: str, room: int, part: Part) -> str:
    if len(note) <= room:
        return note
    return f"{note[: room * 2 // 3]} … (read: part {part.number}) … {note[-room // 3 :]}"
