"""A mistake by the model gets an explanation. A runaway program is stopped, and holds nothing else up."""

import contextlib
import json
import select

import psutil
import pytest

from tests.relay.ends import eventually, family, strictly
from tests.support.wire import proxy, text_of
from tests.tools.measures import orders

DATA = json.dumps({"orders": orders(900), "run": "a" * 5000 + "!", "owner": "walrus"})


@pytest.fixture
def client():
    with proxy(env={"SHOP_KEY": "marzipan"}) as running:
        yield running


@pytest.fixture
def stored(client):
    return client.store(DATA)[0]


def start_query(client, stored, query, mode=None):
    arguments = {"response_id": stored, "query": query, "mode": mode}
    return client.send("tools/call", {"name": "query_response", "arguments": arguments})


def is_explained(result):
    """An error with a cause and a call that would work, and not the report of a crash."""
    text = text_of(result)
    return result["isError"] and 'response_id="resp_' in text and "Error" not in text


def test_wrong_arguments_are_explained(client, stored):
    mistakes = [
        *({"query": value} for value in (None, "", "  ", ["a"], {"a": 1}, True, "x" * 20_000)),
        *({"limit": value} for value in ("many", -1, 0, 1.5, [], True, "NaN", "inf")),
        *({"mode": value} for value in ("xpath", 7, ["text"], "__init__", "../text")),
        *({"response_id": value} for value in (None, "", 7, [stored], "resp_", stored + "0")),
        {"offset": -1},
        {"contextLines": "some"},
        {"caseSensitive": "perhaps"},
    ]
    sound = {"response_id": stored, "query": "walrus"}
    assert [wrong for wrong in mistakes if not is_explained(client.call("query_response", **sound | wrong))] == []
    for wrong in (-1, "first", 10**30, 0.5, {}):
        assert is_explained(client.call("get_chunk", response_id=stored, chunk_number=wrong)), wrong
    for arguments in ([], "walrus", 7, None):
        assert is_explained(client.request("tools/call", {"name": "get_chunk", "arguments": arguments})["result"])


def test_broken_syntax_is_explained(client, stored):
    broken = {
        "regex": ["(", "[a-", "*a", "(?P<", "a{2,1}", "\\", r"\p{Nonsense}", "(" * 3000],
        "jsonpath": ["$.orders[", "$[?(", "$.orders[?@.id ==]", "$..", "$['a", "$[?" + "(" * 3000],
        "jq": [".orders[", "nonsense(1)", ".owner | keys", "if", '"a', "[" * 9000],
        "css": ["div >"],
    }
    results = {
        f"{mode} {query:.20}": client.call("query_response", response_id=stored, query=query, mode=mode)
        for mode, queries in broken.items()
        for query in queries
    }
    assert {name: text_of(result) for name, result in results.items() if not is_explained(result)} == {}


def test_numbers_and_flags_may_come_as_strings(client, stored):
    plain = client.search(stored, "refunded", limit=2, offset=1, contextLines=0, caseSensitive=False)
    assert client.search(stored, "refunded", limit="2", offset="1", contextLines="0", caseSensitive="false") == plain
    assert client.search(stored, "refunded", limit=2.0, offset=1.0, contextLines=0.0) == plain
    chunks = [client.call("get_chunk", response_id=stored, chunk_number=number) for number in (1, "1")]
    assert chunks[0] == chunks[1]
    assert not client.call("query_response", response_id=stored, query=777)["isError"]


def test_huge_numbers_are_harmless(client, stored):
    for query in ("refunded", "/refunded/", "$.orders[*].id"):
        for name in ("limit", "offset", "contextLines"):
            result = client.call("query_response", response_id=stored, query=query, **{name: 10**30})
            assert not result["isError"], (query, name)
            assert len(text_of(result)) <= 50_000


@pytest.mark.parametrize("flaw", [rb'"query":"\ud800\u0000"', b'"query":"\xff"', b'"limit":NaN', b'"limit":1e999'])
def test_flawed_arguments_are_answered_by_us_with_a_valid_line(client, stored, flaw):
    params = b'{"name":"query_response","arguments":{"response_id":"%s",%s}}' % (stored.encode(), flaw)
    client.write(b'{"jsonrpc":"2.0","id":0,"method":"tools/call","params":%s}\n' % params)
    assert "isError" in strictly(client.read())["result"]


def test_an_id_is_never_a_path(client, stored, home):
    bystander = home / "resp_0123456789ab"
    bystander.mkdir()
    (bystander / "manifest.json").write_text("marzipan")
    paths = [str(bystander), "../../resp_0123456789ab", "..\\..\\resp_0123456789ab", f"{stored}/..", ".", "salt", "\0"]
    for path in paths:
        for name in ("get_chunk", "get_response_info", "refresh_response", "delete_response"):
            result = client.call(name, response_id=path, chunk_number=0)
            assert result["isError"], (name, path)
            assert "marzipan" not in text_of(result)
    assert (bystander / "manifest.json").exists()
    assert client.read_back(stored) == DATA


def test_a_query_reads_nothing_but_the_result(client, stored, home):
    (home / "private.json").write_text('"marzipan"')
    (home / "private.jq").write_text('def secret: "marzipan";')
    where = json.dumps({"search": str(home)})
    programs = ["env", "$ENV", ".) | (env, $ENV", "input_filename", "[inputs]", "get_search_list"]
    programs += [f'import "private" as $p {where}; $p', f'include "private" {where}; secret']
    for program in programs:
        reply = client.search(stored, program, mode="jq")
        assert "marzipan" not in reply, program
        assert str(home) not in reply, program


def test_a_program_that_halts_does_not_end_the_proxy(client, stored):
    for program in ("halt", "halt_error", '"x" | halt_error(3)', "debug | stderr | .owner"):
        assert "memory" not in client.search(stored, program, mode="jq"), program
    assert "walrus" in client.search(stored, ".owner", mode="jq")


@pytest.mark.parametrize(
    ("mode", "query"),
    [
        ("regex", r"(a|aa)+\1$"),
        ("jsonpath", "$..[?count($..[?count($..*) > 0]) > 0]"),
        ("jq", "until(false; .)"),
    ],
    ids=["regex", "jsonpath", "jq"],
)
def test_a_runaway_is_stopped_while_other_traffic_flows(client, stored, mode, query):
    runaway = start_query(client, stored, query, mode)
    others = {client.send("ping"), start_query(client, stored, "walrus")}
    assert {json.loads(client.read())["id"] for _ in others} == others
    reply = json.loads(client.read(10))
    assert reply["id"] == runaway
    assert is_explained(reply["result"])
    assert "seconds" in text_of(reply["result"])
    assert "walrus" in client.search(stored, "$.owner")


def test_several_runaways_do_not_hold_up_a_chunk(client, stored):
    for _ in range(9):
        start_query(client, stored, "[limit(1; until(false; .))]", "jq")
    eventually(lambda: len(family(client)) > 3)
    wanted = client.send("tools/call", {"name": "get_chunk", "arguments": {"response_id": stored, "chunk_number": 0}})
    first = json.loads(client.read())
    client.process.terminate()
    assert first["id"] == wanted


def test_a_program_that_eats_memory_is_stopped(client, stored):
    start_query(client, stored, "[range(1000) | tostring * 100000000] | length", "jq")
    peak = 0
    while not select.select([client.process.stdout], [], [], 0.05)[0]:
        with contextlib.suppress(psutil.NoSuchProcess):
            peak = max(peak, *(process.memory_info().rss for process in family(client)))
    assert is_explained(json.loads(client.read())["result"])
    assert peak < 2_500_000_000
    assert "walrus" in client.search(stored, ".owner", mode="jq")


def test_an_overlong_query_is_refused_before_it_is_examined(client, stored):
    start_query(client, stored, "/" + "[" * 200_000)
    try:
        assert is_explained(json.loads(client.read(10))["result"])
    finally:
        client.process.kill()


def test_a_cancelled_query_gets_no_reply(client, stored):
    cancelled = start_query(client, stored, "last(range(1000000))", "jq")
    client.notify("notifications/cancelled", {"requestId": cancelled})
    wanted = start_query(client, stored, "last(range(2000000))", "jq")
    assert json.loads(client.read())["id"] == wanted
    client.process.stdin.close()
    with pytest.raises(EOFError):
        client.read()
