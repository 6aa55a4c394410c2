"""Random tables, written in each spelling. SQL and jq must give back what was written."""

import json
from collections import Counter
from decimal import Decimal

import pytest

from mcp_cache_proxy.documents.address import parse
from mcp_cache_proxy.documents.part import NoFocus
from tests.support.tables import Asked
from tests.support.written_tables import BARS, PLAIN, WRITERS, duckdb_box, table

WRAPPINGS = [
    lambda text: text,
    lambda text: f"Here are the orders, newest first.\n\n{text}\n\nThat is all, for now.\n",
    lambda text: f"Result:\n```\n{text}\n```\n",
    lambda text: json.dumps({"content": text}),
]
SEEDS = range(8)


def lower(rows):
    return [{name.lower(): cell for name, cell in row.items()} for row in rows]


def check(asked, rows):
    found = lower(asked.rows(parse_float=Decimal))
    assert repr(found) == repr(rows)  # A Decimal's repr shows its zeros.
    units = [row["units"] for row in rows if row["units"] is not None]
    totals = "select count(units) a, sum(units) b, sum(price) c, count(*) filter (day >= '2025-01-01') d from t"
    assert [*asked.rows(totals, parse_float=Decimal)[0].values()] == [
        len(units),
        sum(units),
        sum(row["price"] for row in rows),
        sum(row["day"] >= "2025" for row in rows),
    ]
    groups = asked.rows("select note as note, count(*) n from t group by 1")
    assert {group["note"]: group["n"] for group in groups} == Counter(row["note"] for row in rows)


@pytest.mark.parametrize("spelling", WRITERS)
def test_sql_and_jq_give_what_was_written(spelling):
    write, words = WRITERS[spelling]
    for seed in SEEDS:
        rows = table(f"{spelling} {seed}", words)
        asked = Asked(WRAPPINGS[seed % len(WRAPPINGS) if len(rows) > 30 else 0](write(rows)))
        check(asked, rows)
        if asked.document.main.name == "table" and not asked.document.main.label:  # jq starts at a wrapper.
            assert repr(lower(asked.jq(".[]", parse_float=Decimal))) == repr(rows)


def test_a_box_that_duckdb_draws():
    rows = [{name: row[name] for name in ("id", "note", "units")} for row in table(1, [*PLAIN, *BARS, "日本語"])[:15]]
    assert Asked(duckdb_box(rows)).rows() == rows


@pytest.mark.parametrize("spelling", [name for name in WRITERS if name not in ("records", "columns and rows")])
def test_several_tables_stay_apart_and_each_row_is_read_at_its_address(spelling):
    write, words = WRITERS[spelling]
    first, second = table(f"{spelling} first", words), table(f"{spelling} second", words)
    asked = Asked(f"{write(first).rstrip('\r\n')}\n\n{write(second)}")
    assert [lower(asked.rows(f"from {name}", parse_float=Decimal)) for name in ("t1", "t2")] == [first, second]
    document = asked.document
    for found, rows in zip(document.tables, (first, second), strict=True):
        for at, row in enumerate(rows):
            ((_, passage),) = document.read(parse(str(found.address_of(at)))[0])
            assert row["phone"] in passage.text
    part = document.main
    for at, passage in enumerate(part.passages):
        if second[-1]["phone"] in passage and second[-1]["zip"] in passage:
            header = part.show(at, NoFocus(), 500).header.lower()
            assert sorted(second[0], key=header.index) == list(second[0])
            break
    else:
        pytest.fail("the last row is in no passage")
