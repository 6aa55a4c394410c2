"""JSON and Python's spelling of it: values come back as they were meant, and names are read."""

import json

import pytest

from mcp_cache_proxy.formats.unwrap import document_of
from tests.formats.asking import ask, values

FILLER = json.dumps([{"crate": number} for number in range(400)])


@pytest.mark.parametrize(
    ("spelled", "as_json"),
    [
        ("Decimal('12.50')", "12.50"),
        ("Decimal('NaN')", "null"),
        ("np.float64(0.5)", "0.5"),
        ("UUID('1b9d6bcd-bbfd')", '"1b9d6bcd-bbfd"'),
        ("datetime.time(9)", '"09:00:00"'),
        ("datetime.datetime(2026, 3, 2, 9, 30, 0, 120)", '"2026-03-02T09:30:00.000120"'),
        ("datetime.datetime(2026, 3, 2, 9, 30, tzinfo=datetime.timezone.utc)", '"2026-03-02T09:30:00+00:00"'),
        (
            "datetime.datetime(2026, 7, 2, 9, 30, tzinfo=zoneinfo.ZoneInfo(key='Europe/Oslo'))",
            '"2026-07-02T09:30:00+02:00"',
        ),
        (
            "datetime.datetime(2026, 3, 2, 0, 0, tzinfo=datetime.timezone(datetime.timedelta(days=-1, seconds=68400)))",
            '"2026-03-02T00:00:00-05:00"',
        ),
        ("datetime.datetime(2026, 3, 2, 9, 30, tzinfo=<UTC>)", '"2026-03-02T09:30:00+00:00"'),
        ("datetime.timedelta(days=1, seconds=5)", "86405"),
        ("datetime.timedelta(0)", "0"),
        ("<Colour.RED: 1>", '"<Colour.RED: 1>"'),
        ("Point(x=1, name='a)')", '{"x":1,"name":"a)"}'),
        ("RealDictRow({'cost': Decimal('1.50')})", '{"cost":1.50}'),
        ("Point(1, 'a)')", "\"Point(1, 'a)')\""),
        ("b'caf\\xc3\\xa9'", '"café"'),
        ("{1: 'a', None: (2,)}", '{"1":"a","null":[2]}'),
        ("{'a', 'b'}", '["a","b"]'),
        ("set()", "[]"),
        ("-inf", "null"),
    ],
)
def test_python_values(spelled, as_json):
    text = "[" + ", ".join(f"{{'v': {spelled}, 'id': 'row{number}x'}}" for number in range(200)) + "]"
    assert ask(text, "$[7].v").hits[0].text == as_json
    assert ask(text, "/row177x/").hits[0].where == "$[177]"


def test_tuples_are_rows():
    assert values(repr([(number, f"shop {number}") for number in range(200)]), "$[7]") == [[7, "shop 7"]]


@pytest.mark.parametrize(("odd", "word"), [(float("nan"), "NaN"), (float("-inf"), "-Infinity"), (None, "None")])
def test_what_json_lacks_is_found_as_it_was_spelled(odd, word):
    rows = [{"probe": f"banana {number}", "level": odd if number == 77 else 1} for number in range(200)]
    hit = ask(repr(rows) if odd is None else json.dumps(rows), word).hits[0]
    assert hit.where == "$[77]"
    assert word in hit.text


@pytest.mark.parametrize(
    "text", ['{"mode": "quince", "mode": "plain", "rows": @}', '[{"mode": "quince", "mode": 1}, @]']
)
def test_each_of_a_repeated_key_is_found(text):
    text = text.replace("@", FILLER)
    hit = ask(text, "quince").hits[0]
    assert "quince" in hit.text
    assert "quince" in ask(text, f"read: {hit.where}").render()
    assert "more than once" in ask(text, "$..mode").advice


def test_a_regex_sees_the_characters_and_not_their_escapes():
    text = json.dumps([*json.loads(FILLER), {"log": "gate, shut\n\x1b[31malarm\x1b[0m at Cádiz"}])
    assert ask(text, r"/shut\s+alarm at Cádiz/").hits[0].where == "$[400]"


def test_keys_and_objects_are_read_by_name():
    items = [{"kind": kind, "metadata": {"name": "web"}, "spec": {"of": kind}} for kind in ("Service", "Deployment")]
    text = json.dumps({"items": items, "a,b": {"Größe": [1, 2]}, "rows": json.loads(FILLER)}, indent=1)
    assert [json.loads(hit.text) for hit in ask(text, "read: Deployment/web").hits] == [items[1]]
    assert "[1,2]" in ask(text, "read: Größe").render()
    both = ask(text, "read: web").render()
    assert "$.items[0]" in both
    assert "$.items[1]" in both


def test_arrays_of_one_length_are_the_columns_of_a_table():
    hourly = {"time": [f"2026-03-02T{hour:02}:00" for hour in range(24)], "heat": [hour / 2 for hour in range(24)]}
    (table,) = document_of([json.dumps({"place": "Oslo", "hourly": hourly})]).tables
    assert json.loads(table.json())[5] == {"time": "2026-03-02T05:00", "heat": 2.5}
    assert str(table.address_of(5)) == "$.hourly.time[5]"


def test_the_outline_names_the_keys_of_a_wrapped_record():
    record = {f"field_{number}": {"url": "https://shop.test/" + "a" * 90} for number in range(45)} | {"title": "Tea"}
    outline = document_of([json.dumps({"action": "opened", "order": record})]).main.outline(680)
    assert "Keys of $.order: field_0, field_1," in outline
