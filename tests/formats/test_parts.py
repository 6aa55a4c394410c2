"""Every block, file, fence and payload is a part, and what is only on it for the trip comes off."""

import base64
import json
import random

import pytest

from mcp_cache_proxy.formats.unwrap import document_of
from tests.formats.asking import ask, values

PROSE = "The van left the yard at dawn.\n" * 100
MAIL = "Content-Type: text/plain; charset={}\nContent-Transfer-Encoding: Quoted-Printable\n\n"


def crates(count, **options):
    return json.dumps([{"crate": number, "holds": "winter pears"} for number in range(count)], **options)


@pytest.mark.parametrize(
    "texts",
    [
        [crates(400), crates(90)],
        [f"Page 1:\n{crates(400)}\nPage 2:\n{crates(90, indent=1)}\nThat is all."],
        [f"## North\n```json\n{crates(400)}\n```\n## South\n```json\n{crates(90)}\n```"],
        [f"/srv/north.json:\n{crates(400, indent=1)}\n\n---\nC:/my files/south.json:\n{crates(90, indent=1)}\n"],
        [f"==> north <==\n{crates(400)}\n\n==> south <==\n{crates(90)}\n"],
        [crates(400), "crate,holds\n" + "".join(f"{number},figs\n" for number in range(90))],
        [json.dumps({"out": f"Rows:\n{crates(400)}", "err": f"Rows:\n{crates(90)}"})],
    ],
    ids=["blocks", "prose", "fences", "files", "head", "small table", "fields"],
)
def test_a_program_runs_on_each_part_or_on_all(texts):
    document = document_of(texts)
    assert values(document, "jq: map(.crate) | length") == [400, 90]
    assert [len(table.rows) for table in document.tables] == [400, 90]
    assert values(document, "jq: $parts | map(arrays) | add | length") == [490]
    places = [hit.where for hit in ask(document, "$[?@.crate == 89]").hits]
    assert len(set(places)) == 2
    assert all("89" in ask(document, f"read: {place}").hits[0].text for place in places)


def test_a_part_that_no_program_sees_is_named():
    assert "no data: part 2" in ask(document_of([crates(400), PROSE]), "jq: length").advice


def test_a_cursor_beside_the_rows_is_no_second_answer():
    document = document_of([crates(400), '{"cursor": "c2"}'])
    assert values(document, "jq: length") == [400]
    assert values(document, "jq: .cursor") == ["c2"]


def test_a_manual_with_examples_stays_one_part():
    manual = "# Guide\n\n" + f"## Step\n\n{PROSE}\n```json\n{crates(50, indent=1)}\n```\n\n" * 3
    assert [part.name for part in document_of([manual]).parts] == ["Markdown"]


def test_lines_are_those_of_the_file_in_a_field():
    document = document_of([json.dumps({"sha": "5d1f", "content": f"{PROSE}quince tree\n{PROSE}"}, indent=1)])
    assert ask(document, "quince").hits[0].where == "line 101"
    assert "quince tree" in ask(document, "read: line 101").render()
    assert "5d1f" in ask(document, "read: part 1 line 2").render()


@pytest.mark.parametrize("wrap", [str, lambda text: json.dumps({"content": text})], ids=["bare", "in a field"])
@pytest.mark.parametrize(
    ("before", "line"),
    [
        (base64.encodebytes(random.Random(1).randbytes(6000)).decode(), "café closed"),
        ("", "\x1b[1;31mcafé\x1b[0m \x1b]8;;http://shop.test\x07closed\x1b]8;;\x07"),
        (MAIL.format("utf-8") + "so=\nft=\nly\n", "caf=C3=\n=A9 clo=\nsed"),
        (MAIL.format("iso-8859-1"), "caf=E9 closed"),
    ],
    ids=["base64", "colours", "soft breaks", "Latin-1"],
)
def test_decoding_keeps_the_numbers_of_lines(wrap, before, line):
    text = wrap(f"{before}{PROSE}{line}\n{PROSE}".replace("\n", "\r\n"))
    for query in ("café closed", "/^café closed$/"):
        assert ask(text, query, context_lines=0).hits[0].where == f"line {before.count('\n') + 101}"


def test_text_that_only_quotes_a_mail_header_is_left_alone():
    assert ask(MAIL.format("utf-8") + PROSE + "retries=10\nsize = 3\n", "/retries=10/").hits[0].where == "line 104"


def test_a_stray_line_is_found_and_named_but_not_counted():
    lines = [json.dumps({"n": number}) for number in range(300)]
    text = "\n".join([*lines[:200], "connection reset", *lines[200:], '{"n": 3'])
    assert ask(text, "connection reset").hits[0].where == "line 201"
    page = ask(text, "jq: length")
    assert page.hits[0].text == "300"
    assert 'line 201 (connection reset); line 302 ({"n": 3)' in page.advice


def test_a_mark_on_each_record_is_kept_when_a_hit_cuts_it_off():
    body = f"<untrusted_text>{PROSE}@{PROSE}</untrusted_text>"
    text = json.dumps([{"body": body.replace("@", word)} for word in ("fig ", "quince ", "pear ")])
    assert "<untrusted_text>" in ask(text, "quince").render()


@pytest.mark.parametrize("head", ['{"n": 0, "cut\n', '0, "cut": 1}\n', "[1] starting\n" * 12 + '{"n": 0,\n'])
def test_a_broken_first_record_is_named(head):
    page = ask(head + "".join(f'{{"n": {number}}}\n' for number in range(300)), "jq: length")
    assert page.hits[0].text == "300"
    assert f"Left out of the data: line {head.count('\n')} " in page.advice


def test_of_two_short_blocks_neither_is_passed_over():
    assert "gives 0" in ask(document_of(['{"n": 0}', '{"n": 1}']), "jq: .n").advice
