"""Headings are those that a reader sees, and a section is read as it was written."""

import pytest

from mcp_cache_proxy.formats.unwrap import document_of
from tests.formats.text.reading import read
from tests.support.wire import cli


@pytest.mark.parametrize(
    "between",
    [
        "````md\n```sh\n# no\n````",
        "```\n~~~\n# no\n```",
        "~~~sh\n# no\n```\n~~~",
        "```\n```sh\n# no\n```",
        "```inline``` code",
        "Some prose,\nin two lines.\n\n---",
    ],
)
def test_code_and_rules_neither_hide_nor_add_headings(between):
    text = f"---\ntitle: Guide\n---\n# Guide\n\n{'Words. ' * 30}\n\n{between}\n\n## Orchard\n\nTrees.\n"
    assert list(document_of([text]).names()) == ["Guide", "Orchard"]


def test_underlined_headings_nest():
    text = "Guide\n=====\n\nFruit\n-----\n\nQuince\n~~~~~~\n\nHard.\n\nTools\n-----\n\nSpades.\n"
    assert read(text, "Fruit") == ["Fruit\n-----\n\nQuince\n~~~~~~\n\nHard."]


def test_a_section_keeps_its_links():
    section = '## `TIMEOUT`[¶](#timeout "Link")\n\nSee [the guide](../guide.html), or `handlers[kind](event)`.'
    assert read(f"# Settings\n\n{section}\n\n## Other\n\nMore.\n", "TIMEOUT") == [section]


def test_a_table_among_prose_is_counted_and_a_hit_in_it_is_its_row(tmp_path):
    table = "| key | default |\n|---|---|\n" + "".join(f"| opt{n} | [{n}](a/b) |\n" for n in range(20))
    (file := tmp_path / "a.md").write_text(
        f"# Guide\n\n{'Some words here. ' * 200}\n\n## Options\n\n{table}\nThe end.\n"
    )
    assert cli("query", file, "sql: select count(*) as n from t").stdout.split()[-2:] == [b"n", b"20"]
    hit = cli("query", file, "opt7").stdout.decode()
    assert "| key | default |" in hit
    assert "opt7" in hit
    assert "opt8" not in hit


def test_a_regex_reads_across_a_link(tmp_path):
    (file := tmp_path / "a.md").write_text("# Guide\n\nGoods are [sent back](/returns) within 45 days.\n")
    assert b"line 3" in cli("query", file, r"/sent back within \d+/").stdout
    assert b"line 3" in cli("query", file, "/\\/returns/").stdout


def test_a_long_section_of_like_lines_is_no_log():
    rows = "\n".join(f"row {n}" for n in range(2000))
    assert read(f"# Guide\n## Rows\n{rows}\n\n## After\nThe end.\n", "Rows") == [f"## Rows\n{rows}"]


def test_a_heading_in_a_comment_is_none():
    text = "# Guide\n\n<!--\n# Hidden\n-->\n\nquince\n\n# Next\n"
    assert read(text, "Hidden") == []
    assert "quince" in read(text, "Guide")[0]
