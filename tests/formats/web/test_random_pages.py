"""What is read from a generated page agrees with what was put on it, in every spelling."""

import random
import re

import pytest
from selectolax.lexbor import LexborHTMLParser

from mcp_cache_proxy.documents.part import NoFocus
from mcp_cache_proxy.search.text.keywords import Keywords
from tests.formats.web.pages import SPELLINGS, Made, page_of, read, without_marks

every_spelling = pytest.mark.parametrize("spelling", SPELLINGS)
SEEDS = range(12)


def hit_for(page, word):
    (index,) = (number for number, passage in enumerate(page.passages) if word in passage)
    return page.show(index, Keywords(word), 600)


@every_spelling
def test_sentences_are_whole_and_under_their_headings(spelling):
    for made in map(Made, SEEDS):
        page = page_of(made.spelled(spelling))
        assert [title for _, title in page.written.headings] == made.headings
        for sentence, trail in made.sentences:
            assert page.readable().count(sentence) == 1
            hit = hit_for(page, sentence.split()[5])
            assert hit.trail == trail
            (passage,) = read(page, hit.address)
            assert sentence in without_marks(passage.text)


@every_spelling
def test_tables_hold_their_cells(spelling):
    for made in map(Made, SEEDS):
        page = page_of(made.spelled(spelling))
        assert [(table.names[:3], [row[:3] for row in table.rows]) for table in page.tables] == made.tables
        for table in page.tables:
            assert ("ref" in table.names) == (spelling != "html")
            assert bool(table.caveats) == (spelling == "devtools")
            item, units, town = table.rows[3][:3]
            hit = hit_for(page, item)
            assert (hit.header, hit.text) == ("Item | Units | Town", f"{item} | {units} | {town}")
            assert [passage[1:] for passage in read(page, table.address_of(3))] == [hit[1:]]


@every_spelling
def test_a_heading_reads_its_section_with_all_under_it(spelling):
    for made in map(Made, SEEDS):
        page = page_of(made.spelled(spelling))
        for title in made.headings:
            (section,) = read(page, title)
            assert read(page, section.address) == [section]
            text = without_marks(section.text)
            assert all((sentence in text) == (title in trail) for sentence, trail in made.sentences)


@every_spelling
def test_controls_have_their_state_and_can_be_read(spelling):
    for made in map(Made, SEEDS):
        page = page_of(made.spelled(spelling))
        rows = page.controls.rows
        assert sum(row[4] == "checked" for row in rows) == len(made.ticked)
        assert [row[2] for row in rows if row[1] == "button"] == made.buttons
        assert {row[3] for row in rows if row[1] == "textbox"} <= {"a: b"}
        for ref, _, name, _, _ in rows:
            (passage,) = read(page, ref)
            assert name in passage.text
        assert re.findall(r"\] in (Task \w+)", page.outline(5000)) == made.ticked


@every_spelling
def test_reading_in_stretches_changes_nothing(spelling, in_stretches):
    pages = [(made, page_of(made.spelled(spelling))) for made in (Made(seed, sections=25) for seed in range(2))]
    in_stretches()
    for made, whole in pages:
        page = page_of(whole.text)
        assert len(page.stretches) > 10
        assert [table.rows for table in page.tables] == [table.rows for table in whole.tables]
        words = [sentence.split()[5] for sentence, _ in made.sentences[::5]] + [
            rows[-1][0][6:] for _, rows in made.tables
        ]
        narrowed = 0
        for word in words:
            page = page_of(whole.text)
            part = page.narrowed([word], str.lower)
            narrowed += part is not page
            hit, right = hit_for(part, word), hit_for(whole, word)
            assert (hit.trail, hit.header) == (right.trail, right.header)
            assert read(whole, hit.address)[0].text == read(whole, right.address)[0].text
        assert narrowed > len(words) // 2
        assert page.read_all() == whole.read_all()


TAGS = [
    "div",
    "p",
    "ul",
    "li",
    "table",
    "tr",
    "td",
    "th",
    "b",
    "a",
    "h2",
    "dl",
    "dt",
    "dd",
    "select",
    "option",
    "form",
    "button",
    "span",
    "section",
    "pre",
    "svg",
    "label",
]


MOVED_OUT = {"table", "form", "select", "option", "svg"}
"""Misplaced, these make the parser move elements far, which a page that is parsed in pieces does not follow."""


def soup(rng, tags):
    """Tags opened and closed at random, and ids that repeat."""
    for number in range(400):
        tag = rng.choice(tags)
        name = rng.choice(["", "", f" id=n{rng.randrange(60)}", " id=N1", ' id="1.5"', " role=row", " href=x"])
        yield rng.choice([f"<{tag}{name}>", f"</{tag}>", f"</{tag}>", f" w{number}w ", "<!-- <p> -->", "<input>"])


@pytest.mark.parametrize("is_large", [False, True])
def test_in_tag_soup_every_place_selects_one_element_that_holds_the_text(is_large, in_stretches):
    tags = [tag for tag in TAGS if not (is_large and tag in MOVED_OUT)]
    if is_large:
        in_stretches(100)
    for seed in range(60):
        text = "<html><body>" + "".join(soup(random.Random(seed), tags))
        page, tree = page_of(text), LexborHTMLParser(text)
        assert {*re.findall(r"w\d+w", page.readable())} == {*re.findall(r"w\d+w", tree.body.text())}, seed
        for word in re.finditer(r"w\d+w", page.readable()):
            place = str(page.address_at(word.start()))
            (element,) = tree.css(place)
            assert word[0] in element.text() or element.tag in ("input", "select", "button"), (seed, place)
        for index in range(len(page.passages)):
            assert read(page, page.show(index, NoFocus(), 300).address), seed
        assert all(len(row) == len(table.names) for table in page.tables for row in table.rows)
