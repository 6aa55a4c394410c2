"""The modes whose queries are programs: JSONPath, jq, CSS and regular expressions."""

import json
import re

import pytest

from mcp_cache_proxy.demo.shop import shop_page
from tests.support.wire import cli, proxy

DATA = {
    "shop-name": "Harbour",
    "big": 1234567890123456789,
    "items": [{"id": n, "name": f"item {n}", "price": n % 7, "tags": ["new"] * (n == 3)} for n in range(300)],
}


def values(query, mode):
    done = cli("query", "-", query, "--mode", mode, "--json", stdin=json.dumps(DATA).encode())
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("$.items[-1].id", [299]),
        ("$.items[5:0:-2].id", [5, 3, 1]),
        ("$.items[?@.id < 9 && @.price == 1].id", [1, 8]),
        ("$.items[?length(@.tags) > 0].id", [3]),
        ("$.items[?match(@.name, 'item 1.9')].id", list(range(109, 200, 10))),
        ("$..[?@ == 'new']", ["new"]),
        ("$.big", [DATA["big"]]),
        ("$.shop-name", ["Harbour"]),
        ("$.items.`len`", [300]),
        ("$.items[?(@.name =~ '^item 29[89]')].id", [298, 299]),
        ("$.items[?(@.id < 9 & @.price == 1)].id", [1, 8]),
    ],
)
def test_jsonpath_takes_the_standard_and_the_dialect(query, expected):
    assert values(query, "jsonpath") == expected


def test_jq_keeps_every_digit():
    assert values(".big, (.items | map(.price) | add)", "jq") == [DATA["big"], sum(n % 7 for n in range(300))]


def test_no_match_says_what_is_there(small_client):
    stored, _ = small_client.store(json.dumps(DATA))
    assert "$.items[0]: it has the keys: id, name, price, tags" in small_client.search(stored, "$.items[0].cost")
    assert "$.items has 300" in small_client.search(stored, "$.items.length")
    assert "items: [300 ×" in small_client.search(stored, ".rows", mode="jq")


def test_values_come_in_pages_and_a_large_one_says_that_it_is_cut(small_client):
    stored, _ = small_client.store(json.dumps(DATA))
    reply = small_client.search(stored, "$.items[*].id", limit=2, offset=10)
    assert reply == "300 matches.\n$.items[10].id: 10\n$.items[11].id: 11\nMore: repeat with offset=12."
    assert "left out" in small_client.search(stored, "$.items")


@pytest.mark.parametrize(
    "program",
    [
        "$ENV",
        "env",
        "$__prog_args",
        "input_filename, get_search_list",
        'import "secret" as $s {search: "@"}; $s',
        'include "secret" {search: "@"}; word',
        '"secret" | modulemeta',
        "1) | (env",
    ],
)
def test_jq_reaches_nothing_but_the_result(tmp_path, home, program):
    (tmp_path / "secret.json").write_text('"hunter2"')
    (tmp_path / "secret.jq").write_text('def word: "hunter2";')
    with proxy("--client", "cline", env={"TOKEN": "hunter2"}) as client:
        reply = client.search(client.store(json.dumps(DATA))[0], program.replace("@", str(tmp_path)), mode="jq")
    assert "hunter2" not in reply
    assert str(home) not in reply


def test_css_selects_elements_and_the_selector_of_a_hit_finds_it_again(small_client):
    stored, _ = small_client.store(shop_page(30_000))
    reply = small_client.search(stored, "form input[required]", mode="css")
    assert reply.startswith("2 elements.")
    assert re.findall(r'name="(\w+)"', reply) == ["card_number", "iban"]
    selector = re.search(r"▸ (\S+)", small_client.search(stored, "two working days"))[1]
    assert re.match(r"1 element.\n.*Orders ship once", small_client.search(stored, selector, mode="css"))


def test_a_mode_that_does_not_suit_the_format_says_so(small_client):
    stored, _ = small_client.store(shop_page(30_000))
    assert "is HTML, not JSON" in small_client.search(stored, "$.items")
    stored, _ = small_client.store(json.dumps(DATA))
    assert "is JSON, not HTML" in small_client.search(stored, "form", mode="css")
