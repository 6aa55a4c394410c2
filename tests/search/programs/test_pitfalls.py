"""jq and JSONPath give the right value, or a notice on just the replies that may mislead."""

import json

import pytest

from tests.formats.asking import ask, values

BIG = 1234567890123456700
ROWS = [
    {
        "id": BIG + n,
        "speed": n if n % 4 else None,
        "price": str(n),
        "zip": f"{n:05}",
        "year": 2000 + n,
        "by": {"nick": "a"},
    }
    | ({"rank": n} if n % 2 else {})
    for n in range(200)
]
JSON = json.dumps({"rows": ROWS, "pairs": [[n, str(n)] for n in range(200)]})
CSV = "id,year,depth,open\n" + "".join(
    f"{BIG + n},{2000 + n % 4},{n or 'NA'},{str(n < 5).lower()}\n" for n in range(200)
)


@pytest.mark.parametrize(
    ("query", "notice"),
    [
        ("map(select(.speed < 100)) | length", "null or missing in 50 records"),
        ("map(select(100 > .speed)) | length", "null or missing in 50 records"),
        ("min_by(.rank).id", "null or missing in 100 records"),
        ("map(.speed) | add / length", "null or missing"),
        ("map(select(.sped > 100)) | length", 'Nearest: "speed"'),
        ('map(select(.nick == "a")) | length', "is at .rows[0].by.nick"),
        (".[0] | {nick}", "is at .rows[0].by.nick"),
        ("map(select(.price > 50)) | length", "compared as text"),
        ("map(select(.price == 50)) | length", "compared as text"),
        ("max_by(.price).price", "compared as text"),
        ('map(select(.year == "2004")) | length', "holds numbers"),
        (".[1].id * 3", "may be rounded"),
        ("map(select(.speed > 100)) | length", ""),
        ("map(select(.speed != null and .speed < 100)) | length", ""),
        ("map(select((.price | tonumber) > 50)) | length", ""),
        ("max_by(.zip).id", ""),
        ('map(select(.zip == "9.9")) | length', ""),
        ("map({total: .year}) | max_by(.total)", ""),
        (".[0].by | to_entries[] | .key", ""),
        ('map(select(.by.nick == "b")) | length', ""),
    ],
)
def test_jq_notices(query, notice):
    advice = ask(JSON, f"jq: .rows | {query}").advice
    assert notice in advice if notice else not advice


def test_strings_in_rows_without_keys():
    assert "tonumber" in ask(JSON, "jq: [.pairs[][1]] | max").advice
    assert not ask(JSON, "jq: [.pairs[][0]] | max").advice


def test_jsonpath_notices():
    assert "compared as text" in ask(JSON, "$.rows[?@.price > 50]").advice
    assert 'Nearest: "speed"' in ask(JSON, "$.rows[?@['sped'] > 50]").advice
    assert not ask(JSON, "$.rows[?@.speed < 3].id").advice


@pytest.mark.parametrize("text", [json.dumps(ROWS), CSV], ids=["JSON", "CSV"])
@pytest.mark.parametrize(
    "query", [f"$[?@.id == {BIG + 90}].id", f"$[?(@.id = {BIG + 90})].id", f"jq: .[] | select(.id == {BIG + 90}).id"]
)
def test_long_ids_are_told_apart(text, query):
    assert [int(value) for value in values(text, query)] == [BIG + 90]


@pytest.mark.parametrize(
    ("test", "count"), [('.year == "2001"', 50), (".year == 2001", 50), ('.depth == "NA"', 1), ('.open == "true"', 5)]
)
def test_a_literal_takes_the_type_of_a_table_s_column(test, count):
    assert values(CSV, f"jq: map(select({test})) | length") == [count]


@pytest.mark.parametrize("query", ["$.python", "jq: .python"])
def test_a_number_keeps_its_spelling(query):
    assert ask('{"python": 3.10}', query).hits[0].text == "3.10"
