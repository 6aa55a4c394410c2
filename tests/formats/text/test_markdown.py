"""Headings are those that a reader sees, and a section is read as it was written."""

import pytest

from mcp_cache_proxy.formats.unwrap import document_of
from tests.formats.text.reading import read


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
