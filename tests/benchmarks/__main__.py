"""Every figure in docs/performance.md: `python -m tests.benchmarks [--write] [TABLE...]`."""

import argparse
import re

from tests.benchmarks import contenders, reading, speed
from tests.benchmarks.chart import chart
from tests.support.fixtures import ROOT

PAGE = ROOT / "docs" / "performance.md"
TABLES = {
    "answers": reading.answers,
    "tasks": reading.tasks,
    "peers": speed.beside_peers,
    "formats": speed.formats,
    "modes": speed.modes,
    "tools": speed.tools_and_commands,
    "set-up": speed.set_up,
    "rest": speed.memory_at_rest,
}


def cell(value):
    if isinstance(value, int | float):
        return f"{value:,.{3 if value < 0.5 else 1 if value < 10 else 0}f}"
    return "-" if value is None else value


def markdown(header, rows):
    rule = ["---" if isinstance(rows[0][0], str) else "---:", *["---:"] * (len(header) - 1)]
    return "".join(f"| {' | '.join(map(cell, row))} |\n" for row in (header, rule, *rows))


def panels(page):
    """The chart is drawn from the page, so that the two cannot differ."""

    def figures(label):
        cells = re.search(rf"(?m)^\| {label} \|(.*)\|$", page)[1].replace(",", "").split("|")
        return [None if text.strip() == "-" else text.strip() for text in cells]

    names = (contenders.OURS, contenders.JMUNCH, contenders.GOVERNOR)
    direct, *small = map(float, figures("A small call, ms"))
    searched = [text and float(text) for text in figures("13 MB: with the first search, ms")[1:]]
    answered = [sum(int(text.split()[0]) for text in figures(name)[:2]) for name in names]
    return {
        "Questions answered by one search, of 30": dict(zip(names, answered, strict=True)),
        "13 MB: summary and first search, ms": dict(zip(names, searched, strict=True)),
        "Added to a small call, ms": {name: value - direct for name, value in zip(names, small, strict=True)},
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="put the tables into the page, and redraw the chart")
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"{', '.join(TABLES)}; all by default")
    options = parser.parse_args()
    contenders.install()
    for name in options.tables or TABLES:
        print(table := markdown(*TABLES[name]()), flush=True)
        if options.write:
            PAGE.write_text(re.sub(rf"(<!-- {name} -->\n)(?:\|.*\n)*", rf"\g<1>{table}", PAGE.read_text()))
    if options.write:
        PAGE.with_name("chart.svg").write_text(chart(panels(PAGE.read_text())))


if __name__ == "__main__":
    main()
