"""No query stalls the process that searches: its work grows with the text, and stops when it is cancelled."""

import contextlib
import json
import random

import pytest

from mcp_cache_proxy.formats.unwrap import document_of
from mcp_cache_proxy.search import query as queries
from mcp_cache_proxy.search.modes import Searcher
from mcp_cache_proxy.search.page import Request
from mcp_cache_proxy.search.programs import css, jq, jsonpath, regex
from mcp_cache_proxy.search.semantic.fallback import is_worth_trying
from mcp_cache_proxy.search.semantic.sentences import sentences_of
from mcp_cache_proxy.support.cancellation import Cancellation, Cancelled
from mcp_cache_proxy.support.errors import UserError
from tests.support.growth import GROWTH, assert_linear
from tests.support.payloads import payload

UNITS = [
    "*",
    "* ",
    "a",
    "a ",
    "- ",
    "[",
    "[]",
    " ",
    "\n",
    "\n> ",
    "/",
    "\\",
    '"',
    ",",
    "1.",
    "|",
    "(",
    "e\u0301",
    "\u0301",
    "期",
]


def search(text, query, mode=None, **options):
    with contextlib.suppress(UserError):
        return Searcher(document_of([text], plain=True), None).search(Request(query, mode, **options)).render()


def test_asterisks_do_not_backtrack():
    assert "7731" in search("*" * 200 + " jobs of root\n\n* * * * * root /bin/rotate 7731\n", "* * * * * root")


@pytest.mark.parametrize("unit", UNITS)
def test_text_search_of_a_run_of_what_the_query_repeats(unit):
    query = " ".join([unit.strip() or "a"] * 12) + " root"
    assert_linear(lambda size: search(f"a {unit * 300} and root\n" * (size // 300) + unit * size, query, "text"), 3000)


@pytest.mark.parametrize("unit", UNITS)
@pytest.mark.parametrize("start", ["", "/", "select ", "$.", "read: ", "read: $", "read: line 1", "read: 1:00.."])
def test_a_long_query(start, unit):
    def work(size):
        typed = f"{start}{unit * (size // len(unit))}!"
        queries.program_in(typed)
        is_worth_trying(Request(typed))
        mode = queries.parse(typed).mode
        search(
            "# Title\n\nSome text.\n",
            typed if mode == "read" else typed[: size // 10],
            mode if mode == "read" else "text",
        )

    assert_linear(work, 1200)


@pytest.mark.parametrize("seed", range(8))
def test_random_queries_over_random_runs(seed):
    rng = random.Random(seed)
    units = rng.sample(UNITS, 3)
    query, line = (" ".join(rng.choices(units, k=15)) + " root"), "".join(rng.choices(units, k=200)) + " a root"
    assert_linear(lambda size: search(line * size, query, "text", limit=5), 15)


@pytest.mark.parametrize("query", ["the order", "order | item | zzz", "read: all", "read: lines 1-", "read: nothing"])
@pytest.mark.parametrize("kind", ["markdown", "log", "json"])
def test_all_hits_of_a_growing_result(kind, query):
    texts = {size: payload(kind, size) for size in (15_000, GROWTH * 15_000)}
    request = Request(query, limit=10**9, most_chars=10**9)
    assert_linear(lambda size: Searcher(document_of([texts[size]]), None).search(request).render(), 15_000)


@pytest.mark.parametrize(
    ("mode", "kind", "query"),
    [
        (regex, "log", r"/GET (\S+)/"),
        (regex, "json", "/paid/"),
        (regex, "html", "/oak/"),
        (regex, "playwright", "/case/"),
        (jq, "json", ".orders[]"),
        (jsonpath, "json", "$..id"),
        (css, "html", "h4"),
    ],
)
def test_all_hits_of_a_program(mode, kind, query):
    texts = {size: payload(kind, size) for size in (60_000, GROWTH * 60_000)}
    request = Request(query, limit=10**9, most_chars=10**9, context_lines=0)
    assert_linear(lambda size: mode.search(document_of([texts[size]]), request).render(), 60_000)


@pytest.mark.parametrize("unit", [*UNITS, "abc1", "<a ", "://"])
def test_cutting_sentences(unit):
    assert_linear(lambda size: sentences_of(document_of([json.dumps([unit * size])])), 5000)


@pytest.mark.parametrize("query", ["the order", "a | b", "read: all", "/order/", "jq: length"])
def test_a_cancelled_search_stops(over, query):
    ask, cancellation = over(payload("json", 5000)), Cancellation()
    cancellation.cancel()
    with cancellation.applied(), pytest.raises(Cancelled):
        ask(query)
