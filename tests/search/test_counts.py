"""Our matches beside a plain scan, in every format: the counts agree, and paging shows each match."""

import json
import random
import re
from collections import Counter

import pytest

from tests.support.payloads import FORMATS, payload

CODE = r"K\d{3}K"


def planted(kind, seed):
    """A payload in which a phrase and a code of its own follow some words, here and there several at once."""
    rng, codes = random.Random(seed), iter(range(100, 1000))
    text = payload(kind, 30_000, seed)
    share = 12 / max(len(re.findall(spot := r"(?<= the )(?=[a-z]+ [a-z])|(?<= ms)$|(?<=was )", text, re.M)), 12)

    def plant(_):
        count = rng.choice([1, 1, 2, 9]) if rng.random() < share else 0
        filler = ("and so on " * rng.randrange(12) for _ in range(count))
        return "".join(f" mislaid parcel K{next(codes)}K {words}" for words in filler)

    return re.sub(spot, plant, text, flags=re.M)


def pages(ask, query, limit):
    offset = 0
    while offset is not None:
        page = ask(query, limit=limit, offset=offset)
        yield page
        offset = page.next_offset


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", FORMATS)
def test_counts_and_pages_agree_with_a_scan(over, kind, seed):
    text = planted(kind, seed)
    codes, ask = re.findall(CODE, text), over(text)
    for query in ("mislaid", "mislaid parcel", f"/mislaid parcel {CODE}/"):
        read = list(pages(ask, query, limit=3 + 4 * seed))
        assert sum(map(int, re.findall(r"(\d+) (?:exact match|match|in scripts)", read[0].headline))) == len(codes)
        assert set(re.findall(CODE, "".join(page.render() for page in read))) == set(codes), query


@pytest.mark.parametrize("notes_a_record", [1, 10, 60])
def test_many_matches_in_one_record_are_each_shown_once(over, notes_a_record):
    notes = [
        f"We mislaid K{n}K at the depot. {'The van left the yard at dawn. ' * (n % 7 + 4)}" for n in range(100, 160)
    ]
    records = [{"note": "".join(notes[at : at + notes_a_record])} for at in range(0, 60, notes_a_record)]
    shown = "".join(page.render() for page in pages(over(json.dumps(records)), "mislaid", 10))
    assert Counter(re.findall(CODE, shown)) == {f"K{n}K": 1 for n in range(100, 160)}


def test_a_page_of_the_best_hits_counts_the_matches_that_it_leaves_out(over):
    record = {f"note{n}": f"{'far away ' * 9}we mislaid K{n}K {'long ago ' * 9}" for n in range(100, 114)}
    text = over(json.dumps([record, {}]))("mislaid").render()
    assert len(re.findall("we mislaid", text)) + int(re.search(r"\+(\d+) more matches", text)[1]) == 14


@pytest.mark.parametrize("phrase", ["of the parcel", "parcel to the", "red parcel"])
def test_a_phrase_is_counted_wherever_a_passage_ends(over, phrase):
    rng = random.Random(1)
    text = "".join(f"{'x' * rng.randrange(1, 30)} {phrase} " for _ in range(2000))
    assert over(text)(phrase).headline.startswith("2,000 exact matches")


def test_words_inside_others_are_counted_as_that_however_many(over):
    text = "".join(f"{word}\n\n{'x ' * 200}\n\n" for word in ["art", "arts", *["start"] * 300])
    assert over(text)("art").headline == "1 exact match; 300 inside longer words; 1 near (all the words)."
