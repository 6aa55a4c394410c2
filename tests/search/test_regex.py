"""Mode `regex`."""

import json
import re
import unicodedata

import pytest

from mcp_cache_proxy.support.errors import UserError
from tests.support.payloads import payload

FILLER = payload("prose", 3000)


def test_flags(over):
    ask = over("Item 1\nitem 2\n")
    assert [ask(query).total for query in (r"/ITEM \d/i", r"/item \d/", r"regex: ITEM \d", "/1.item/s")] == [2, 1, 2, 1]
    assert ask(r"/ITEM \d/").render() == "0 matches.\n2 if case is ignored, as in /…/i."
    assert ask("item", "regex", case_sensitive=True).total == 1


def test_a_mistake_is_named(over):
    with pytest.raises(UserError, match="Not a valid regular expression"):
        over("text")("/(a/")


@pytest.mark.parametrize("joiner", ["\n", " "], ids=["lines", "one line"])
def test_a_page_holds_all_of_33_short_matches(over, joiner):
    text = joiner.join(f"{FILLER[:400]}. It was order ORD-{n:03}.".replace("\n", " ") for n in range(33))
    page = over(text)(r"/ORD-\d+/")
    assert re.findall(r"ORD-(\d+)", page.render()) == [f"{n:03}" for n in range(33)]
    assert page.next_offset is None and len(page.render()) < 5000


def test_what_groups_captured_is_listed_for_all_matches(over):
    ask = over("\n".join(f"GET /{'ab'[n % 4 == 0]} 200" for n in range(400)) + "\nGET /c d 500")
    assert ask(r"/GET .(.+) \d/").overview == 'Captured, 3 distinct: a ×300, b ×100, "c d"'
    assert "(a, 200) ×300" in ask(r"/GET .(\w) (\d+)/").overview


def test_a_long_list_of_captures_says_how_many_it_leaves_out(over):
    assert re.search(
        r"5,000 distinct: 0, 1, .* … 4,\d{3} more$", over(" x".join(map(str, range(5000))))(r"/(\d+)/").overview
    )


@pytest.mark.parametrize(
    ("text", "query"),
    [
        (f"{FILLER}\njob 4417 finished\n{FILLER}".replace("\n", "\r\n"), "/finished$/"),
        (unicodedata.normalize("NFD", "é" * 900 + f"\n{FILLER}\ncrème brûlée 4417\n{FILLER}"), "/crème brûl.e/"),
        (unicodedata.normalize("NFD", f"{FILLER}\n한국어 4417\n"), "/한국어/"),
        (json.dumps([{"note": FILLER}, {"note": "gate shut\nalarm 4417"}, {"note": FILLER}]), r"/shut\s+alarm/"),
        (json.dumps([{"note": FILLER}, {"note": "café 4417"}, {"note": FILLER}]), "/café/"),
        (f'<html><body><p>{FILLER}</p><p data-id="4417">a</p></body></html>', r'/data-id="\d+"/'),
    ],
    ids=["CRLF", "NFD", "NFD Hangul", "line break in a string", "escape in a string", "markup"],
)
def test_no_false_no_match(over, text, query):
    ask = over(text)
    (hit,) = ask(query, context_lines=0).hits
    assert "4417" in hit.text and "4417" in ask(f"read: {hit.where}").render()


def test_a_match_too_long_to_show_is_marked(over):
    assert over("start\n" + "line\n" * 2000 + "end")("/start.*end/s").hits[0].text.endswith("…")


def test_matches_in_link_targets_are_not_missed_in_silence(over):
    links = range(30)
    markdown = "# Links\n\nSee https://a.test/bare\n\n" + "".join(f"- [Page {n}](https://a.test/{n})\n" for n in links)
    assert over(markdown)(r"/https:\S+/").total == 31
    anchors = "".join(f'<a href="https://a.test/{n}">Page {n}</a> ' for n in links)
    ask = over(f"<html><body><p>See https://a.test/bare</p><p>{anchors}</p></body></html>")
    assert re.match(r"1 match\. .* 31: .* /…/r", ask(r"/https:[^ ]+/").headline)
    assert ask(r"/https:[^ ]+/r").total == 31
    assert re.match(r"1 exact match\. .* 31: .* /regex/r", ask("a.test").headline)


@pytest.mark.parametrize("kind", ["csv", "html"])
def test_a_match_in_a_table_is_its_row_under_the_header(over, kind):
    rows = [("town", "crates", "driver"), *((f"Town {n}", n, "Ana") for n in range(50))]
    csv = "".join(f"{town},{crates},{driver}\n" for town, crates, driver in rows)
    cells = ("".join(f"<{'td' if at else 'th'}>{cell}" for cell in row) for at, row in enumerate(rows))
    html = f"<html><body><table><tr>{'<tr>'.join(cells)}</table></body></html>"
    (hit,) = over(csv if kind == "csv" else html)(r"/Town 7\b/").hits
    assert "crates" in hit.header and "Town 7" in hit.text and "Town 8" not in hit.text
