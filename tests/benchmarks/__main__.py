"""Every measured table in the manual, and the chart: `python -m tests.benchmarks [--write] [TABLE...]`."""

import argparse
import re
import sys
import time
import traceback

import pytest

from tests.benchmarks import features, queries, reading, speed
from tests.benchmarks.chart import chart
from tests.benchmarks.sizes import IS_TRIAL
from tests.support.fixtures import ROOT

DOCS = ROOT / "docs"
TABLES = {
    "totals": reading.totals,
    "tasks": reading.each_task,
    "definitions": reading.definitions,
    "rest": speed.memory_at_rest,
    "peers": speed.beside_peers,
    "formats": speed.formats,
    "modes": queries.modes,
    "ways-in": queries.ways_in,
    "duckdb": queries.beside_duckdb,
    "tools": speed.tools_and_commands,
    "set-up": speed.set_up,
    "urls": features.urls,
    "reuse": features.repeated_calls,
    "stores": features.files_and_redis,
}


def cell(value):
    if isinstance(value, int | float):
        return f"{value:,.{3 if value < 0.5 else 1 if value < 10 else 0}f}"
    return "-" if value is None else value


def markdown(header, rows):
    rule = ["---" if isinstance(rows[0][0], str) else "---:", *["---:"] * (len(header) - 1)]
    return "".join(f"| {' | '.join(map(cell, row))} |\n" for row in (header, rule, *rows))


def write(name, table):
    """A table stands under the comment that names it, in whichever pages have one."""
    marker = f"<!-- {name} -->\n"
    pages = [page for page in (ROOT / "README.md", *DOCS.glob("*.md")) if marker in page.read_text()]
    if not pages:
        raise LookupError(f"No page has the line {marker}")
    for page in pages:
        page.write_text(re.sub(rf"{marker}(?:\|.*\n)*", lambda _: marker + table, page.read_text()))
    if name == "totals":
        (DOCS / "chart.svg").write_text(chart(reading.panels()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="put the tables into their pages, and redraw the chart")
    parser.add_argument("tables", nargs="*", choices=TABLES, metavar="TABLE", help=f"{', '.join(TABLES)}; default: all")
    options = parser.parse_args()
    if options.write and IS_TRIAL:
        parser.error("the figures of BENCHMARK_TRIAL mean nothing, and are not for --write")
    failed = []
    for name in options.tables or TABLES:
        started = time.monotonic()
        try:
            table = markdown(*TABLES[name]())
            print(f"{name} ({time.monotonic() - started:.0f} s)\n{table}", flush=True)
            if options.write:
                write(name, table)
        except Exception, pytest.skip.Exception:  # The second stands for a program that is not installed.
            traceback.print_exc()
            failed.append(name)
    if failed:
        sys.exit(f"Failed, and left as they were: {' '.join(failed)}")


if __name__ == "__main__":
    main()
