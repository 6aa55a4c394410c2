"""The loop that fills a page, and the page's text."""

import itertools
import re

import pytest

from mcp_cache_proxy.search import page as pages
from mcp_cache_proxy.search.page import Hit, Measure, Page, Request, fill_page

ROWS = Measure("row", "rows", usual_hits=5, usual_chars=100, chars_each=50, least_chars=10)


def rows(items, show=lambda item, room: Hit("", str(item)), **options):
    return fill_page(Request("", **options), items, show, ROWS)


def test_a_page_counts_all_and_gives_the_next_offset():
    assert rows(iter(range(12)), offset=4, limit=3).render() == "12 rows.\n4\n5\n6\nMore: repeat with offset=7."
    assert rows(range(12), offset=10).next_offset is None


def test_endless_hits_are_counted_as_at_least(monkeypatch):
    monkeypatch.setattr(pages, "MOST_COUNTED", 100)
    assert rows(itertools.count()).headline == "At least 100 rows."


def test_an_offset_past_the_end_is_told_from_no_hit():
    assert rows(range(3), offset=3).found and "past the last" in rows(range(3), offset=3).advice
    assert not rows([]).found


def test_what_the_last_hit_has_shown_does_not_start_the_next_page():
    page = rows(range(9), lambda item, room: None if item % 3 else Hit("", str(item)), limit=2)
    assert ([hit.text for hit in page.hits], page.next_offset) == (["0", "3"], 6)


def test_a_hit_that_needs_more_than_is_left_starts_the_next_page():
    assert rows(["a" * 60, "b" * 60]).next_offset == 1


@pytest.mark.parametrize("most", [70, 100, 150])
def test_a_page_cut_to_fit_goes_on_where_it_ends(most):
    text = rows(range(1000, 1050), limit=50).render(lambda text: len(text) <= most, lambda offset: f"go to {offset}")
    shown = re.findall(r"10\d\d", text)
    assert most - 6 < len(text) <= most and text.endswith(f"go to {len(shown)}")


def test_one_hit_too_long_for_the_client_is_marked():
    text = rows(["a" * 900]).render(lambda text: len(text) <= 200)
    assert "a…" in text and "Cut to fit" in text


def test_several_answers_share_the_fit_and_the_servers_tags():
    page = Page("last", [Hit("", "z")], earlier=[rows(range(100, 150), limit=50)], mark="<u>{}</u>".format)
    text = page.render(lambda text: len(text) <= 120)
    assert page.found and text.endswith("last\n<u>z</u>") and "<u>100\n" in text and "alone, with offset=" in text
