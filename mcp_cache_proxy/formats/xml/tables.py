"""The lists of alike elements in XML, as tables."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING
from xml.parsers import expat

import msgspec

from mcp_cache_proxy.documents.table import Table
from mcp_cache_proxy.formats.json.converted import SAMPLE_CHARS, Converted
from mcp_cache_proxy.formats.json.tables import LEAST_PAGE_ROWS, MOST_PAGES, MOST_TABLES, WRAPPER_DEPTH
from mcp_cache_proxy.formats.xml.elements import Element

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element as Tree

_BATCH = 1000
_MAX_DEPTH = 30
"""What lies deeper in a record is one text."""


class _Schema:
    """What some record shows of a field holds for all, so that a column has one type."""

    def __init__(self) -> None:
        self.lists: set[tuple[str, str]] = set()
        """The pairs of a tag and one that occurs more than once in it."""
        self.with_attributes: set[str] = set()

    def __len__(self) -> int:
        return len(self.lists) + len(self.with_attributes)

    def learn(self, batch: Tree) -> None:
        for tree in batch.iter():
            if tree.keys():
                self.with_attributes.add(tree.tag)
            if len(tree) > 1 and tree is not batch and len(set(tags := [child.tag for child in tree])) < len(tags):
                self.lists.update((tree.tag, tag) for tag, count in Counter(tags).items() if count > 1)


def tables_in(top: Element) -> list[Table]:
    return [_table(rows) for rows in islice(_lists([top], 0, 2), MOST_TABLES)]


def _lists(parents: Sequence[Element], depth: int, least: int) -> Iterator[list[Element]]:
    """Under one element, or under a few alike that only group their children."""
    groups: defaultdict[str, list[Element]] = defaultdict(list)
    for parent in parents:
        for child in parent.children:
            groups[child.tag].append(child)
    for group in islice(groups.values(), MOST_TABLES):
        has_fields = not group[0].is_leaf or "=" in group[0].opening
        are_chapters = len(group) <= MOST_PAGES and group[-1].end - group[0].start > SAMPLE_CHARS * len(group)
        if len(group) >= least and (has_fields or len(groups) == 1) and not are_chapters:
            yield group
        if len(group) <= MOST_PAGES and depth < WRAPPER_DEPTH:
            yield from _lists(group, depth + 1, least if len(group) == 1 else LEAST_PAGE_ROWS * len(group))


def _table(rows: list[Element]) -> Table:
    title = "".join(f"/{element.tag}" for element in rows[0].lineage())
    chars = rows[-1].end - rows[0].start
    return Converted(len(rows), chars, partial(_records, rows), title=title, address_of=lambda row: rows[row].address)


def _records(rows: Sequence[Element], numbers: range) -> list[bytes]:
    batches = [[rows[number] for number in numbers[at : at + _BATCH]] for at in range(0, len(numbers), _BATCH)]
    schema = _Schema()
    records: list[bytes] = []
    for batch, (written, known) in zip(batches, [_batch(batch, schema) for batch in batches], strict=True):
        # A list that is first seen late is one in the earlier records too.
        records += written if known == len(schema) else _batch(batch, schema)[0]
    return records


def _batch(rows: Sequence[Element], schema: _Schema) -> tuple[list[bytes], int]:
    """The records, and how much was known of their schema when they were written."""
    schema.learn(trees := _trees(rows))
    return [msgspec.json.encode(_value(tree, schema, 0)) for tree in trees], len(schema)


def _trees(rows: Sequence[Element]) -> Tree:
    from xml.etree.ElementTree import TreeBuilder

    source, builder, parser = rows[0].source, TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler, parser.buffer_text, parser.specified_attributes = builder.data, True, True
    parser.Parse(f"{source.prolog}<r>{''.join(source.text[row.start : row.end] for row in rows)}</r>", True)
    return builder.close()


def _value(tree: Tree, schema: _Schema, depth: int) -> object:
    """Attributes and children are fields. `<price currency="EUR">5</price>` gives `price` and `price_currency`."""
    is_text = not len(tree) or depth > _MAX_DEPTH or (tree.text or "").strip() or (tree[0].tail or "").strip()
    text = "".join(tree.itertext()).strip() if is_text else ""
    fields: dict[str, object] = {_local(key): value for key, value in tree.items() if not key.startswith("xmlns")}
    if is_text:
        if tree.tag not in schema.with_attributes:
            return text or None
        return (fields | {"text": text}) if text else fields
    lists: dict[str, list[object]] = {}
    for child in tree:
        name = _local(child.tag)
        if name in fields and name not in lists:
            name = child.tag if name != child.tag else f"{name}_element"
        if (tree.tag, child.tag) in schema.lists:
            fields[name] = lists.setdefault(name, [])
            lists[name].append(_value(child, schema, depth + 1))
        elif not len(child) and (text := (child.text or "").strip()):
            fields[name] = text
            for key, value in child.items():
                fields[f"{name}_{_local(key)}"] = value
        else:
            fields[name] = _value(child, schema, depth + 1)
    return fields


def _local(name: str) -> str:
    return name.rpartition(":")[2]
