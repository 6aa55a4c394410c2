"""Random tables, and writers of each spelling that share nothing with the product."""

import csv
import io
import json
import random
from datetime import date, timedelta
from decimal import Decimal
from functools import partial

import duckdb

PLAIN = ["pear", "winter plum", "Núñez", "O'Neil", "a-b", "100%", "C++", "x;y", "Lee, Bo", '5" nail', "say: no"]
BARS = ["this|that"]
QUOTED = ['"so" she said', 'a "b", c', "two\nlines", "a,\n\nb", "tab\there", "日本語"]


def table(seed, words):
    rng = random.Random(seed)
    makers = {
        "kind": lambda n: rng.choice(["open", "paid", "late"]),
        "note": lambda n: rng.choice(words),
        "units": lambda n: rng.randint(-50, 5000) if n < 3 or rng.random() < 0.9 else None,
        "price": lambda n: Decimal(rng.randrange(10**6)).scaleb(-2),
        "zip": lambda n: f"0{rng.randrange(10**4):04}",
        "phone": lambda n: f"+1415555{rng.randrange(10**4):04}",
        "python": lambda n: f"3.{9 + n % 4}",
        "day": lambda n: str(date(2024, 1, 1) + timedelta(rng.randrange(900))),
    }
    names = rng.sample(list(makers), len(makers))
    return [{"id": n + 1} | {name: makers[name](n) for name in names} for n in range(rng.randint(4, 150))]


def grid(rows, null=""):
    return [list(rows[0]), *([null if cell is None else str(cell) for cell in row.values()] for row in rows)]


def delimited(rows, **dialect):
    csv.writer(out := io.StringIO(), **{"lineterminator": "\n"} | dialect).writerows(grid(rows))
    return out.getvalue()


def padded(rows, null=""):
    cells = grid(rows, null)
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [[cell.ljust(width) for cell, width in zip(row, widths, strict=True)] for row in cells], widths


def markdown(rows, frame="|"):
    cells = [[cell.replace("|", "\\|") for cell in row] for row in grid(rows)]
    cells.insert(1, [":---"] * len(cells[0]))
    return "".join(f"{frame} {' | '.join(row)} {frame or '|'}\n" for row in cells)


def psql(rows):
    cells, widths = padded(rows)
    written = [(" " + " | ".join(row)).rstrip() for row in cells]
    written.insert(1, "+".join("-" * (width + 2) for width in widths))
    return "\n".join([*written, f"({len(rows)} rows)", ""])


def mysql(rows):
    cells, widths = padded(rows, "NULL")
    rule = f"+{'+'.join('-' * (width + 2) for width in widths)}+"
    header, *body = (f"| {' | '.join(row)} |" for row in cells)
    return "\n".join([rule, header, rule, *body, rule, f"{len(rows)} rows in set (0.01 sec)", ""])


def duckdb_box(rows):
    names, *cells = grid(rows, None)
    columns = ", ".join(f'unnest(?::varchar[]) as "{name}"' for name in names)
    with duckdb.connect() as connection:
        connection.execute(f"create table r as select {columns}", [list(each) for each in zip(*cells, strict=True)])
        connection.fetchall()
        return str(connection.sql("from r"))


def kubectl(rows):
    header, *body = ("   ".join(row).rstrip() for row in padded(rows)[0])
    return "\n".join([header.upper(), *body, ""])


def underlined(rows):
    cells, widths = padded(rows)
    cells.insert(1, ["-" * width for width in widths])
    return "".join("  ".join(row) + "\n" for row in cells)


def toon(rows):
    def cell(value):
        return "null" if value is None else json.dumps(value) if isinstance(value, str) else str(value)

    body = ("  " + ",".join(map(cell, row.values())) for row in rows)
    return "\n".join([f"orders[{len(rows)}]{{{','.join(rows[0])}}}:", *body])


def in_strings(rows):
    names, *cells = grid(rows, None)
    return json.dumps({"columns": names, "rows": cells})


def records(rows):
    return json.dumps(rows, default=str)


WRITERS = {
    "commas": (delimited, PLAIN + BARS + QUOTED),
    "all quoted": (partial(delimited, quoting=csv.QUOTE_ALL), PLAIN + BARS + QUOTED),
    "semicolons and crlf": (partial(delimited, delimiter=";", lineterminator="\r\n"), PLAIN + BARS + QUOTED),
    "tabs": (partial(delimited, delimiter="\t"), PLAIN + BARS + QUOTED),
    "tabs without quoting": (lambda rows: "\n".join(map("\t".join, grid(rows))), [*PLAIN, '"open', '"so" she said']),
    "bars": (partial(delimited, delimiter="|"), PLAIN + BARS),
    "markdown": (markdown, PLAIN + BARS),
    "markdown without a frame": (partial(markdown, frame=""), PLAIN + BARS),
    "psql": (psql, PLAIN + BARS),
    "mysql": (mysql, PLAIN + BARS),
    "kubectl": (kubectl, PLAIN + BARS),
    "underlined": (underlined, PLAIN + BARS),
    "toon": (toon, PLAIN + BARS + QUOTED),
    "records": (records, PLAIN + BARS + QUOTED),
    "columns and rows": (in_strings, PLAIN + BARS + QUOTED),
}
