"""The same records give the same answers in every spelling and wrapping, as the data itself gives them."""

import json
import random

import pytest

from mcp_cache_proxy.documents.schema import main_table
from mcp_cache_proxy.formats.unwrap import document_of
from tests.formats.asking import ask, values
from tests.formats.spellings import SPELLINGS, WRAPPINGS, records


@pytest.mark.parametrize("wrapping", WRAPPINGS)
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_records_are_counted_found_and_read(spelling, wrapping):
    rows = records(spelling + wrapping)
    document = document_of(WRAPPINGS[wrapping](SPELLINGS[spelling](rows)))
    table = main_table(document.tables)
    assert [{name: row.get(name) for name in rows[0]} for row in json.loads(table.json())] == rows

    number = random.Random(spelling + wrapping).randrange(len(rows))
    mark, own_id = rows[number]["mark"], str(rows[number]["id"])
    place = document.main.place(table.address_of(number))
    assert mark in ask(document, f"read: {place}").render()
    for page in (ask(document, mark), ask(document, f"/{mark}/")):
        assert page.total == 1
        assert mark in ask(document, f"read: {page.hits[0].where}").render()
    assert own_id in ask(document, mark).hits[0].text
    assert ask(document, "/Cádiz|東京/").total == sum(
        map(json.dumps(rows, ensure_ascii=False).count, ("Cádiz", "東京"))
    )

    if spelling not in ("columns", "schema apart", "sheet"):
        total = '[.. | objects | select(has("mark")) | .units] | add'
        assert values(document, f"jq: {total}") == [sum(row["units"] or 0 for row in rows)]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_table_too_long_for_the_summary_to_read_whole(spelling):
    rows = [row | {"id": number} for number, row in enumerate(row for seed in range(30) for row in records(seed))]
    table = main_table(document_of([SPELLINGS[spelling](rows)]).tables)
    assert set(rows[0]) <= set(table.sample.names)
    assert len(table.rows) == len(rows)
    assert [{name: row.get(name) for name in rows[0]} for row in json.loads(table.json())] == rows


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_the_owner_of_a_changed_unit_is_its_record(spelling):
    rows = [{"name": row["mark"], **row} for row in records(spelling)]
    changed = [row | {"units": 999} if row is rows[25] else row for row in rows]
    before, after = (document_of([SPELLINGS[spelling](version)]).main for version in (rows, changed))
    (unit,) = [at for at, (old, new) in enumerate(zip(before.units(), after.units(), strict=True)) if old != new]
    assert rows[25]["name"] in after.owner(unit) + after.units()[unit]
