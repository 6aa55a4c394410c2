"""YAML, read by its indentation. It is parsed only for programs, and for a sample of its tables."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice, pairwise

from mcp_cache_proxy.documents.address import Address, JsonPath, Key, Name
from mcp_cache_proxy.documents.part import Example, Passage, Trail
from mcp_cache_proxy.documents.sections import Sectioned
from mcp_cache_proxy.documents.table import Table
from mcp_cache_proxy.formats.frames import NOTE_CHARS
from mcp_cache_proxy.formats.json import yaml_blocks as blocks
from mcp_cache_proxy.formats.json.converted import SAMPLE_CHARS, Converted
from mcp_cache_proxy.formats.json.nodes import Node
from mcp_cache_proxy.formats.json.records import Json
from mcp_cache_proxy.formats.json.tables import MOST_TABLES, WRAPPER_DEPTH, keyed
from mcp_cache_proxy.formats.json.values import MAP_KEYS
from mcp_cache_proxy.formats.json.yaml_blocks import Block
from mcp_cache_proxy.formats.looks import HEAD_CHARS, head_lines, share
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.jsontext import Buffer
from mcp_cache_proxy.support.units import plural
from mcp_cache_proxy.support.wording import clip, listing, stack

_KEY = r"""\s*+(?:-\ )*+ (?: "[^"]*+" | '[^']*+' | [^\s:\#"'{}][^:{}]{0,60}+ | [\w:./{}-]+ ) : (?:\ |$)"""
_OTHER_SYNTAX = r"(?:async )?def \w++\(|class \w++[(:]|import [\w.]++$|from [\w.]++ import | *+[\w.]*+\[\d++.?\][{:]"
"""Python, and TOON."""
# Sentences before it. One that ends with a colon looks like a key, but has no block under it.
_PROSE = re.compile(r"(?:[A-Z](?:(?!: )[^\n ])*+ (?:(?!: )[^\n])++\n++(?![ ]|- )|[A-Z][^\n:]*+\.\n++)*+")
_DECLARED = r"---\s*$|%YAML |(?:apiVersion|openapi|swagger|AWSTemplateFormatVersion): "
_NESTED_SHARE, _KEYS_SHARE, _YAML_SHARE, _CODE_SHARE = 0.3, 0.45, 0.95, 0.1

_WHOLE_CHARS = 900
"""A larger entry is divided into its own."""
_FIELD_CHARS = 200
"""A smaller entry of a nested mapping stays with the one around it."""
_MAX_DEPTH = 60
_KEY_CHARS = 60
_MOST_REPEATS = 3
_GLANCE_CHARS = 300_000
_PARSED_CHARS = 2_000_000
"""Up to this size, `read` also finds the names that are no section's, by parsing."""


class Yaml(Sectioned):
    name = "YAML"
    trail_steps = 8

    @classmethod
    def start_in(cls, text: str) -> int | None:
        start = prose.end() if (prose := _PROSE.match(text, 0, NOTE_CHARS)) else 0
        lines = head_lines(text[start : start + HEAD_CHARS + 1]) + head_lines(text, max(len(text) // 2, start))
        lines = [line for line in lines if not line.lstrip().startswith("#")]
        if (
            not lines
            or share(_OTHER_SYNTAX, lines)
            or share(rf"(?x){_KEY} | \s*+-(?:\ |$) | \ \ | ---", lines) <= _YAML_SHARE
        ):
            return None
        is_declared = re.match(_DECLARED, lines[0]) and share(f"(?x){_KEY}", lines[1:2])
        is_nested = share(" |- ", lines) > _NESTED_SHARE and share(".*[;{]$", lines) < _CODE_SHARE
        if not is_declared and _repeats_its_keys(head_lines(text)):
            return None
        return start if is_declared or (is_nested and share(f"(?x){_KEY}", lines) > _KEYS_SHARE) else None

    def sections(self) -> Iterable[tuple[int, Trail]]:
        several = len(self._documents) > 1
        for number, (start, end) in enumerate(self._documents):
            name = self._document_name(number)
            name = (name or f"document {number + 1}") if several else (name if "/" in name else "")
            trail = (name,) if name else ()
            yield start, trail
            if end - start > _WHOLE_CHARS or not several:
                yield from self._sections(self._root(number), trail, is_top=not several)

    def outline(self, room: int) -> str:
        keys = Counter(re.findall(r"\n[ -]++([\w-]{1,40}):", self.text[:_GLANCE_CHARS]))
        opening = "\n".join(line for line in head_lines(self.text) if not line.startswith(("#", "---")))
        count = len(self._documents)
        if count > 1:
            names = filter(None, map(self._document_name, range(min(count, room))))
            top = listing(plural(count, "document"), names, count, room // 2, ", ") or f"{count:,} documents."
        else:
            root = self._root(0) if count else None
            entries = range(len(root.bounds) - 1) if root and not root.is_list else ()
            top_keys = (self._key(root, number) for number in entries if root)
            top = listing("Top-level keys", top_keys, len(entries), room // 4, ", ")
        return stack(
            plural(self.text.count("\n", 0, -1) + 1, "line") + ".",
            top,
            listing("Common keys below", (key for key, _ in keys.most_common()), 0, room // 4, ", "),
            f"Starts:\n{clip(opening, room // 3)}",
        )

    def example(self) -> Example | None:
        """Only where the text is short enough to see that it parses."""
        if len(self.text) > SAMPLE_CHARS or isinstance(self._parsed, str):
            return None
        return self._parsed.example()

    def data(self) -> Buffer:
        return self._json.data()

    def read(self, address: Address) -> Sequence[Passage]:
        found = super().read(address)
        is_in_data = isinstance(address, JsonPath) or (isinstance(address, Name) and len(self.text) < _PARSED_CHARS)
        return self._parsed.read(address) if is_in_data and not (found or isinstance(self._parsed, str)) else found

    @cached_property
    def tables(self) -> Sequence[Table]:
        """A short text is parsed. In a long one they are found by indentation, and parsed when a program asks."""
        if len(self.text) <= SAMPLE_CHARS:
            return () if isinstance(self._parsed, str) else self._parsed.tables
        if len(self._documents) > 1:
            return [self._table((), self._documents, None)]
        found = list(islice(self._tables(self._root(0), ()), MOST_TABLES)) if self._documents else []
        is_in_brackets = not found and len(self.text) < _PARSED_CHARS and re.search(r": \[\s*+\{", self.text)
        return self._parsed.tables if is_in_brackets and not isinstance(self._parsed, str) else found

    @cached_property
    def _documents(self) -> list[tuple[int, int]]:
        return blocks.documents(self.text)

    @cached_property
    def _parsed(self) -> Json | str:
        """The data, with several documents as an array; or why there is none."""
        from mcp_cache_proxy.formats.json.yaml_data import documents_in

        try:
            documents = list(documents_in(self.text))
            return Json(documents[0] if len(documents) == 1 else f"[{','.join(documents)}]")
        except ValueError as error:
            return str(error)

    @property
    def _json(self) -> Json:
        if isinstance(self._parsed, str):
            raise UserError(f"This YAML does not parse: {self._parsed}. Search it by keywords.")
        return self._parsed

    def _root(self, document: int) -> Block | None:
        return self._only_root if len(self._documents) == 1 else blocks.block_in(self.text, *self._documents[document])

    @cached_property
    def _only_root(self) -> Block | None:
        return blocks.block_in(self.text, *self._documents[0])

    def _document_name(self, number: int) -> str:
        start, end = self._documents[number]
        return blocks.object_name(self.text[start : min(end, start + _GLANCE_CHARS)], 0)

    def _under(self, block: Block, number: int) -> Block | None:
        """A large one is kept, since the tables and the sections both need it."""
        start, end = block.bounds[number : number + 2]
        if end - start < _GLANCE_CHARS:
            return blocks.block_under(self.text, block, number)
        if (start, block.column) not in self._large:
            self._large[start, block.column] = blocks.block_under(self.text, block, number)
        return self._large[start, block.column]

    @cached_property
    def _large(self) -> dict[tuple[int, int], Block | None]:
        return {}

    def _key(self, block: Block, number: int) -> str:
        return clip(blocks.key_of(self.text, block, number), _KEY_CHARS)

    def _sections(self, block: Block | None, trail: Trail, is_top: bool = False) -> Iterator[tuple[int, Trail]]:
        """Short entries stay with their parent."""
        if not block or len(trail) > _MAX_DEPTH:
            return
        names = blocks.item_names(self.text, block) if block.is_list else []
        in_parent = True
        for number, (start, end) in enumerate(pairwise(block.bounds)):
            is_field = end - start < _FIELD_CHARS and not (names or is_top)
            if is_field or self.text.find("\n", start, end - 1) < 0:
                if not in_parent:
                    yield start, trail
                in_parent = True
                continue
            in_parent, below = False, (*trail, names[number] if names else self._key(block, number))
            yield start, below
            if end - start > _WHOLE_CHARS:
                yield from self._sections(self._under(block, number), below)

    def _tables(self, block: Block | None, keys: tuple[Key, ...]) -> Iterator[Table]:
        """Lists of mappings, and mappings of many mappings, under any mappings that wrap them."""
        if not block or len(keys) > WRAPPER_DEPTH:
            return
        count = len(block.bounds) - 1
        if block.is_list or count > MAP_KEYS:
            inner = [blocks.block_under(self.text, block, at) for at in range(0, count, count // MAP_KEYS or 1)]
            fields = [self._keys(one) for one in inner if one and not one.is_list]
            is_map = len(fields) == len(inner) and set.intersection(*fields)
            has_records = fields or self.text.startswith("- {", blocks.content_start(self.text, block, 0))
            if (has_records and (count > 1 or len(keys) < 2)) if block.is_list else is_map:
                yield self._table(keys, list(pairwise(block.bounds)), block)
                return
        for number in () if block.is_list else range(min(count, MOST_TABLES)):
            key = blocks.key_of(self.text, block, number)
            yield from self._tables(self._under(block, number), (*keys, key))

    def _keys(self, block: Block) -> set[str]:
        return {self._key(block, number) for number in range(min(len(block.bounds) - 1, MAP_KEYS))}

    def _table(self, keys: tuple[Key, ...], spans: Sequence[tuple[int, int]], block: Block | None) -> Table:
        """`block` is None where the rows are documents."""

        def address_of(row: int) -> JsonPath:
            return JsonPath((*keys, blocks.key_of(self.text, block, row) if block and not block.is_list else row))

        def rows_of(holder: Node | None) -> list[Buffer]:
            if not holder:
                return []
            return keyed(holder) if holder.kind == b"{" else [raw for _, raw in holder.items()]

        def glance(numbers: range) -> list[Buffer]:
            return [row for number in numbers for row in rows_of(self._excerpt(*spans[number], is_document=not block))]

        return Converted(
            len(spans),
            spans[-1][1] - spans[0][0],
            lambda _: rows_of(self._json.root.at(keys)),
            glance=glance,
            title=str(JsonPath(keys)) if keys else "",
            address_of=address_of,
        )

    def _excerpt(self, start: int, end: int, is_document: bool) -> Node | None:
        """A row alone in its list or map. Of a long one, the first lines; None if those do not parse."""
        from mcp_cache_proxy.formats.json.yaml_data import documents_in

        end = end if end - start <= SAMPLE_CHARS else self.text.rfind("\n", start, start + SAMPLE_CHARS)
        try:
            json = next(documents_in(self.text[start : max(end, start)], is_excerpt=True), "null")
            return Json(f"[{json}]" if is_document else json).root
        except ValueError:
            return None


def _repeats_its_keys(lines: Sequence[str]) -> bool:
    """As a log or a list of records does. In one document of YAML, each key at the margin is new."""
    keys = [line.partition(":")[0] for line in lines if line[0].isalpha()]
    return len(keys) > _MOST_REPEATS * len(set(keys)) and not any(line.startswith("---") for line in lines)
