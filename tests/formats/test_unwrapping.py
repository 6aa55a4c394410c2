"""Finding the data inside what servers really send."""

import base64
import json
import random

import pytest

from tests.support.fixtures import ROOT
from tests.support.payloads import payload
from tests.support.wire import response_id, text_of

ROWS = [{"id": number, "name": f"item {number}", "tags": ["a", "b"]} for number in range(300)]


def store_shape(client, name):
    summary = client.call("read", result=json.loads((ROOT / "fixtures" / "shapes" / f"{name}.json").read_text()))
    return response_id(summary), text_of(summary)


@pytest.mark.parametrize(
    ("shape", "in_summary", "question", "answers"),
    [
        ("pull-request-files", "filename", "retry upload", ["src/uploader.py", "RETRY_SECONDS * 4"]),
        ("file-as-resource", "SHA: 5d1f0c9be2a7", "rotate keys", ["after_days=90"]),
        ("file-in-base64", "5d1f0c9be2a7", "rotate keys", ["after_days=90"]),
        ("node-tree-yaml", "YAML", "checkout button", ["#0A7E4F", "cornerRadius: 22"]),
        ("node-tree-json", "Shop design", "checkout button", ["#0A7E4F", '"cornerRadius":22']),
        ("code-then-instructions", "IMPORTANT: Convert this code", "checkout button", ["rounded-[22px]"]),
    ],
)
def test_shapes_of_code_hosts_and_design_tools(small_client, shape, in_summary, question, answers):
    stored, summary = store_shape(small_client, shape)
    assert in_summary in summary
    reply = small_client.search(stored, question)
    assert all(answer in reply for answer in answers), reply


def test_yaml_is_data_and_its_ids_are_not_base_60(small_client):
    stored, _ = store_shape(small_client, "node-tree-yaml")
    assert small_client.search(stored, '$..[?@.name=="Checkout button"].id').endswith('"12:45"')


@pytest.mark.parametrize(
    "text",
    [
        f"Found 300 items:\n{json.dumps(ROWS, indent=2)}\nUse the [next] page.",
        f"Results: {json.dumps(ROWS)}",
        f"# Items\n\n```json\n{json.dumps(ROWS)}\n```\n",
        json.dumps(json.dumps(ROWS)),
        "\n".join(map(json.dumps, ROWS)) + "\n",
        "\n".join(json.dumps(row, indent=2) for row in ROWS),
        repr(ROWS),
        json.dumps([*ROWS[:-1], {"id": float("nan"), "name": "\ud800"}]),
    ],
    ids=["prose", "same line", "fence", "string", "lines", "indented stream", "repr", "flawed"],
)
def test_queries_see_the_data_not_its_wrapper(small_client, text):
    stored, _ = small_client.store(text)
    assert small_client.search(stored, "length", mode="jq") == "1 value:\n300"
    assert small_client.search(stored, "$[7].name") == '1 match.\n$[7].name: "item 7"'


def test_a_list_sent_as_one_block_an_item_is_one_array(small_client):
    blocks = [{"type": "text", "text": json.dumps(row, indent=2)} for row in ROWS]
    stored = response_id(small_client.call("read", result={"content": blocks, "structuredContent": {"result": ROWS}}))
    assert small_client.search(stored, "length", mode="jq") == "1 value:\n300"
    assert small_client.read_back(stored) == "\n".join(block["text"] for block in blocks)


def test_the_siblings_of_a_large_field_can_be_asked_for(small_client):
    stored, summary = small_client.store(json.dumps({"content": payload("csv", 20_000), "nextCursor": "abc123"}))
    assert "abc123" in summary
    assert small_client.search(stored, "$.nextCursor") == '1 match.\n$.nextCursor: "abc123"'
    assert small_client.search(stored, "/chargeback/").startswith("1 match.")


@pytest.mark.parametrize("query", [".body | length", ".body | fromjson | length"])
def test_json_in_a_field_is_parsed_in_place(small_client, query):
    stored, _ = small_client.store(json.dumps({"status": 200, "body": json.dumps(ROWS)}))
    assert small_client.search(stored, query, mode="jq") == "1 value:\n300"


def test_structured_content_that_says_something_else_is_kept(small_client):
    result = {"content": [{"type": "text", "text": "Fetched 300 items."}], "structuredContent": {"items": ROWS}}
    summary = small_client.call("read", result=result)
    assert "Fetched 300 items." in text_of(summary)
    assert small_client.search(response_id(summary), ".items | length", mode="jq") == "1 value:\n300"


def test_python_values_become_json(small_client):
    row = (
        "{'a': None, 'b': \"it's None\", 'c': 'say \"x\"\\n', 'd': Decimal('1.50'), 'e': (1, True), "
        "'f': datetime.datetime(2026, 3, 4, 9, 5), 'g': datetime.date(2026, 3, 4)}"
    )
    stored, _ = small_client.store(f"[{', '.join([row] * 100)}]")
    assert json.loads(small_client.search(stored, ".[0]", mode="jq").partition("\n")[2]) == {
        "a": None,
        "b": "it's None",
        "c": 'say "x"\n',
        "d": 1.5,
        "e": [1, True],
        "f": "2026-03-04T09:05:00",
        "g": "2026-03-04",
    }


def test_python_rows_may_hold_what_looks_like_the_end_of_a_row(small_client):
    rows = [{"id": number, "note": "x" * 60 + "}, {'a': None"} for number in range(4000)]
    stored, _ = small_client.store(repr(rows))
    assert small_client.search(stored, "length, (map(.note) | unique)", mode="jq").splitlines()[1:] == [
        "4000",
        json.dumps([rows[0]["note"]]),
    ]


def test_broken_json_is_never_taken_for_a_part_of_itself(small_client):
    stored, _ = small_client.store(json.dumps({"rows": ROWS, "total": 300}, indent=1).replace("[", "[,", 1))
    assert "does not parse" in small_client.search(stored, "length", mode="jq")


@pytest.mark.parametrize("indent", [None, 1])
def test_json_that_is_cut_off_gives_its_whole_records_and_says_so(small_client, indent):
    rows = [{"id": number, "tags": [{"name": f"tag{number}x"}]} for number in range(900)]
    text = json.dumps({"rows": rows}, indent=indent)
    stored, _ = small_client.store(text[: text.index("tag800x")] + "quince\n[truncated]")
    for query in ("jq: .rows | length", "sql: select count(*) from t"):
        reply = small_client.search(stored, query)
        assert "800" in reply.splitlines()
        assert "cut off" in reply
    assert "1 exact match" in small_client.search(stored, "quince")


def test_binary_data_is_named_and_never_previewed(small_client):
    encoded = base64.b64encode(b"%PDF-1.7" + random.Random(1).randbytes(30_000)).decode()
    stored, summary = small_client.store(json.dumps({"name": "report.pdf", "data": encoded}))
    assert "application/pdf, 30.0 KB" in summary
    assert encoded[:20] not in summary
    assert encoded[9000:9020] in small_client.search(stored, encoded[9000:9020])


@pytest.mark.parametrize(
    "bomb",
    [
        '<?xml version="1.0"?><!DOCTYPE a [<!ENTITY e0 "lol">'
        + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
        + f"]><a>&e12; needle{' <b/>' * 3000}</a>",
        "<html><body>" + "<div>" * 100_000 + "needle" + "</div>" * 100_000,
        "\n" * 5_000_000 + "needle",
        "f(\n" * 300_000 + "needle",
        "<a>" * 100_000 + "needle" + "</a>" * 100_000,
        "[" * 100_000 + '"needle"' + "]" * 100_000,
        "".join(f"{' ' * depth}key{depth}:\n" for depth in range(900)) + " " * 900 + "name: needle\n",
    ],
    ids=["entities", "html", "blank lines", "open calls", "xml", "json", "yaml"],
)
def test_bombs_are_searched_as_they_stand(small_client, bomb):
    stored, _ = small_client.store(bomb)
    assert "needle" in small_client.search(stored, "needle")
