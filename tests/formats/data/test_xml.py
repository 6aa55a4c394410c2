"""XML: its elements against a parser's, its places, comments and tables."""

import json
import random
from xml.etree import ElementTree

import pytest

from mcp_cache_proxy.formats.unwrap import document_of
from mcp_cache_proxy.formats.xml.elements import XmlSource
from tests.formats.asking import ask

TRAPS = ["<!-- <a> </ab> -->", "<![CDATA[</a><a>]]>", "<?pi </a> ?>", "x &lt; y", "é", "\n  "]
PRODUCTS = "".join(
    f'  <!-- shelf {n} -->\n  <product id="p{n}"><name>Caf&#233; &brand; {n}</name><price currency="EUR">{n}.50</price>'
    f"{'<tag>a</tag>' * (2 if n == 1100 else 1)}</product>\n"
    for n in range(1200)
)
CATALOG = f'<?xml version="1.0"?>\n<!DOCTYPE s:shop [<!ENTITY brand "Harbour">]>\n<s:shop>\n{PRODUCTS}</s:shop>\n'


def element(rng, depth):
    tag = rng.choice(["a", "ab", "b"])
    opening = f"<{tag}" + rng.choice(["", " ", ' k="/>"', "\nk='a>b'"])
    if not depth or rng.random() < 0.2:
        return opening + "/>"
    inner = "".join(rng.choice(TRAPS) + element(rng, depth - 1) for _ in range(rng.randrange(4)))
    return f"{opening}>{inner}</{tag}{rng.choice(['', ' '])}>"


@pytest.mark.parametrize("seed", range(30))
def test_elements_are_those_that_a_parser_finds(seed):
    def ours(one):
        return one.tag, [ours(child) for child in one.children]

    def theirs(one):
        return one.tag, [theirs(child) for child in one]

    text = element(random.Random(seed), 5)
    assert ours(XmlSource(text).top.children[0]) == theirs(ElementTree.fromstring(text))


def test_a_hit_is_its_record_with_its_comment_and_is_read_by_place_or_name():
    hit = ask(CATALOG, "Café Harbour 777").hits[0]
    assert hit.where == "/s:shop/product[778]"
    assert hit.text.startswith('<!-- shelf 777 --><product id="p777"><name>Café Harbour 777</name>')
    for address in (hit.where, "/shop/product[778]/price", "Café Harbour 777", "p777"):
        assert "777.50" in ask(CATALOG, f"read: {address}").render(), address
    assert ask(CATALOG, "/Café Harbour 777</").hits[0].where == "line 1559"


def test_a_field_that_is_a_list_anywhere_is_one_in_every_row():
    (table,) = document_of([CATALOG]).tables
    row = {"id": "p7", "name": "Café Harbour 7", "price": 7.5, "price_currency": "EUR", "tag": ["a"]}
    assert json.loads(table.json())[7] == row


def test_a_run_of_elements_and_groups_of_many_are_tables():
    cases = "".join(f'<case name="c{n}" time="1"/>' for n in range(30))
    tables = document_of([f'<suite name="a">{cases}</suite>\n<suite name="b">{cases}</suite>\nTwo suites.']).tables
    assert [(table.title, len(table.rows)) for table in tables] == [("/suite", 2), ("/suite/case", 60)]
