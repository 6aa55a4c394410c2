"""Whatever is done to a table's text, its rows, its passages, SQL and jq agree, and nothing fails."""

import json
import random

import pytest

from mcp_cache_proxy.documents.address import parse
from mcp_cache_proxy.documents.part import NoFocus
from mcp_cache_proxy.documents.schema import describe_tables, first_statement
from tests.support.tables import Asked
from tests.support.written_tables import WRITERS, table

PIECES = [*'",;|\t\n+-│ \0', "\n\n", '""', "  ", "Total", "NULL", "1e999", "-0", "24:00", "٣", "|---|\n", "{", "\\"]


def mutated(text, rng):
    for _ in range(rng.randint(1, 6)):
        at = rng.randrange(min(len(text), rng.choice([150, len(text)])))
        text = text[:at] + rng.choice(PIECES) + text[at + rng.choice([0, 0, 1, 5, 40]) :]
    return text


@pytest.mark.parametrize("spelling", WRITERS)
def test_a_damaged_table_is_still_one_thing(spelling):
    write, words = WRITERS[spelling]
    for seed in range(5):
        rng = random.Random(f"{spelling} {seed}")
        asked = Asked(mutated(write(table(seed, words)[:25]), rng))
        document = asked.document
        for number, found in enumerate(document.tables, 1):
            assert len(asked.rows(f"from t{number}")) == len(json.loads(found.json())) == len(found.rows)
            for row in range(len(found.rows)) if found.address_of else ():
                assert document.read(parse(str(found.address_of(row)))[0])
        if document.tables:
            assert describe_tables(document.tables, 500)
            assert "row" in asked.sql(first_statement(document.tables))
        for part in (part for part in document.parts if part.name == "table"):
            assert part.outline(500)
            assert len(part.units()) == len(part.passages)
            for at in (at for at, passage in enumerate(part.passages) if passage.strip()):
                assert part.show(at, NoFocus(), 10_000).text.split() == part.passages[at].split()
                assert document.read(parse(part.place(part.show_lines(at, NoFocus(), 1, 1000).address))[0])
