"""A table gives the same answers however it was saved."""

import csv
import io

import pytest

from tests.support.fixtures import SAMPLES
from tests.support.tables import Asked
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
    return Asked(text).jq(".[]")


SPELLINGS = {
    "clean": CLEAN,
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "semicolons": saved(";"),
    "tabs": saved("\t"),
    "all quoted": saved(quoting=csv.QUOTE_ALL),
    "decimal commas": saved(";", lambda cell: cell.replace(".", ",")),
    "thousands": saved(",", lambda cell: f"{float(cell):,.2f}"),
    "empty rows": CLEAN.replace("\n1003", "\n\n,,,,,\n1003") + "\n\n",
    "title": "Orders, first quarter\n\n" + CLEAN,
    "padded title": "Orders,,,,,\n,,,,,\n" + CLEAN,
    "facts above": "Report,Orders\nExported,2026-04-01\nBy,Ana\n\n" + CLEAN,
    "separator named": "sep=;\n" + saved(";"),
    "dashes for units": CLEAN.replace("\n", "\n-,,,,-,\n", 1),
    "blank line after each": CLEAN.replace("\n", "\n\n"),
    "header again": CLEAN.replace("\n1005", "\n" + CLEAN.partition("\n")[0] + "\n1005"),
    "source below": CLEAN + "\nSource: the shop, March 2026\n",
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
    assert Asked(SPELLINGS[spelling]).rows() == rows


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
        (CLEAN.replace("2026-03-", "03/04/20"), "placed", '"03/04/2002" in $[0]'),
    ],
)
def test_a_column_that_would_compare_wrongly_names_the_cause(text, column, named):
    assert named in Asked(text).jq_reply(f"max_by(.{column})")
    assert named in Asked(text).sql(f"select max({column}) from t")


def test_jq_is_told_that_it_sorts_dates_as_they_are_spelled():
    asked = Asked("id,day\n1,13/01/2026\n2,01/02/2026\n3,02/01/2026\n")
    assert '"01/02/2026" in $[1] does not start with its year' in asked.jq_reply("max_by(.day)")
    assert asked.sql("select max(day) d from t") == "1 row.\nd\n01/02/2026"


def test_a_decimal_comma_in_one_column_says_what_the_marks_in_another_mean():
    rows = rows_of("name;units;kilos;price\nab;1.001;1,250;2,50\ncd;2.500;3,125;1.200,5\nef;3.000;1,000;7\n")
    assert rows[0] == {"name": "ab", "units": 1001, "kilos": 1.25, "price": 2.5}


def test_a_quoted_cell_may_hold_line_breaks_and_gaps_are_null():
    rows = rows_of('id,note,n\n1,"two\n\nlines",5\n2,plain,\n3,5" nail,NA\n4,last,7\n')
    assert [(row["note"], row["n"]) for row in rows] == [
        ("two\n\nlines", 5),
        ("plain", None),
        ('5" nail', None),
        ("last", 7),
    ]


YEARS = "id,year\na,2004\nb,NA\nc,987\n"


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        ('map(select(.year != "NA")) | max_by(.year).id', "a"),
        ("map(select(.year != null)) | min_by(.year | tonumber).id", "c"),
        ("map(select(.year == 2004)) | length", 1),
        ('map(select(.year != "0" and .year > 1000)) | length', 1),
    ],
)
def test_the_type_of_a_column_does_not_depend_on_the_query(program, expected):
    assert Asked(YEARS).jq(program) == [expected]


def test_a_number_that_is_asked_for_as_a_string_is_found():
    assert Asked(YEARS).jq('map(select(.year == "2004")) | length') == [1]
    assert Asked(YEARS).value("select count(*) from t where year = '2004'") == 1


def test_one_overlong_row_adds_one_column():
    asked = Asked(CLEAN.replace("2026-03-14", "2026-03-14,x,y,z"))
    assert asked.jq(".[1:4][].column_7") == ["", "x,y,z", ""]
    assert "line 4 has 9 cells for 6 columns" in asked.sql("select count(*) from t")


def test_hits_are_whole_rows_under_one_header():
    assert cli("query", SAMPLES / "orders.csv", "open").stdout.decode().splitlines() == [
        "2 exact matches.",
        "order,zip,customer,status,total,placed",
        "$[3]: 1004,00123,Dana Weiß,open,42.10,2026-03-15",
        "$[6]: 1007,10115,Gus Lind,open,120.00,2026-03-23",
    ]
