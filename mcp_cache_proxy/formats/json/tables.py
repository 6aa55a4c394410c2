"""The lists of records in JSON data, under whatever wrappers, as tables."""

import re
from collections.abc import Iterator, Sequence
from heapq import nlargest
from itertools import islice
from typing import Any, NamedTuple

from msgspec import Raw

from mcp_cache_proxy.documents.address import JsonPath, Key
from mcp_cache_proxy.documents.table import Details, Records
from mcp_cache_proxy.formats.json.converted import Converted
from mcp_cache_proxy.formats.json.nodes import MOST_SHARE, Node
from mcp_cache_proxy.formats.json.shape import spread
from mcp_cache_proxy.formats.json.values import MAP_KEYS, decode
from mcp_cache_proxy.support.jsontext import Buffer, dumps

MOST_TABLES = 200
WRAPPER_DEPTH = 8
MOST_PAGES = 100
LEAST_PAGE_ROWS = 20
"""A few items that each hold a list of at least so many records are pages, or series, of one table."""
_LEAST_READINGS = 5
_SMALL_BYTES = 1500
"""In a result so small, a list of one record is its answer and no detail."""
_SCHEMA_BYTES = 200_000
_SCHEMA_DEPTH, _SCHEMA_SIBLINGS = 3, 40
_KEY_CHARS = 100
_SCHEMA_KEY = r"(?i)rowtype|(?!.*type).*(?:col|field|head|names|keys|meta)"
_COLUMN_NAME_KEYS = ("name", "column_name", "columnName", "field", "Name", "label", "title", "text", "id")


class Rows(NamedTuple):
    """One table, in one array or in several that are alike."""

    lists: Sequence[Node]
    names: Sequence[str] = ()
    """Of the cells, where the rows are arrays."""
    skipped: int = 0
    """One where the first row is the header."""
    are_columns: bool = False
    """Whether each of the arrays is a column instead."""


def rows_in(root: Node) -> list[Rows]:
    return list(islice(_rows_in([root], root.core), MOST_TABLES))


def table_of(rows: Rows, left_out: Sequence[str] = ()) -> Records:
    first, *others = rows.lists
    if rows.are_columns:
        return _of_columns(rows)
    steps = zip(first.keys, *(other.keys for other in others), strict=True)
    title = "$" + "".join(str(JsonPath(step[:1]))[1:] if len(set(step)) == 1 else "[*]" for step in steps)

    def address_of(row: int) -> JsonPath:
        for node in rows.lists:
            if row < (count := len(node.members) - rows.skipped):
                break
            row -= count
        return JsonPath((*node.keys, next(islice(node.items(), row + rows.skipped, None))[0]))

    details = Details(title=title if first.keys else "", address_of=address_of, left_out=left_out)
    if isinstance(first.members, dict):
        return Records(keyed(first), **details)
    if others or rows.skipped:
        items = [raw for node in rows.lists for _, raw in islice(node.items(), rows.skipped, None)]
        return Records(items, rows.names, **details)
    return Records(first.members, rows.names, **details)


def _of_columns(rows: Rows) -> Records:
    first = rows.lists[0]

    def convert(numbers: range) -> list[bytes]:
        columns: list[Any] = [column.members for column in rows.lists]
        return [b"[%b]" % b",".join([column[row] for column in columns]) for row in numbers]

    size, title = sum(len(column.raw) for column in rows.lists), str(JsonPath(first.keys[:-1]))
    return Converted(
        len(first.members), size, convert, rows.names, title=title, address_of=lambda row: first.child(row).address
    )


def _columns_in(node: Node) -> list[Node]:
    """An object's arrays of single values, if they are alike in length and most of it: a series of readings."""
    arrays = [node.child(key) for key in _holders(node)]
    arrays = [array for array in arrays if array.kind == b"[" and array.head[1:2] not in b"[{"]
    if len(arrays) < 2 or sum(len(array.raw) for array in arrays) < MOST_SHARE * len(node.raw):
        return []
    lengths = {len(array.members) for array in arrays}
    return arrays if len(lengths) == 1 and lengths.pop() >= _LEAST_READINGS else []


def _rows_in(nodes: Sequence[Node], core: Node) -> Iterator[Rows]:
    """`nodes` are one value, or the same field of each of a few items."""
    first = nodes[0]
    is_core = first.keys == core.keys
    if len(first.keys) > WRAPPER_DEPTH or first.kind not in (b"[", b"{"):
        return
    if first.kind == b"[":
        yield from _of_arrays(nodes, core, is_core)
    elif len(nodes) == 1 and (columns := _columns_in(first)):
        yield Rows(columns, [str(column.key) for column in columns], are_columns=True)
    elif len(nodes) == 1 and _is_map(first):
        yield Rows(nodes)
    else:
        for key in dict.fromkeys(key for node in nodes for key in _holders(node)):
            fields = [field for node in nodes if key in node.members and (field := node.child(key))]
            yield from _rows_in([field for field in fields if field.kind == fields[0].kind], core)


def _of_arrays(arrays: Sequence[Node], core: Node, is_core: bool) -> Iterator[Rows]:
    first = next((array for array in arrays if array.members), arrays[0])
    count = sum(len(array.members) for array in arrays)
    if not count:
        if names := _names_beside(first, None):
            yield Rows(arrays, names)
        return
    item = first.child(0)
    if item.kind == b"[" and (names := _names_beside(first, len(item.members))):
        yield Rows(arrays, names)
        return
    is_small = not first.keys or len(first.lineage()[0].raw) < _SMALL_BYTES
    inner = _paged(arrays, core) if count <= MOST_PAGES else []
    if item.kind == b"{" and (count > 1 or is_core or (is_small and not inner)) and not _describes_columns(first):
        yield Rows(arrays)
    elif item.kind == b"[" and not inner and (is_core or count >= LEAST_PAGE_ROWS) and item.head[:2] != b"[[":
        yield _without_names(arrays, first)
    elif item.kind not in (b"{", b"[") and is_core:
        yield Rows(arrays)
    yield from inner


def _paged(arrays: Sequence[Node], core: Node) -> list[Rows]:
    """The tables inside the items, where those are mere wrappers."""
    items = [array.child(key) for array in arrays for key, _ in array.items()]
    items = [item for item in items if item.kind == items[0].kind]
    size = sum(len(item.raw) for item in items)
    if len(items) == 1:
        return list(_rows_in(items, core))
    if size < len(items) * LEAST_PAGE_ROWS * len("[0],"):
        return []
    return [
        rows
        for rows in _rows_in(items, core)
        if sum(len(node.members) for node in rows.lists) >= LEAST_PAGE_ROWS * len(items)
        and sum(len(node.raw) for node in rows.lists) > MOST_SHARE * size
    ]


def _holders(node: Node) -> list[Key]:
    """The keys of its arrays and objects, in order; of very many, the largest."""
    sizes = {key: len(raw) for key, raw in node.items() if _may_hold_rows(raw)}
    largest = set(nlargest(MOST_TABLES, sizes, key=sizes.__getitem__))
    return [key for key in sizes if key in largest]


def _may_hold_rows(raw: Raw) -> bool:
    return memoryview(raw)[0] in b"[{"


def _is_map(node: Node) -> bool:
    """Records by name: objects that have much the same keys."""
    if len(node.members) <= MAP_KEYS or not node.holds_only_objects():
        return False
    keys = [set(Node(raw).members) for raw in spread([raw for _, raw in node.items()], MAP_KEYS)]
    return bool(set.intersection(*keys))


def keyed(node: Node) -> list[Buffer]:
    """The records of a map, each with its key as a first field."""
    name = b'"key":' if b'"key":' not in bytes(node.raw) else b'"map_key":'
    return [b"{%b%b%b" % (name, dumps(str(key)).encode(), _fields(bytes(raw))) for key, raw in node.items()]


def _fields(value: bytes) -> bytes:
    """As they follow a first field."""
    if not value.startswith(b"{"):
        return b',"value":%b}' % value
    return b"," + value[1:] if b'"' in value else b"}"


def _without_names(arrays: Sequence[Node], first: Node) -> Rows:
    """Rows that are arrays. A spreadsheet's first row is its header."""
    head, *rest = (decode(raw) for _, raw in islice(first.items(), LEAST_PAGE_ROWS))
    rows = [row for row in rest if isinstance(row, list)]
    is_words = all(isinstance(cell, str) and not _is_number(cell) for cell in head) and any(head)
    if len(arrays) == 1 and is_words and rows and (first.key == "values" or all(any(map(_is_number, r)) for r in rows)):
        return Rows(arrays, _widened(head, first), skipped=1)
    return Rows(arrays, _widened([], first) or [""])


def _widened(names: list[str], array: Node) -> list[str]:
    """With an empty name for each further cell of the widest rows."""
    widest = sorted((raw for _, raw in array.items()), key=lambda raw: bytes(raw).count(b","))[-LEAST_PAGE_ROWS:]
    return names + [""] * (max(len(Node(raw).members) for raw in widest) - len(names))


def _is_number(cell: object) -> bool:
    return isinstance(cell, int | Raw) or (isinstance(cell, str) and cell[:1].isdecimal())


def _names_beside(array: Node, width: int | None) -> list[str]:
    """The names of so many columns, from the nearest list that says so by its key."""
    for holder in reversed(array.lineage()[-_SCHEMA_DEPTH:-1]):
        for candidate in _schemas(holder, _SCHEMA_DEPTH):
            if candidate.keys != array.keys and (names := _column_names(candidate)) and width in (None, len(names)):
                return names
    return []


def _schemas(holder: Node, depth: int) -> Iterator[Node]:
    if holder.kind != b"{" or not depth or len(holder.members) > _SCHEMA_SIBLINGS:
        return
    small = [holder.child(key) for key, raw in holder.items() if len(raw) < _SCHEMA_BYTES and _may_hold_rows(raw)]
    yield from (node for node in small if node.kind == b"[" and re.match(_SCHEMA_KEY, str(node.key)[:_KEY_CHARS]))
    for node in small:
        yield from _schemas(node, depth - 1)


def _column_names(array: Node) -> list[str]:
    columns = array.value()
    if all(isinstance(column, dict) for column in columns):
        key: Key = next((key for key in _COLUMN_NAME_KEYS if all(key in column for column in columns)), "")
        columns = [column.get(key) for column in columns]
    return columns if all(isinstance(column, str) for column in columns) else []


def _describes_columns(array: Node) -> bool:
    """Such a list may have more cells than a short table beside it, but it is not what anyone would count."""
    if not (array.parent and len(array.raw) < _SCHEMA_BYTES and re.match(_SCHEMA_KEY, str(array.key)[:_KEY_CHARS])):
        return False
    return any(bytes(memoryview(raw)[:2]) == b"[[" for _, raw in islice(array.parent.items(), _SCHEMA_SIBLINGS))
