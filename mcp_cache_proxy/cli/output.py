"""Printing. Text from servers and files stays text: none of it can drive the terminal."""

import io
import os
import re
import sys
from collections.abc import Sequence

import click

_CONTROLS = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
"""Control characters but the tab and the line feed, marks that reorder text, and lone surrogates."""
_CELL_CHARS = 60


def prepare_streams() -> None:
    """Files and pipes get UTF-8 and plain line feeds, on Windows too. A terminal gets escapes for what it lacks."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
            if not stream.isatty():
                stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")


def printable(text: str) -> str:
    return re.sub(_CONTROLS, lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def styled(text: str, color: str | None = None, bold: bool = False) -> str:
    """Printable, and in colour where that is wanted; `click.echo` takes the colour out for a pipe."""
    return printable(text) if os.environ.get("NO_COLOR") else click.style(printable(text), fg=color, bold=bold or None)


def echo(text: str = "") -> None:
    click.echo(printable(text))


def echo_json(json: str) -> None:
    """Control characters can stand only inside strings, where an escape means the same."""
    click.echo(re.sub(_CONTROLS, lambda found: f"\\u{ord(found[0]):04x}", json).encode())


def echo_exactly(data: bytes) -> None:
    """Byte for byte, unless a terminal would get it."""
    if sys.stdout.isatty():
        echo(data.decode(errors="replace"))
    else:
        click.echo(data, nl=False)


def echo_table(header: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int) -> None:
    """The first columns are text, aligned left; the others are figures."""
    cells = [[" ".join(printable(cell).splitlines())[:_CELL_CHARS] for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for number, row in enumerate(cells):
        padded = (
            cell.ljust(widths[at]) if at < text_columns else cell.rjust(widths[at]) for at, cell in enumerate(row)
        )
        click.echo(styled("  ".join(padded).rstrip(), bold=number == 0))
