"""A statement that runs, but probably does not count what was meant, says so. Others do not."""

import json

import pytest

LOG = "2026-03-04 09:00:01 INFO paid\n2026-03-04 09:00:02 WARNING late\n" * 300
RECORDS = [{"id": number, "ID": -number} for number in range(900)]
ZONES = "at,n\n" + "2014-03-31T23:30:00-02:00,1\n" + "2014-06-10T12:00:00+01:00,2\n" * 900
MOVED = "another day: 2014-03-31T23:30:00-02:00"
LISTS = json.dumps({"open": RECORDS[:500], "closed": RECORDS[500:]})


@pytest.mark.parametrize(
    ("text", "statement", "last_line"),
    [
        (LOG, "count(*) from t where level in ('WARN', 'INFO')", "No level is 'WARN', but some are 'WARNING'."),
        (LOG, "count(*) from t where level = 'ERROR'", "No level is 'ERROR'. Its values: 'INFO', 'WARNING'."),
        (LOG, "count(*) from t where level in ('ERROR', 'WARNING')", "300"),
        (LISTS, "count(*) from t", "t1 ($.open, 500 rows), t2 ($.closed, 400 rows)"),
        (LOG, "count(*) from log", "600\nlog was taken for t."),
        (LISTS, "count(*) from closed", "400\nclosed was taken for t2."),
        (ZONES, 'count(*) from t where year("at") = 2014', "901"),
        (ZONES, """count(*) from t where "at" >= '2014-05-02'""", "900"),
        (ZONES, """count(*) from t where "at" >= '2014-04-01'""", MOVED),
        (ZONES, 'count(*) from t where extract(month from "at") = 3', MOVED),
        (ZONES, 'count(distinct "at"::date) from t', MOVED),
        (ZONES, 'max(hour("at")) from t', "taken apart in UTC."),
        (LISTS, "count(*) from t2", "400"),
        (LISTS, 'min("ID") from t1', "The next is ID_2."),
        (LISTS, "min(ID_2) from t1", "-499"),
    ],
    ids=lambda value: value[:40],
)
def test_notice(small_client, text, statement, last_line):
    stored, _ = small_client.store(text)
    assert small_client.search(stored, f"sql: select {statement}").endswith(last_line)
