"""A column has one type, decided from all its cells."""

import json

import pytest

from mcp_cache_proxy.documents.column import type_of
from mcp_cache_proxy.documents.schema import describe_tables, first_statement
from mcp_cache_proxy.documents.table import Records, Table, unique_names

KINDS = {
    "integer": [
        "1|-2|0",
        "1|NA||-",
        "1234567890123456789|7",
        "1,234,567|12",
        "987|1,200|2,345|10,000|45,678|999,999",
        "1 234|5",
        "+5|-3",
        "1.234.567|8",
    ],
    "number": [
        *("1.50|2.25", "1.5|2|0.125", "12.5|13.50", "0|0.00|1.25", "1e-05|3", "1.234,5|7", "1,234.5|7", ".5|1.5"),
        *("−1.5|2", "0,125|1,250", "1700000000.000100|1700000001.000200"),
    ],
    "boolean": ["true|False|"],
    "date": ["2026-03-02|NA", "2026/03/02", "13/02/2026|01/02/2026", "2 Mar 2026", "Mar 2, 2026"],
    "timestamp": [
        *("2026-03-02T09:30:00Z", "2026-03-02 09:30|2026-03-03", "2026-03-02 09:30:00,123", "2026-03-02 09:30:00 CET"),
        *("Mon Mar 2 10:00:00 2026 +0100", "Mon, 02 Mar 2026 10:00:00 GMT", "02/Mar/2026:10:00:00 +0000"),
        "3/13/2026 1:05 PM|3/14/2026 12:05:09 AM",
    ],
    "time": ["09:30|10:41:14.5"],
    "text": [
        *(
            "007|8",
            "10e5|23e4",
            "+14155550100",
            "3.1|3.10",
            "3.9|3.10|3.11",
            "1,234|5,678",
            "1|2|x",
            "99999999999999999999|1",
        ),
        *(
            "01/02/2026",
            "2026-02-30",
            "25:00",
            "NA|NA",
            "$5|$6",
            "1\n2|3",
            "１２|3",
            "0.12345678901234567891|0.12345678901234567892",
        ),
    ],
}


@pytest.mark.parametrize(("kind", "cells"), [(kind, cells) for kind in KINDS for cells in KINDS[kind]])
def test_the_type_of_a_column(kind, cells):
    assert type_of(cells.split("|")).kind == kind
    assert type_of(cells.split("|") * 1001).kind == kind


def test_a_clock_of_twelve_hours_is_read():
    assert list(type_of(["3/13/2026 1:05 PM"]).plain.values()) == ["2026-03-13T13:05:00"]


def test_one_cell_among_many_decides():
    cells = [str(n) for n in range(100_000)]
    cells[77_777] = "about 7"
    assert (type_of(cells).kind, type_of(cells).odd_cell) == ("text", "about 7")


def test_a_format_may_declare_a_type():
    table = Table(["hash", "status"], [["1234567", None]], types={"hash": "text", "status": "integer"})
    assert describe_tables([table], 200) == "t (1 row): hash text, status integer"


def test_records_keep_their_nesting_and_their_digits():
    table = Records([b'{"n": 1.50, "name": {"first": "A", "age": "7"}}', b'{"tags": ["a"], "order": {"a": 1, "A": 2}}'])
    told = 'n number, name {first text, age integer}, tags text[], "order" map of integer'
    assert describe_tables([table], 200) == f"t (2 rows): {told}"
    assert table.json().startswith(b'[{"n":1.50,')


def test_a_description_of_many_records_decodes_only_a_sample_and_says_so():
    rows = [json.dumps({"n": n, "pad": "x" * 100}).encode() for n in range(20_000)]
    rows[1] = b"not even JSON"
    assert describe_tables([Records(rows)], 200).startswith("t (20,000 rows, columns as in a sample of ")


@pytest.mark.parametrize("value", [b"9" * 5000, b"[" * 100_000 + b"]" * 100_000], ids=["long", "deep"])
def test_an_extreme_value_costs_no_other_cell(value):
    assert Records([b'{"n": 1, "odd": %b}' % value, b'{"n": 2}']).cells(0) == [1, 2]


def test_the_largest_table_is_t():
    small, large = Table(["a"], [["x"]]), Table(["my kind"], [["xy"[n % 2]] for n in range(20)], title="Big")
    assert describe_tables([small, large], 400) == 't = t2 (Big, 20 rows): "my kind" text\nt1 (1 row): a text'
    assert first_statement([small, large]) == 'select "my kind", count(*) from t group by 1 order by 2 desc'


def test_names_are_told_apart():
    assert unique_names(["a", "A", "a_2", "", " b "]) == ["a", "A_2", "a_2_2", "column_4", "b"]
