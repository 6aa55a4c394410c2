"""The reply to a call that came with `find`."""

import base64
import json

import pytest

from tests.support.wire import response_id, text_of
from tests.tools.library import Agent, blocks, calls_in, lines
from tests.tools.measures import excess, orders, prose

ORDERS = json.dumps(orders(300))
PAGE = (
    "### Page\n- Page URL: https://shop.example/cart\n- Page Title: Your cart\n"
    "### Snapshot\n```yaml\n- main [ref=e1]:\n"
    + lines(lambda n: f'  - button "Remove item {n}" [ref=e{n + 2}]', 120)
    + "```"
)


def test_the_reply_is_a_line_on_the_result_then_its_notes_then_the_answer(agent):
    first, *notes, count = agent.read(PAGE, find="/Remove item 77./", tool="snapshot").split("\n")[:4]
    assert response_id(blocks(first))
    assert "snapshot, 4.7 KB" in first
    assert notes == ["Page URL: https://shop.example/cart", "Page Title: Your cart"]
    assert count.startswith("1 match")


def test_a_result_that_fits_is_stored_and_can_be_asked_again():
    with Agent() as agent:
        assert agent.read(ORDERS) == ORDERS
        reply = agent.give(ORDERS, find="sql: select count(*) as n from t where status = 'refunded'")
        assert text_of(reply).endswith("n\n3")
        assert "SQL table" not in text_of(reply)
        assert orders(300)[7]["sku"] in agent.ask(response_id(reply), "$[7].sku")


@pytest.mark.parametrize(
    ("query", "cause"),
    [("zeppelin", "0 matches"), ("sql: select prize from t", "prize"), ("jq: .[", "jq"), ("read: Nowhere", "Nowhere")],
)
def test_a_miss_gives_the_cause_the_outline_and_a_call_that_works(agent, query, cause):
    reply = agent.give(ORDERS, find=query)
    assert not reply.get("isError")
    assert cause in text_of(reply)
    assert "sku" in text_of(reply)
    *_, (name, arguments) = calls_in(text_of(reply))
    assert not agent.call_tool(name, arguments)["isError"]


def test_the_next_page_is_a_call_of_ours_and_not_of_the_server(agent):
    ((name, arguments),) = calls_in(agent.read(ORDERS, find="$[*].sku"))
    assert orders(300)[arguments["offset"]]["sku"] in text_of(agent.call_tool(name, arguments))


@pytest.mark.parametrize("text", ["No such file.", prose(2000)], ids=["small", "large"])
def test_a_failed_call_comes_back_as_it_would_without(agent, text):
    reply = agent.give(blocks(text, isError=True), find="harbour")
    assert reply["isError"]
    assert text_of(reply) == text or text_of(reply).startswith("This error is too large")


def test_a_short_result_comes_whole_for_keywords_but_a_program_is_run(agent):
    short = blocks('{"total": 5, "tax": 2}')
    assert agent.give(short, find="tax") is short
    assert agent.give(short, find="absent") is short
    assert agent.read(short, find="jq: .total + .tax").endswith("7")


def test_a_short_result_that_the_client_would_refuse_is_answered():
    with Agent(client="gemini") as agent:
        assert agent.read("[17, 42]", find="42").startswith("Stored as")


def test_a_file_in_a_blob_is_searched(agent):
    blob = {"uri": "file:///a.txt", "blob": base64.b64encode(b"quince 4417").decode()}
    assert "quince 4417" in agent.read(blocks({"type": "resource", "resource": blob}), find="quince")


def test_blocks_that_text_cannot_replace_stay(agent):
    link = {"type": "resource_link", "uri": "file:///ledger", "name": "ledger"}
    reply = agent.give(blocks(ORDERS, link, structuredContent=orders(300), _meta={"trace": 1}), find="refunded")
    assert reply["content"][1:] == [link]
    assert reply["_meta"]["trace"] == 1
    assert "structuredContent" not in reply


@pytest.mark.parametrize("max_tokens", [100, 300, 1000])
@pytest.mark.parametrize("query", ["paid", "read: all", "$..*", "zeppelin", "sql: select " + "𪚥" * 900])
def test_the_reply_fits_and_keeps_the_id(max_tokens, query):
    with Agent(max_tokens=max_tokens) as agent:
        reply = agent.give(ORDERS, find=query)
    assert response_id(reply)
    assert not excess(reply, "generic", max_tokens)
