"""A table gives the same answers however it was saved."""

import csv
import io
import json

import pytest

from tests.support.fixtures import SAMPLES
from tests.support.wire import cli

CLEAN = (SAMPLES / "orders.csv").read_text()


def saved(delimiter=",", number=lambda cell: cell, **dialect):
    rows = list(csv.reader(io.StringIO(CLEAN)))
    for row in rows[1:]:
        row[4] = number(row[4])
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, lineterminator="\n", **dialect).writerows(rows)
    return out.getvalue()


def rows_of(text):
    done = cli("query", "-", ".[]", "--mode", "jq", "--json", stdin=text.encode())
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


SPELLINGS = {
    "clean": CLEAN,
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "semicolons": saved(";"),
    "tabs": saved("\t"),
    "all quoted": saved(quoting=csv.QUOTE_ALL),
    "decimal commas": saved(";", lambda cell: cell.replace(".", ",")),
    "thousands": saved(",", lambda cell: f"{float(cell):,.2f}"),
    "empty rows": CLEAN.replace("\n1003", "\n\n,,,,,\n1003") + "\n\n",
    "title": "Orders, first quarter\n\n" + CLEAN,
    "padded title": "Orders,,,,,\n,,,,,\n" + CLEAN,
    "stray spaces": CLEAN.replace(",paid,", ", paid ,"),
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "footer": CLEAN + "(8 rows)\n",
    "markdown": "".join(f"| {line.replace('|', ' | ')} |\n" for line in saved("|").splitlines()).replace(
        "\n", "\n|---|---|---|---|---|---|\n", 1
    ),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_rows(spelling):
    rows = rows_of(SPELLINGS[spelling])
    assert [row["total"] for row in rows] == [1249.5, 18, 310.25, 42.1, 7.99, 86, 120, 64.4]
    assert rows[1] == {
        "order": 1002,
        "zip": "94110",
        "customer": "Lee, Bo",
        "status": "refunded",
        "total": 18,
        "placed": "2026-03-02",
    }
    assert rows[0]["zip"] == "00123"


def test_long_ids_keep_their_digits():
    ids = ["1234567890123456789", "1234567890123456788", "17"]
    assert [row["id"] for row in rows_of("id,n\n" + "".join(f"{value},1\n" for value in ids))] == ids


def test_a_number_that_could_be_read_two_ways_stays_text():
    assert [row["n"] for row in rows_of("name;n\nab;1,234\ncd;5,678\nef;9,012\n")] == ["1,234", "5,678", "9,012"]


@pytest.mark.parametrize(
    ("text", "column", "named"),
    [
        (CLEAN.replace("310.25", "about 310"), "total", '"about 310" in $[2]'),
        ("name;n\nab;1,234\ncd;5,678\nef;9,012\n", "n", '"1,234" in $[0]'),
        (CLEAN.replace("2026-03-", "03/03/20"), "placed", '"03/03/2002" in $[0]'),
    ],
)
def test_a_column_that_would_compare_wrongly_names_the_cause(text, column, named):
    assert named in cli("query", "-", f"max_by(.{column})", "--mode", "jq", stdin=text.encode()).stdout.decode()


def test_a_quoted_cell_may_hold_line_breaks_and_gaps_are_null():
    rows = rows_of('id,note,n\n1,"two\n\nlines",5\n2,plain,\n3,5" nail,NA\n4,last,7\n')
    assert [(row["note"], row["n"]) for row in rows] == [
        ("two\n\nlines", 5),
        ("plain", None),
        ('5" nail', None),
        ("last", 7),
    ]


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        ('map(select(.year != "NA")) | min_by(.year | tonumber).id', "c"),
        ('map(select(.year != "NA")) | max_by(.year).id', "a"),
        ("map(select(.year != null)) | length", 2),
        ('map(select(.year == "2004")) | length', 1),
        ("map(select(.year == 2004)) | length", 1),
        ('map(select(.year | startswith("20"))) | length', 1),
    ],
)
def test_a_query_may_spell_a_cell_as_the_row_does(program, expected):
    done = cli("query", "-", program, "--mode", "jq", "--json", stdin=b"id,year\na,2004\nb,NA\nc,987\n")
    assert json.loads(done.stdout) == [expected]


def test_one_overlong_row_adds_one_column():
    rows = rows_of(CLEAN.replace("2026-03-14", "2026-03-14,x,y,z"))
    assert [row["column_7"] for row in rows[1:4]] == ["", "x,y,z", ""]


def test_hits_are_whole_rows_under_one_header():
    assert cli("query", SAMPLES / "orders.csv", "open").stdout.decode().splitlines() == [
        "2 exact matches.",
        "order,zip,customer,status,total,placed",
        "$[3]: 1004,00123,Dana Weiß,open,42.10,2026-03-15",
        "$[6]: 1007,10115,Gus Lind,open,120.00,2026-03-23",
    ]
