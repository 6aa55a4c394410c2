"""Each injected tool, through a running proxy."""

import json
import re
import time

import pytest

from tests.relay.ends import LARGE, SIX
from tests.support.wire import SERVER, proxy, text_of
from tests.tools.measures import count, cut_to_tokens, orders, prose

ORDERS = orders(900)
BY_ID = [name for name in SIX if name != "list_responses"]


def ids_in(result):
    return re.findall(r"resp_[0-9a-f]{12}", text_of(result))


@pytest.mark.parametrize("size", [36_000, 154_000, 351_000])
def test_a_large_result_is_stored_searched_and_read_back(size):
    half = cut_to_tokens(prose(size // 20), size // 2)
    text = f"{half}\nThe safe opens with quince-7741.\r\n{half} 終 😀"
    assert count(text) == pytest.approx(size, abs=30)
    with proxy() as client:
        stored, _ = client.store(text)
        for query in ("safe opens", r"/quince-\d+/"):
            assert "quince-7741" in client.search(stored, query)
    with proxy() as later:
        assert later.read_back(stored) == text


def test_searches_see_the_payload_and_not_its_escapes():
    with proxy() as client:
        stored, _ = client.store(LARGE + 'She said "café\\bar"\tand left.\n')
        for query in ('"café\\bar"', r'/"café\\bar"\tand/'):
            assert 'said "café\\bar"' in client.search(stored, query)
        assert client.search(stored, r"/\\n|jsonrpc/").startswith("0")


def test_a_hit_in_a_very_long_line_is_a_short_snippet():
    filler = prose(18_000).replace("\n", " ")
    with proxy() as client:
        stored, _ = client.store(f"{filler} before quince after {filler}")
        for query in ("quince", "/quince/"):
            found = client.search(stored, query)
            assert "before quince after" in found
            assert len(found) < 1500


def test_the_mode_follows_from_the_query():
    with proxy() as client:
        stored, _ = client.store(json.dumps({"orders": ORDERS, "help": "Pay $49 from $HOME or /usr/bin/ today"}))
        for query in ("$49", "$HOME", "/usr/bin/", "/PAY .49/i", "$.help", "$['help']"):
            assert "today" in client.search(stored, query), query
        assert "900" in client.search(stored, ".orders | length", mode="jq")
        assert ORDERS[5]["sku"] in client.search(stored, "$.orders[?(@.id > 4 & @.id < 6)].sku")


def test_no_match_says_what_is_there():
    with proxy() as client:
        stored, _ = client.store(json.dumps({"orders": ORDERS}))
        assert all(key in client.search(stored, "$.orders[0].price") for key in ORDERS[0])
        assert "900" in client.search(stored, "$.orders.length")


@pytest.mark.parametrize("query", ["refunded", "/refunded/", "$[?@.status == 'refunded']"])
def test_following_the_offsets_reaches_every_hit(query):
    records = "[\n" + ",\n".join(map(json.dumps, ORDERS)) + "\n]"
    with proxy() as client:
        stored, _ = client.store(records)
        pages = [client.search(stored, query, limit=2)]
        while (more := re.search(r"offset=(\d+)", pages[-1])) and len(pages) < 20:
            pages.append(client.search(stored, query, limit=2, offset=int(more[1])))
    assert re.search(r"\b9\b", pages[0].splitlines()[0])
    assert [order["id"] for order in ORDERS[7::100] if order["sku"] not in "".join(pages)] == []


def test_case_and_context_can_be_chosen():
    with proxy() as client:
        stored, _ = client.store(LARGE)
        assert "walrus signs" in client.search(stored, "/WALRUS/", caseSensitive=False)
        assert "walrus signs" not in client.search(stored, "/WALRUS/i", caseSensitive=True)
        assert "line 2497 " in client.search(stored, "/line 2500 /", contextLines=3)
        assert "line 2499 " not in client.search(stored, "/line 2500 /", contextLines=0)


def test_chunks_come_singly_or_several_at_once():
    with proxy() as client:
        stored, _ = client.store(LARGE)
        for number, many in ((0, 1), (3, 1), (2, 2), (11, 5)):
            position, piece = client.call("get_chunk", response_id=stored, chunk_number=number, count=many)["content"]
            assert "\n" not in position["text"]
            assert piece["text"] == LARGE[number * 10_000 : (number + many) * 10_000]


def test_list_info_and_delete():
    with proxy() as client:
        assert ids_in(client.call("list_responses")) == []
        first, second = (client.store(text)[0] for text in (LARGE, json.dumps(ORDERS)))
        assert ids_in(client.call("list_responses")) == [second, first]
        info = text_of(client.call("get_response_info", response_id=second))
        assert all(fact in info for fact in (second, "scripted", "read", "KB", "expire", "sku"))
        assert not client.call("delete_response", response_id=second)["isError"]
        assert ids_in(client.call("list_responses")) == [first]
        for name in BY_ID:
            assert client.call(name, response_id=second, query="paid", chunk_number=0)["isError"], name


def test_an_id_works_in_another_servers_proxy_but_is_not_listed_there():
    with proxy() as first, proxy(server=[*SERVER, "[]"], client="Cline") as second:
        stored, _ = first.store(LARGE)
        assert "walrus signs" in second.search(stored, "walrus")
        assert second.read_back(stored) == LARGE
        assert ids_in(second.call("list_responses")) == []
        assert not second.call("delete_response", response_id=stored)["isError"]
        assert first.call("query_response", response_id=stored, query="walrus")["isError"]


def test_an_expired_id_warns_against_repeating_the_call_blindly():
    with proxy("--ttl", "1s") as client:
        stored = [client.store(LARGE)[0] for _ in BY_ID]
        time.sleep(1.1)
        for name, expired in zip(BY_ID[:-1], stored, strict=False):
            result = client.call(name, response_id=expired, query="walrus", chunk_number=0)
            assert result["isError"], name
            assert "gone" in text_of(result)
            assert "safe" in text_of(result)
        assert ids_in(client.call("list_responses")) == []


def test_refreshing_and_searching_restart_an_entrys_life():
    with proxy("--ttl", "4s") as client:
        refreshed, searched, unused = (client.store(LARGE)[0] for _ in range(3))
        deadline = time.monotonic() + 4.2
        while time.monotonic() < deadline:
            assert not client.call("refresh_response", response_id=refreshed)["isError"]
            assert "walrus signs" in client.search(searched, "walrus")
            time.sleep(0.4)
        assert set(ids_in(client.call("list_responses"))) == {refreshed, searched}
        assert client.call("refresh_response", response_id=unused)["isError"]


def test_an_unknown_argument_is_named(agent):
    stored = agent.store(LARGE)
    reply = agent.call_tool("get_chunk", {"response_id": stored, "chunk_number": 0, "start_line": 1500})
    assert text_of(reply).startswith("Ignored: start_line. get_chunk takes response_id, chunk_number")
    assert agent.ask(stored, "walrus", max_results=3).startswith("Ignored: max_results.")
    assert "Ignored" not in agent.ask(stored, "walrus", context_lines=1, wait_for_previous=False)


def test_a_search_without_a_hit_gives_the_outline_unless_that_was_given(agent):
    summarised, asked = agent.store(json.dumps(ORDERS)), agent.store(json.dumps(ORDERS), find="refunded")
    assert "sku" not in agent.ask(summarised, "zeppelin")
    assert "sku" in agent.ask(asked, "zeppelin")
    assert "sku" not in agent.ask(asked, "zeppelin")
