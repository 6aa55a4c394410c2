"""A statement that runs, but probably does not count what was meant, says so. Others do not."""

import json

import pytest

LOG = "2026-03-04 09:00:01 INFO paid\n2026-03-04 09:00:02 WARNING late\n" * 300
RECORDS = [{"id": number, "ID": -number} for number in range(900)]
LISTS = json.dumps({"open": RECORDS[:500], "closed": RECORDS[500:]})


@pytest.mark.parametrize(
    ("text", "statement", "last_line"),
    [
        (LOG, "count(*) from t where level in ('WARN', 'INFO')", "No level is 'WARN', but some are 'WARNING'."),
        (LOG, "count(*) from t where level = 'ERROR'", "No level is 'ERROR'. Its values: 'INFO', 'WARNING'."),
        (LOG, "count(*) from t where level in ('ERROR', 'WARNING')", "300"),
        (LISTS, "count(*) from t", "t1 ($.open, 500 rows), t2 ($.closed, 400 rows)"),
        (LISTS, "count(*) from t2", "400"),
        (LISTS, 'min("ID") from t1', "The next is ID_2."),
        (LISTS, "min(ID_2) from t1", "-499"),
    ],
    ids=lambda value: value[:40],
)
def test_notice(small_client, text, statement, last_line):
    stored, _ = small_client.store(text)
    assert small_client.search(stored, f"sql: select {statement}").endswith(last_line)
