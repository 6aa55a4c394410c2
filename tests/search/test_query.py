"""The one query string."""

import json

import pytest

from mcp_cache_proxy.search import query
from mcp_cache_proxy.support.errors import UserError

ITEMS = json.dumps({"items": [{"id": n, "name": f"item {n}", "length": n} for n in range(5)]})


@pytest.mark.parametrize(
    ("typed", "named", "mode", "text"),
    [
        ("refund window", None, "text", "refund window"),
        (r"/ORD-(\d+)/i", None, "regex", r"/ORD-(\d+)/i"),
        ("/[/]x/", None, "regex", "/[/]x/"),
        ("/usr/bin/", None, "text", "/usr/bin/"),
        ("/var/log", None, "text", "/var/log"),
        ("$.orders[0]", None, "jsonpath", "$.orders[0]"),
        ("$.99", None, "text", "$.99"),
        ("$HOME", None, "text", "$HOME"),
        ("jq: length", None, "jq", "length"),
        (" SQL:select 1", None, "sql", "select 1"),
        ("read: lines 1-2", None, "read", "lines 1-2"),
        ("text: /a/", None, "text", "/a/"),
        ("sql::Error", None, "text", "sql::Error"),
        ("note: this", None, "text", "note: this"),
        ("jq: length", "jq", "jq", "length"),
        ("jq: length", "text", "text", "jq: length"),
        ("/a/", " Text", "text", "/a/"),
    ],
)
def test_the_prefix_or_the_look_chooses_the_mode_unless_one_is_named(typed, named, mode, text):
    assert query.parse(typed, named) == (mode, text)


@pytest.mark.parametrize(
    ("typed", "named", "cause"),
    [(" ", None, "empty"), ("read: ", None, "empty"), ("a" * 10_001, None, "longer than"), ("a", "grep", "no mode")],
)
def test_a_query_that_cannot_run_is_refused_with_the_cause(typed, named, cause):
    with pytest.raises(UserError, match=cause):
        query.parse(typed, named)


@pytest.mark.parametrize(
    ("typed", "mode"),
    [
        (".items[] | .id", "jq"),
        (".items[0].id", "jq"),
        ("[.[] | select(.a)] | length", "jq"),
        (".items | length", "jq"),
        ("map(.id) | add", "jq"),
        ("to_entries | map(.key)", "jq"),
        ("{a: .b}", "jq"),
        ("SELECT state, count(*) FROM t GROUP BY 1", "sql"),
        ("with a as (select 1 from t2) select * from a", "sql"),
        ("lines 120-160", "read"),
        (r"ORD-\d+", "regex"),
        ("error.*timeout", "regex"),
        ("length", None),
        ("keys", None),
        (".gitignore", None),
        ("keys | secrets", None),
        ("select a plan from the list", None),
        ("sleep | dim", None),
    ],
)
def test_what_plainly_is_a_program(typed, mode):
    assert query.program_in(typed) == mode


@pytest.mark.parametrize(
    ("typed", "pieces"),
    [
        ("sleep | dim | wake lock", ["sleep", "dim", "wake lock"]),
        (r"a|b\|c || a", ["a", "b", "c"]),
        ('"a | b" | c', ['"a | b"', "c"]),
        ("| a |", ["a"]),
    ],
)
def test_alternatives(typed, pieces):
    assert query.alternatives(typed) == pieces


def test_a_program_without_a_prefix_is_run_and_the_reply_says_so(over):
    page = over(ITEMS)(".items[] | .id")
    assert (page.mode, [hit.text for hit in page.hits]) == ("jq", ["0", "1", "2", "3", "4"])
    assert page.render().startswith("Run as jq")


def test_a_program_that_occurs_as_text_is_text(over):
    assert over("Try jq '.items[] | .id' on it.")(".items[] | .id").mode == "text"


def test_alternatives_that_look_like_a_program_are_alternatives_if_they_occur(over):
    assert over('[".env", ".gitignore"]')(".env | .gitignore").mode == "text"
    assert over("Files: .env and more")(".env | .gitignore").headline.startswith(".env: 1 exact match")


def test_alternatives_with_a_pattern_among_them_are_a_regex(over):
    assert over("disk is full\nfatal")("disk.*full | fatal").total == 2


def test_a_lone_word_and_a_named_mode_are_never_run(over):
    assert over(ITEMS)("length").mode == over(ITEMS)(".items[] | .id", "text").mode == "text"


def test_a_mistake_in_a_program_without_a_prefix_is_named(over):
    with pytest.raises(UserError, match=r"Run as jq.*Not a valid jq"):
        over(ITEMS)(".items[] | select(.colour ==")


@pytest.mark.parametrize("typed", ["sql: no rows in result set", "read: connection reset by peer", "$.ajax"])
def test_text_that_only_looks_like_another_mode_is_found(over, typed):
    page = over(f"all is well\nfailed with {typed} on 4417\n")(typed)
    assert page.mode == "text" and "4417" in page.render() and "as text" in page.notice


def test_a_path_is_not_taken_for_a_regex_in_silence(over):
    found = over("the cabin is locked\n" + "\n" * 2000 + "ran /bin/su as 4417")("/bin/su").render()
    assert "4417" in found and "cabin" not in found and "regex: /bin/su" in found
    assert "Run as the regex bin" in over("the cabin is locked")("/bin/su").render()
    assert not over("the cabin is locked")("/bin/i").notice


def test_a_program_searched_as_text_on_request_says_so(over):
    assert over("nothing here")(".orders[] | .id", "text").advice.endswith("To run it, ask for jq.")
