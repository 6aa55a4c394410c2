"""TOON's tables: `rows[713]{id,name}:`, and under it an indented line for each row."""

import re
from collections.abc import Sequence

from mcp_cache_proxy.formats.tables.layout import Cells, Layout, Splitter
from mcp_cache_proxy.support.jsontext import loads

_HEADER = re.compile(
    r"""(?x) (?P<indent> \ *+ (?: -\  )? ) (?P<key> "[^"]*+" | [\w.-]*+ )
    \[ \#? (?P<count> \d{1,12} ) (?P<delimiter> [|\t,]? ) \] \{ (?P<names> .+ ) \} : \s*"""
)


class Toon(Splitter):
    def __init__(self, delimiter: str) -> None:
        self._delimiter = delimiter
        mark = re.escape(delimiter)
        self._cell = re.compile(rf'(?:\A|{mark})( *+"(?:[^"\\]++|\\.)*+" *+(?={mark}|\Z)|[^{mark}]*+)')

    def cells(self, row: str) -> Cells:
        cells = self._cell.findall(" " + row) if '"' in row else row.split(self._delimiter)
        return [None if cell == "null" else _unquoted(cell) for cell in map(str.strip, cells)]

    def compact(self, row: str) -> str:
        return row.lstrip(" ")


def table_at(lines: Sequence[str], start: int) -> Layout | None:
    if not (header := _HEADER.fullmatch(lines[start])):
        return None
    splitter = Toon(header["delimiter"] or ",")
    names = [name or "null" for name in splitter.cells(header["names"])]
    layout = Layout(start, lines[start].strip(), names, splitter, start + 1, _unquoted(header["key"]))
    first = lines[start + 1] if start + 1 < len(lines) else ""
    indent = " " * max(len(first) - len(first.lstrip(" ")), len(header["indent"].replace("- ", "")) + 1)
    end = next((at for at in range(start + 1, len(lines)) if not lines[at].startswith(indent)), len(lines))
    # Some writers put the other fields of a list's item at the depth of its rows.
    while end - start - 1 > int(header["count"]) and re.match(r' *+[\w."\[\]]++:', lines[end - 1]):
        end -= 1
    layout.add_lines(lines, start + 1, end)
    if len(layout.rows) != int(header["count"]):
        layout.caveats[start] = f"announces {int(header['count']):,} rows, but {len(layout.rows):,} follow"
    return layout


def _unquoted(cell: str) -> str:
    try:
        return loads(cell.encode(), str) if cell.startswith('"') else cell
    except ValueError:
        return cell
