"""JSON as a part. A search builds only the records that it shows."""

import json
import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

import msgspec

from mcp_cache_proxy.documents.address import Address, JsonPath, Key, Name
from mcp_cache_proxy.documents.excerpt import LEAST_ROW_CHARS, excerpt
from mcp_cache_proxy.documents.part import Example, Focus, NoFocus, Part, Passage, Trail
from mcp_cache_proxy.documents.schema import main_table
from mcp_cache_proxy.documents.table import Table
from mcp_cache_proxy.documents.tally import Tally
from mcp_cache_proxy.formats.json import hits
from mcp_cache_proxy.formats.json.nodes import Node
from mcp_cache_proxy.formats.json.passages import Passages
from mcp_cache_proxy.formats.json.shape import categories, sample_of, shape_of
from mcp_cache_proxy.formats.json.tables import Rows, rows_in, table_of
from mcp_cache_proxy.formats.json.values import MAP_KEYS, NAMING_KEYS, decode, pruned, unescaped
from mcp_cache_proxy.support.jsontext import Buffer, dumps
from mcp_cache_proxy.support.wording import listing, stack

_GLANCE_CHARS = 2000
_PIECE_CHARS = 700
_LEAST_SAMPLE_CHARS = 160
_FEW_ITEMS = 100
_LEAST_ITEMS_CHARS = 100
_MOST_PROFILED_COLUMNS = 100
_MOST_TOLD = 3
"""A summary has room for the columns of so many tables."""
_MOST_NAMED = 1000
_NAMES_BYTES = 2_000_000
_NAMING = "|".join(NAMING_KEYS).encode()


class Json(Part):
    name = "JSON"

    def __init__(self, text: str, data: str | bytes | None = None, shown: str | None = None) -> None:
        """`data` is the JSON where the text spells it another way, and `shown` where hits differ from that too."""
        super().__init__(text)
        self.data_root = _root(text if data is None else data)
        self.root = self.data_root if shown is None else _root(shown)

    def with_values(self, values: Mapping[Node, Json]) -> Json:
        """This JSON, with the JSON that some of its strings hold in their place."""
        spelled = {node: inner.text if inner.name == Json.name else inner.root.raw for node, inner in values.items()}
        data = _replaced(self.data_root, {node: inner.data() for node, inner in values.items()})
        shown = _replaced(self.root, {node: inner.root.raw for node, inner in values.items()})
        return Json(_replaced(self.root, spelled), data, None if shown == data else shown)

    def without(self, fields: Iterable[Node]) -> Json:
        """This JSON as a wrapper, whose large fields are searched as parts of their own. Programs still see them."""
        shown = _replaced(self.root, dict.fromkeys(fields, '"…"'))
        wrapper = Json(shown)
        wrapper.data_root, wrapper.incidental = self.data_root, True
        return wrapper

    @cached_property
    def passages(self) -> Passages:
        return Passages(self.root, unescaped)

    def trail(self, index: int) -> Trail:
        return self.passages.node(index)[0].trail

    def opens(self, index: int) -> bool:
        return self.passages.node(index)[1]

    def runs_on(self, index: int) -> bool:
        return index + 1 < len(self.passages) and not self.opens(index + 1)

    def joined(self, start: int, stop: int) -> str:
        return self.passages.joined(start, stop)

    def rough_cuts(self) -> list[int]:
        return self.passages.rough_cuts

    def address(self, index: int, focus: Focus) -> Address:
        return self.passages.node(index)[0].address

    def show(self, index: int, focus: Focus, room: int, taken: Container[int] = ()) -> Passage:
        node = self.passages.node(index)[0]
        record = hits.record_of(node)
        if len(record.raw) > hits.SHOWN_BYTES:
            is_field = record is not node and node.parent is record
            piece = self._piece(node, index)
            if not is_field:
                return Passage(node.address, pruned(piece, focus, room), trail=hits.owners(node))
            text = pruned(hits.small_fields(record) | {node.key: piece}, focus, min(room, _PIECE_CHARS))
        elif row := self._as_row(record):
            return row._replace(text=excerpt(row.text, focus, max(room, LEAST_ROW_CHARS)))
        else:
            text = pruned(record.value(), focus, room)
        text = stack(text, hits.surroundings(record, room - len(text)))
        return Passage(record.address, text, trail=hits.owners(record))

    def read(self, address: Address) -> Sequence[Passage]:
        root = self.data_root if self.incidental else self.root
        match address:
            case JsonPath(keys) if node := root.at(keys):
                parent = node.parent
                if parent and parent.kind == b"{" and (repeats := parent.repeats.get(str(node.key))):
                    return [self._whole(parent.child(key)) for key in repeats]
                return [self._whole(node)]
            case Name(name):
                return [self._whole(node) for node in self._named(name)]
        return ()

    def read_all(self) -> str:
        return self._whole(self.root).text

    def names(self) -> Iterable[str]:
        pattern = rb'"(?:%b)":"([^"\\]{1,80})"|"([^"\\]{1,80})":' % _NAMING
        found = re.findall(pattern, memoryview(self.root.raw)[:_NAMES_BYTES])
        return dict.fromkeys((name or key).decode(errors="ignore") for name, key in found)

    @cached_property
    def tables(self) -> Sequence[Table]:
        return [table_of(rows, self.left_out) for rows in self._rows]

    def outline(self, room: int) -> str:
        arrays = {
            array.keys
            for rows in self._rows[:_MOST_TOLD]
            for array in rows.lists
            if array.kind == b"[" and not rows.are_columns
        }
        shape, records = "Shape: $ = " + shape_of(self.data_root, room * 3 // 4, arrays), self._records
        if self.incidental or len(records.members) < (MAP_KEYS if records.kind == b"{" else 2):
            return shape
        if records.kind == b"{" and not records.holds_only_objects():
            return shape
        first = records.child(next(iter(records.items()))[0])
        sample = pruned(sample_of(first), NoFocus(), max(min(room - len(shape), room // 2), _LEAST_SAMPLE_CHARS))
        # The few items at the top of a tree are its outline.
        names = [Node(raw).name for _, raw in records.items()] if len(records.members) < _FEW_ITEMS else []
        left = room - len(shape) - len(sample)
        listed = listing("Items", names, len(names), left, ", ") if all(names) and left > _LEAST_ITEMS_CHARS else ""
        return stack(shape, f"{first.address} = {sample}", listed, self._usual_values(room // 4))

    def example(self) -> Example | None:
        if self.incidental:
            return None
        path = jq_path(self._records.keys)
        start = "" if path == "." else f"{path} | "
        if self._records.kind == b"{":
            return Example("Count or list", f"{start}keys", "jq")
        return Example("Count or filter", f"{start}length", "jq")

    def data(self) -> Buffer:
        return self.data_root.raw

    def readable(self) -> str:
        return self._readable

    def address_at(self, offset: int) -> Address:
        return self._record_after(self._commas.before(offset))

    def units(self) -> Sequence[str]:
        return [str(raw, "utf-8") for raw in self.passages.raws]

    def owner(self, unit: int) -> str:
        node = self.passages.node(unit)[0]
        name = next((above.name for above in reversed(node.lineage()[1:]) if above.name), "")
        return self.place(node.address) + (f" ({name})" if name else "")

    @cached_property
    def _readable(self) -> str:
        return unescaped(self.text)

    @cached_property
    def _commas(self) -> Tally:
        return Tally(self._readable, ",")

    @cached_property
    def _rows(self) -> list[Rows]:
        return rows_in(self.data_root)

    @property
    def _records(self) -> Node:
        core = self.root.core
        return core if core.members else core.parent or self.root

    def _usual_values(self, room: int) -> str:
        if not self.tables:
            return ""
        sample = main_table(self.tables).sample
        found = ((name, categories(sample.cells(at))) for at, name in enumerate(sample.names[:_MOST_PROFILED_COLUMNS]))
        return listing("Usual values", (f"{name} {'|'.join(usual)}" for name, usual in found if usual), 0, room)

    def _record_after(self, commas: int) -> JsonPath:
        leaf = self.root.after_commas(commas)
        record = hits.record_of(leaf)
        return (record if len(record.raw) <= hits.SHOWN_BYTES else leaf).address

    def _as_row(self, node: Node) -> Passage | None:
        """A value that is a row of cells, under the names of its columns."""
        for rows in self._rows if node.kind == b"[" and node.parent else ():
            if any(rows.names) and not rows.are_columns and any(array.keys == node.keys[:-1] for array in rows.lists):
                return Passage(node.address, hits.as_row(node.value()), header=hits.as_row(rows.names))
        return None

    def _whole(self, node: Node) -> Passage:
        if row := self._as_row(node):
            return row
        text = node.text()
        if node.kind != b'"' and "\\u" in text:
            text = dumps(node.value())
        return Passage(node.address, text, trail=hits.owners(node))

    def _piece(self, node: Node, index: int) -> Any:
        """One passage of a value too large to decode for a glance."""
        return decode(self.passages.raws[index]) if node.kind == b"{" and node.members else self.passages[index]

    def _named(self, name: str) -> list[Node]:
        """The objects of this name, as in `web` or `Deployment/web`, and the values of this key."""
        if found := list({node.keys: node for node in self._called(name)}.values()):
            return found
        kind, _, name = name.partition("/")
        objects = self._called(name) if name else ()
        return [node for node in objects if (its := node.at(["kind"])) and str(its.value()).lower() == kind.lower()]

    def _called(self, name: str) -> Iterator[Node]:
        spellings = b"|".join(map(re.escape, {dumps(name).encode(), json.dumps(name).encode()}))
        raw, commas, counted = bytes(self.root.raw), 0, 0
        as_name_or_key = rb'"(?:%b)": ?(?:%b)|(%b):' % (_NAMING, spellings, spellings)
        for found in islice(re.finditer(as_name_or_key, raw), _MOST_NAMED):
            commas, counted = commas + raw.count(b",", counted, found.start()), found.start()
            lineage = self.root.after_commas(commas).lineage()
            if found[1]:
                yield from islice((node for node in reversed(lineage) if node.key == name), 1)
            elif holder := lineage[-1].parent:
                yield holder.parent if holder.key == "metadata" and holder.parent else holder


def jq_path(keys: Iterable[Key]) -> str:
    path = str(JsonPath(tuple(keys)))[1:]
    return path if path.startswith(".") else "." + path


def _root(text: str | bytes) -> Node:
    """Raises ValueError or RecursionError unless it is a sound array or object."""
    head = text[:_GLANCE_CHARS]
    is_spaced = re.search(rb'\n|": |, ["{\[\d]|^\s', head.encode() if isinstance(head, str) else head)
    root = Node(msgspec.json.format(text, indent=-1) if is_spaced else text)
    if not root.members and root.kind not in (b"[", b"{"):
        raise ValueError("no array or object")
    return root


def _replaced(root: Node, values: Mapping[Node, Buffer | str]) -> str:
    raw = bytes(root.raw)
    for node, value in values.items():
        raw = raw.replace(bytes(node.raw), value.encode() if isinstance(value, str) else bytes(value), 1)
    return raw.decode()
