"""What holds for each format, through the real proxy."""

import json

import pytest

from tests.support.fixtures import suggested_calls
from tests.support.payloads import ANSWER, FORMATS, QUESTION, payload
from tests.support.wire import text_of

WRAPPERS = {
    "bare": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "fenced": lambda text: f"Here it is:\n````\n{text}\n````\nThat is all.",
    "quoted": lambda text: (
        f"### Result\n{json.dumps(text)}\n### Ran Playwright code\n```js\nawait page.content();\n```"
    ),
    "field": lambda text: json.dumps({"sha": "5d1f0c9", "content": text, "more": False}),
    "notice": lambda text: f"{text}\n\n<error>Content truncated. Call fetch with a start_index of 5000.</error>",
}


@pytest.mark.parametrize("kind", FORMATS)
def test_the_first_search_answers_however_the_payload_is_wrapped(small_client, kind):
    for seed, (name, wrap) in enumerate(WRAPPERS.items()):
        text = wrap(payload(kind, 30_000, seed))
        stored, summary = small_client.store(text)
        reply = small_client.search(stored, QUESTION)
        assert ANSWER in reply, (name, reply)
        assert len(reply) < 1500, name
        assert len(summary) < 1700, name
        expected = "JSON" if name == "field" and kind in ("json-lines", "python-rows") else FORMATS[kind].name
        assert f"({expected}" in summary.partition("\n")[0], (name, summary)
        assert small_client.read_back(stored) == text


@pytest.mark.parametrize("kind", FORMATS)
def test_the_calls_in_a_summary_work_as_written(small_client, kind):
    _, summary = small_client.store(payload(kind, 30_000))
    calls = list(suggested_calls(summary))
    assert calls
    for tool, arguments in calls:
        result = small_client.call(tool, **arguments)
        assert not result["isError"], (arguments, result)
        assert not text_of(result).startswith("0 "), arguments


@pytest.mark.parametrize("kind", FORMATS)
def test_a_payload_that_is_cut_off_is_still_searched(small_client, kind):
    text = payload(kind, 40_000)
    stored, _ = small_client.store(text[: len(text) * 4 // 5 + 3])
    assert ANSWER in small_client.search(stored, QUESTION)


@pytest.mark.parametrize("kind", FORMATS)
def test_absence_is_stated(small_client, kind):
    stored, _ = small_client.store(payload(kind, 30_000))
    assert small_client.search(stored, "zq9xv4").startswith("0 matches")
