"""A result that mostly repeats a recent one is summarised by what changed."""

import re

from tests.support.payloads import payload

PAGE = payload("playwright", 30_000)
TOAST = "  - alert [ref=e9001]: Added to your cart\n"


def test_a_repeat_says_that_nothing_changed_and_still_gives_an_outline(small_client):
    first, _ = small_client.store(PAGE)
    _, summary = small_client.store(PAGE)
    assert f"Nothing changed since {first}" in summary
    assert "headings" in summary


def test_a_click_shows_what_came_and_went(small_client):
    first, _ = small_client.store(PAGE)
    after = PAGE.replace("- main [ref=e1]:\n", "- main [ref=e1]:\n" + TOAST).replace("Add to cart", "Remove", 1)
    second, summary = small_client.store(after)
    assert "+ alert [ref=e9001]: Added to your cart" in summary
    assert '+ button "Remove" [ref=e6]' in summary
    assert '- button "Add to cart" [ref=e6]' in summary
    third, _ = small_client.store(PAGE)
    assert third in small_client.search(first, "cart")
    assert third in small_client.search(second, "cart")
    assert "newer" not in small_client.search(third, "cart")


def test_new_handles_alone_are_no_change_but_are_announced(small_client):
    page = payload("devtools", 30_000)
    small_client.store(page)
    _, summary = small_client.store(page.replace("uid=1_", "uid=2_"))
    assert "Nothing on the page changed" in summary
    assert "refs are new" in summary


def test_one_changed_record_in_a_line_of_json_is_shown(small_client):
    text = payload("json", 30_000)
    small_client.store(text)
    _, summary = small_client.store(text.replace('"7731"', '"7732"'))
    assert re.search(r'(?m)^\+ .*"case":"7732"', summary)
    assert re.search(r'(?m)^- .*"case":"7731"', summary)


def test_reordered_lines_are_not_called_unchanged(small_client):
    header, *rows = payload("csv", 30_000).split("\n")
    small_client.store("\n".join([header, *rows]))
    rows[200], rows[201] = rows[201], rows[200]
    assert "another order" in small_client.store("\n".join([header, *rows]))[1]


def test_another_page_is_not_compared(small_client):
    first, _ = small_client.store(PAGE)
    assert first not in small_client.store(payload("playwright", 30_000, seed=1))[1]
    assert "newer" not in small_client.search(first, "cart")
