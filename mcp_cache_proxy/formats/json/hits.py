"""What to show for a match in JSON: its record, and what helps to place that."""

import csv
import io
from collections.abc import Iterable
from typing import Any

from mcp_cache_proxy.documents.part import NoFocus, Trail
from mcp_cache_proxy.formats.json.nodes import Node
from mcp_cache_proxy.formats.json.values import decode, pruned
from mcp_cache_proxy.support.jsontext import dumps

SHOWN_BYTES = 100_000
"""A larger value is not decoded for a glance."""

_SMALL_FIELD_BYTES = 200
_LEAF_BYTES = 120
_NEIGHBOURS = 30
_NAME_CHARS = 18
_LEAST_ROOM, _MOST_ROOM = 80, 400
_PATH_CHARS = 80


def record_of(node: Node) -> Node:
    """The object around a field, or the array item around a small object."""
    record = node
    while record.kind != b"{" and record.parent and (isinstance(record.key, str) or record.kind != b"["):
        if isinstance(record.key, int) and len(record.parent.raw) > SHOWN_BYTES:
            break
        record = record.parent
    above = record.parent
    if above and isinstance(record.key, str) and isinstance(above.key, int) and len(above.raw) <= SHOWN_BYTES:
        return above
    return record


def small_fields(node: Node) -> dict[str, Any]:
    return {key: decode(raw) for key, raw in node.items() if len(raw) < _SMALL_FIELD_BYTES and isinstance(key, str)}


def owners(record: Node) -> Trail:
    """The names of the records that hold this one, as a path."""
    path = "/".join(filter(None, (above.name for above in record.lineage()[:-1] if isinstance(above.key, int))))
    return (f"in {path}" if len(path) <= _PATH_CHARS else f"in …{path[-_PATH_CHARS:]}",) if path else ()


def surroundings(record: Node, room: int) -> str:
    """For an item of a nested list: the names beside it, like the files of a folder, or the fields of its owner."""
    items, room = record.parent, min(room, _MOST_ROOM)
    owner = items and items.parent
    if not (items and owner and owner.parent and isinstance(position := record.key, int)) or room < _LEAST_ROOM:
        return ""
    if record.name and len(record.raw) < _LEAF_BYTES:
        near = range(max(position - _NEIGHBOURS, 0), min(position + _NEIGHBOURS + 1, len(items.members)))
        nearest = sorted(near, key=lambda at: abs(at - position))[1 : room // _NAME_CHARS]
        names = ", ".join(filter(None, (items.child(at).name for at in sorted(nearest))))
        return names and f"beside: {names}{', …' if len(nearest) < len(items.members) - 1 else ''}"
    fields = small_fields(owner)
    return f"within: {pruned(fields, NoFocus(), room)}" if len(fields) > 2 else ""


def as_row(cells: Iterable[object], null: str = "null") -> str:
    line = io.StringIO()
    csv.writer(line).writerow(
        null if cell is None else cell if isinstance(cell, str) else dumps(cell) for cell in cells
    )
    return line.getvalue().removesuffix("\r\n")
