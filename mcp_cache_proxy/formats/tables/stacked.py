"""Records with a field a line: `Title: …` between blank lines or rules, psql's expanded output and MySQL's `\\G`."""

import re
from collections.abc import Container, Iterable, Sequence
from functools import cached_property
from itertools import chain, pairwise

from mcp_cache_proxy.documents.lazy import Lazy
from mcp_cache_proxy.documents.part import Trail
from mcp_cache_proxy.documents.sections import Sectioned
from mcp_cache_proxy.documents.table import Records, Table, encode
from mcp_cache_proxy.formats.looks import HEAD_CHARS
from mcp_cache_proxy.formats.tables.outline import values_of
from mcp_cache_proxy.support.units import plural
from mcp_cache_proxy.support.wording import clip, stack

_BREAK = r"(?:[-=]{3,}+|-\[ RECORD \d++ \][-+]*+|\*{3,}+ \d++\. row \*++)?"
_FIELD = r" {0,60}+(?P<name>[^\W\d][\w./()-]{0,60}+(?: [\w()]{1,20}+){0,3}+)(?::| ++\|)(?: |$)"
_RECORD_START = re.compile(rf"(?m)\n{_BREAK}\n(?={_FIELD})")
_BEYOND_A_RECORD = re.compile(r"\n(?:\n|\d++ rows? in set)")
_LEAST_RECORDS, _LEAST_FIELDS, _FIELDS_SHARE = 3, 2, 0.8
_LONGEST_PREAMBLE = 500
_SAMPLED_RECORDS = 100


class Stacked(Sectioned):
    name = "records"
    folds = False

    @classmethod
    def start_in(cls, text: str) -> int | None:
        head = text[:HEAD_CHARS]
        starts = _starts(head)
        if len(starts) <= _LEAST_RECORDS or starts[0] > _LONGEST_PREAMBLE:
            return None
        records = [_fields(head[start:end]) for start, end in pairwise(starts)]
        if records[0].keys().isdisjoint(records[1]):  # Such as `Found 200 results:`.
            del starts[0], records[0]
        values = list(chain.from_iterable(map(dict.values, records)))
        lines = sum(value.count("\n") + 1 for value in values)
        are_alike = len({next(iter(record)) for record in records}) == 1 and min(map(len, records)) >= _LEAST_FIELDS
        return starts[0] if are_alike and len(values) > _FIELDS_SHARE * lines else None

    @classmethod
    def end_in(cls, text: str, start: int) -> int:
        after = _BEYOND_A_RECORD.search(text, _own_starts(text[start:])[-1] + start)
        return after.start() if after else len(text)

    def sections(self) -> Iterable[tuple[int, Trail]]:
        return [(start, ()) for start in self._edges[:-1]]

    @cached_property
    def tables(self) -> Sequence[Table]:
        rows = Lazy(len(self._edges) - 1, self._row)
        return [
            _StackedRecords(rows, address_of=lambda row: self.section_address(self._edges[row], self._edges[row + 1]))
        ]

    def outline(self, room: int) -> str:
        first = clip(self.text[: self._edges[1]].strip(), room // 2)
        return stack(
            f"{plural(len(self._edges) - 1, 'record')}. The first:", first, values_of(self.tables[0], room // 2)
        )

    def _row(self, number: int) -> bytes:
        fields = _fields(self.text[self._edges[number] : self._edges[number + 1]])
        return encode({name: None if value in ("", "NULL") else value for name, value in fields.items()})

    @cached_property
    def _edges(self) -> list[int]:
        return [*_own_starts(self.text), len(self.text)]


class _StackedRecords(Records):
    empty_is_null = True

    def _sample_size(self) -> int:
        return _SAMPLED_RECORDS


def _starts(text: str, names: Container[str] | None = None) -> list[int]:
    """Of the records: where a field follows a break."""
    padding = "\n\n"
    found = _RECORD_START.finditer(padding + text)
    return [each.end() - len(padding) for each in found if names is None or each["name"] in names]


def _own_starts(text: str) -> list[int]:
    """Given a text that starts with a record. A paragraph of a value may look like a field, but has another name."""
    return _starts(text, _fields(text[: _starts(text[:HEAD_CHARS])[1]]))


def _fields(record: str) -> dict[str, str]:
    """A line that names no new field continues the one above it."""
    fields: dict[str, list[str]] = {}
    value: list[str] = []
    for line in record.split("\n"):
        if (field := re.match(_FIELD, line)) and field["name"] not in fields:
            value = fields[field["name"]] = [line[field.end() :]]
        elif not re.fullmatch(_BREAK, line):
            if more := re.match(r" ++\| ", line):  # psql ends the line before with a plus.
                value[-1] = value[-1].removesuffix("+").rstrip()
            value.append(line[more.end() :] if more else line)
    return {name: "\n".join(lines).strip() for name, lines in fields.items()}
