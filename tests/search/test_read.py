"""Mode `read`."""

import json
import re

import pytest

from mcp_cache_proxy.search.links import Links
from tests.support.payloads import payload

ROWS = "".join(f"row {n}\n" for n in range(1, 2001))
GUIDE = (
    "# Guide\n\n## Sessions\n\n### Idle Timeout\n\nHalf an hour.\n\n### Notes\n\nOn sessions.\n\n"
    "## Mail | Post\n\n### Notes\n\nOn mail.\n\n## Changes\n\nNone yet.\n"
)


@pytest.mark.parametrize(
    "typed",
    [
        "lines 120-122",
        "L120-L122",
        "#L120-122",
        "120-122",
        "120:122",
        "120, 122",
        "Lines 120 to 122",
        "line 120–122",
        "lines 122-120",
        '"lines 120-122"',
        "`lines 120-122`",
        "▸ lines 120-122 · Guide › Sessions (near)",
        "lines 120-122: row 120",
    ],
)
def test_lines_are_numbered_however_they_are_asked_for(over, typed):
    assert over(ROWS)(f"read: {typed}").render() == "▸ lines 120-122\n120: row 120\n121: row 121\n122: row 122"


@pytest.mark.parametrize(
    ("typed", "numbers"),
    [
        ("line 7 | line 1,500", [7, 1500]),
        ("lines 1-2, 9", [1, 2, 9]),
        ("last 2 lines", [1999, 2000]),
        ("first 2", [1, 2]),
        ("lines 1999-", [1999, 2000]),
        ("lines 1999-2500", [1999, 2000]),
    ],
)
def test_several_places_and_the_ends(over, typed, numbers):
    assert re.findall(r"(?m)^(\d+): ?(.*)", over(ROWS)(f"read: {typed}").render()) == [
        (f"{n}", f"row {n}") for n in numbers
    ]


def test_lines_are_those_of_a_file_inside_a_json_string(over):
    assert over(json.dumps({"path": "a.txt", "content": ROWS}))("read: line 7").render().endswith("\n7: row 7")


def test_a_line_that_is_not_there(over):
    page = over(ROWS)("read: line 2001")
    assert (page.found, page.render()) == (False, "There is no line 2001: the last is 2000.")


@pytest.mark.parametrize(
    "typed",
    [
        "Idle Timeout",
        "idle timeout",
        '"Idle Timeout"',
        "### Idle Timeout",
        "Guide › Sessions › Idle Timeout",
        "Idle Ti…",
    ],
)
def test_a_section_by_its_name(over, typed):
    assert over(GUIDE)(f"read: {typed}").render().endswith("\n### Idle Timeout\n\nHalf an hour.")


def test_a_name_may_have_a_bar_in_it(over):
    assert "On mail." in over(GUIDE)("read: Mail | Post").render()
    assert over(GUIDE)("read: Mail | Post").notice == ""


def test_a_name_that_fits_several_short_places_shows_them(over):
    text = over(GUIDE)("read: Notes").render()
    assert "fits 2 places" in text and "On sessions." in text and "On mail." in text


def test_a_name_that_fits_several_long_places_lists_them(over):
    ask = over(GUIDE.replace("On ", "Much is said. " * 200 + "On "))
    page = ask("read: Notes")
    assert page.found and not page.hits
    assert "On mail." in ask(f"read: {page.notice.splitlines()[-1]}").render()


def test_an_unknown_name_lists_the_nearest_and_costs_no_other_place(over):
    assert over(GUIDE)("read: Idel Timout").render() == 'Nothing is called "Idel Timout". Nearest: Idle Timeout'
    assert re.search(r"(?s)Nearest: Sessions.*None yet", over(GUIDE)("read: Sesions | Changes").render())


@pytest.mark.parametrize("typed", ["ref=e4", "e4", "[ref=e4]", "ref: E4", 'button "Pay" [ref=e4]', "ref=e4 · Shop"])
def test_a_ref(over, typed):
    text = over(
        '- main [ref=e1]:\n  - heading "Shop" [level=1] [ref=e2]\n  - link "Help" [ref=e3]\n  - button "Pay" [ref=e4]'
    )
    assert "Pay" in (read := text(f"read: {typed}").render()) and "Help" not in read


@pytest.mark.parametrize(
    "typed", ['$["shop-name"][1].a', "$['shop-name'][1]['a']", "$.shop-name[1].a", ".shop-name[1].a"]
)
def test_a_json_path(over, typed):
    assert over('{"shop-name": [0, {"a": [1, "x | y"]}]}')(f"read: {typed}").hits[0].text == '[1,"x | y"]'


@pytest.mark.parametrize(("text", "most"), [(ROWS, 2000), ("x" * 9000, 700), (payload("source", 9000), 1500)])
def test_the_pages_of_a_long_place_hold_it_exactly(over, text, most):
    ask, offset, read = over(text), 0, ""
    while offset is not None:
        page = ask("read: all", offset=offset, most_chars=3000).render(lambda text: len(text) <= most, "@{}".format)
        body, _, following = page.rpartition("\n@") if "\n@" in page else (page, "", "")
        read, offset = read + body + ("\n" if "\n" in text else ""), int(following) if following else None
    assert read.rstrip("\n") == text.rstrip("\n")


def test_a_continued_section_says_at_which_line(over):
    ask = over(f"# Guide\n\n## Rows\n{payload('prose', 9000)}\n{GUIDE}")
    page = ask("read: Rows", offset=ask("read: Rows", most_chars=2000).next_offset).render()
    number, line = re.search(r"continued at line (\d+)\)\n(.*)", page).groups()
    assert ask(f"read: line {number}").hits[0].text == f"{number}: {line}"


def test_changes_come_from_the_store_and_a_section_may_be_called_so(over):
    class Changed(Links):
        def changes(self):
            return "+ row 3"

    assert over(GUIDE, links=Changed())("read: changes").render() == "+ row 3"
    assert "None yet." in over(GUIDE, links=Changed())("read: Changes").render()
    assert "no earlier result" in over(ROWS)("read: changes").render()


def test_all_has_every_part(over):
    text = over(payload("json", 3000), payload("log", 3000))("read: all").render()
    assert text.count("chargeback") == 2


def test_context_lines_widen_lines(over):
    assert over(ROWS)("read: line 7", context_lines=1).render() == "▸ lines 6-8\n6: row 6\n7: row 7\n8: row 8"
