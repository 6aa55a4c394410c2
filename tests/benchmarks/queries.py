"""The time that each kind of query takes, by each way in. Each function gives a table, as a header and rows."""

import re

from tests.benchmarks.contenders import OURS, run, running
from tests.benchmarks.sizes import LARGE, SMALL, generated, medians, rounds
from tests.support.payloads import ANSWER, QUESTION

GROUPING = "select status, count(*), sum(total) from t group by 1"
_KEYWORDS, _READ, _SQL = "Keywords, JSON", "`read`, a record of JSON", "`sql`, grouping CSV"
QUERIES = {
    _KEYWORDS: ("json", QUESTION, ANSWER),
    "Keywords that every record has": ("json", "status", "status"),
    "`regex`, JSON": ("json", r"/charge\w+ was/", ANSWER),
    _READ: ("json", "read: $.orders[300]", "A12cz"),
    "`read`, lines of a log": ("log", "read: lines 900-940", "940:"),
    _SQL: ("csv", f"sql: {GROUPING}", "4 rows"),
    "`sql`, grouping JSON": ("json", f"sql: {GROUPING}", "4 rows"),
    "`jsonpath`": ("json", f'$.orders[?@.case=="{ANSWER}"].id', "1 match"),
    "`jq`, grouping JSON": ("json", "jq: .orders | group_by(.status) | map(length)", "1 value"),
    "`css`": ("html", "css: form input[required]", "iban"),
}
"""The format, the query, and something that the right reply holds."""

_THROUGH_THE_LIBRARY = """
import pathlib, sys, time
from mcp_cache_proxy import ResultCache

result = {"content": [{"type": "text", "text": pathlib.Path(sys.argv[1]).read_text()}]}
started = time.perf_counter()
with ResultCache() as cache:
    reply = cache.shrink(result, tool="read", find=sys.argv[2])
    print(1000 * (time.perf_counter() - started), reply["content"][0]["text"])
"""
_DUCKDB_ALONE = f"""
import duckdb, sys
t = duckdb.read_csv(sys.argv[1])
print(len(duckdb.sql({GROUPING!r}).fetchall()), "rows")
"""


def _checked(timed, expected):
    milliseconds, reply = timed
    assert expected in reply, reply
    return milliseconds


def _saved(home, text):
    (file := home / "result").write_text(text)
    return file


def _table(labels, measure):
    rows = []
    for label in labels:
        small, large = (medians(rounds(size), measure, size, *QUERIES[label]) for size in (SMALL, LARGE))
        rows.append([label, *small.values(), *large.values()])
    return ["Query", *(f"{size}: {way}" for size in (SMALL, LARGE) for way in small)], rows


def modes():
    def measure(size, kind, query, expected):
        with running(OURS) as proxy:
            _, summary = proxy.fetch(generated(kind, size))
            for turn in ("first", "again"):
                yield turn, _checked(proxy.ask(summary, query), expected)

    return _table(QUERIES, measure)


def ways_in():
    def measure(size, kind, query, expected):
        with running(OURS) as proxy:
            yield "`find`", _checked(proxy.fetch(generated(kind, size), find=query), expected)
            file = _saved(proxy.home, generated(kind, size))
            yield "command", _checked(proxy.command("query", file, query), expected)
            milliseconds, reply = run(proxy.home, "python", "-c", _THROUGH_THE_LIBRARY, file, query)[1].split(" ", 1)
            yield "library", _checked((float(milliseconds), reply), expected)

    return _table((_KEYWORDS, _READ, _SQL), measure)


def beside_duckdb():
    alone = "DuckDB alone on the file, in a fresh process"

    def measure():
        with running(OURS) as proxy:
            file = _saved(proxy.home, text := generated("csv", "50 MB"))
            yield alone, _checked(run(proxy.home, "python", "-c", _DUCKDB_ALONE, file), "4 rows")
            _, summary = proxy.fetch(text)
            yield "The first grouping, after the summary", _checked(proxy.ask(summary, f"sql: {GROUPING}"), "4 rows")
            later = "sql: select status, max(total) from t group by 1"
            yield "A later statement on the same columns", _checked(proxy.ask(summary, later), "4 rows")
            stored = re.search(r"resp_\w+", summary)[0]
            yield "`mcp-cache query ID`", _checked(proxy.command("query", stored, f"sql: {GROUPING}"), "4 rows")

    figures = medians(rounds(), measure)
    rows = [[label, milliseconds, f"{milliseconds / figures[alone]:.1f}×"] for label, milliseconds in figures.items()]
    return ["50 MB of CSV", "ms", "To DuckDB alone"], rows
