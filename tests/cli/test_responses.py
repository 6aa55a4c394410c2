"""`list`, `show`, `query`, `clear` and `stats`, on what a real proxy stored."""

import json
import os
import re
import subprocess

import pytest

from mcp_cache_proxy.cli import SUBCOMMANDS
from tests.store.servers import RedisServer
from tests.support.fixtures import SAMPLES
from tests.support.payloads import QUESTION, payload
from tests.support.wire import MCP_CACHE, cli, proxy, text_of

TEXT = payload("csv", 80_000).replace("disputed", "disputed \x1b[31m\x07\x9b") + "\r\n"


@pytest.fixture
def client():
    with proxy() as running:
        yield running


@pytest.fixture
def stored(client):
    return client.store(TEXT)[0]


def out(*args, **options):
    done = cli(*args, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode()


def on_a_terminal(*args, env=None):
    import pty

    ours, theirs = pty.openpty()
    with subprocess.Popen([MCP_CACHE, *args], stdout=theirs, env=os.environ | (env or {})):
        os.close(theirs)
        shown = b""
        with open(ours, "rb", buffering=0) as terminal, pytest.raises(OSError):
            while True:
                shown += terminal.read(65536)
    return shown.decode()


def test_list_names_the_origin(stored):
    assert re.search(rf"{stored} +scripted +read +8\d\.\d KB", out("list"))
    assert [(entry["id"], entry["tool"]) for entry in json.loads(out("list", "--json"))] == [(stored, "read")]


def test_show_and_query_give_what_the_model_gets(client, stored):
    outline = text_of(client.call("get_response_info", response_id=stored)).split("\n", 2)[2]
    assert outline in out("show", stored)
    assert out("query", stored, "refunded", "--limit", 3) == (
        client.search(stored, "refunded", limit=3).replace("offset=", "--offset ") + "\n"
    )


def test_raw_is_exact(stored):
    assert cli("show", stored, "--raw").stdout == TEXT.encode()
    assert json.loads(out("show", stored, "--wire"))["result"]["content"][0]["text"] == TEXT


@pytest.mark.posix
@pytest.mark.parametrize("args", [("show", "--raw"), ("query", QUESTION), ("query", QUESTION, "--json")])
def test_control_characters_never_reach_a_terminal(stored, args):
    shown = on_a_terminal(args[0], stored, *args[1:])
    assert "disputed" in shown
    assert not re.search("[\x1b\x07\x9b]", shown)


@pytest.mark.posix
def test_colour_is_for_terminals_that_want_it(stored):
    assert "\x1b[" in on_a_terminal("list", env={"NO_COLOR": ""})
    assert "\x1b[" not in on_a_terminal("list", env={"NO_COLOR": "1"}) + out("list")


def test_query_as_json_prints_all_the_hits(stored):
    hits = json.loads(out("query", stored, "refunded", "--json"))
    assert len(hits) == TEXT.count("refunded")
    assert all(hit["text"] in TEXT.replace("\x1b[31m", "") for hit in hits)
    assert json.loads(out("query", stored, "$[*].status", "--json")).count("paid") == TEXT.count(",paid,")


def test_query_takes_a_file_or_standard_input():
    path = SAMPLES / "orders.json"
    assert out("query", path, "$.nextCursor", "--json") == '["c2"]\n'
    assert out("query", "-", "$.nextCursor", "--json", stdin=path.read_bytes()) == '["c2"]\n'


def test_query_takes_the_one_query_string(stored):
    assert "line 1" in out("query", stored, "read: line 1")
    assert f"{TEXT.count('refunded'):,}" in out("query", stored, "refunded | zeppelin")
    assert out("query", "-", "jq: .a", "--json", stdin=b'{"a": 12.50}') in ("[12.50]\n", "[12.5]\n")


def test_sql_as_json_prints_all_the_rows(stored):
    paid = json.loads(out("query", stored, "sql: select status from t where status = 'paid'", "--json"))
    assert paid == [{"status": "paid"}] * TEXT.count(",paid,")
    assert json.loads(out("query", stored, "sql: select 1 a; select 2 b", "--json")) == [[{"a": 1}], [{"b": 2}]]


def test_a_file_can_be_joined_with_a_stored_response(stored):
    join = f"sql: select count(*) n from t join {stored} using (status)"
    names = b"status,label,rank\npaid,Paid,1\nlost,Lost,2\nheld,Held,3\nvoid,Void,4\nlate,Late,5\n"
    assert json.loads(out("query", "-", join, "--json", stdin=names)) == [{"n": TEXT.count(",paid,")}]


@pytest.fixture
def redis_url():
    pytest.importorskip("redis", reason="needs the redis extra")
    with RedisServer() as server:
        yield server.url


@pytest.mark.posix
def test_sql_works_on_redis(redis_url):
    with proxy("--store", redis_url) as client:
        stored, _ = client.store(TEXT)
    counted = out(
        "query", stored, "sql: select count(*) n from t where status = 'paid'", "--json", "--store", redis_url
    )
    assert json.loads(counted) == [{"n": TEXT.count(",paid,")}]


@pytest.mark.posix
def test_a_closed_pipe_is_no_error_message(stored):
    done = subprocess.run(["sh", "-c", '"$0" show "$1" --raw | head -c 2', MCP_CACHE, stored], capture_output=True)
    assert (done.stdout, done.stderr) == (b"id", b"")


def test_ids_complete_in_the_shell(stored):
    words = {"_MCP_CACHE_COMPLETE": "bash_complete", "COMP_WORDS": "mcp-cache show resp_", "COMP_CWORD": "2"}
    assert out(env=words) == f"plain,{stored}\n"


def test_options_may_come_before_the_subcommand(stored, tmp_path):
    assert json.loads(out("--cache-dir", tmp_path, "list", "--json")) == []


def test_totals_are_net_and_outlive_the_entries(home):
    with proxy() as client:
        stored, _ = client.store(TEXT)
        client.search(stored, QUESTION)
        client.process.stdin.close()
        client.process.wait()
    assert json.loads(out("clear", "--json")) == {"deleted": 1}
    totals = json.loads(out("stats", "--json"))
    costs = [totals[f"{kind}_tokens"] for kind in ("summary", "reply", "definition")]
    assert all(costs)
    assert totals["saved_tokens"] == totals["result_tokens"] - sum(costs) > 20_000
    assert (totals["entries"], totals["tools"][0]["server"], totals["tools"][0]["tool"]) == (0, "scripted", "read")
    assert re.search(r"scripted +read .*█", shown := out("stats"))
    assert "estimates" in shown
    assert b"chargeback" not in (home / ".mcp-cache" / "usage.sqlite").read_bytes()


@pytest.mark.parametrize(
    ("args", "stdin", "cause"),
    [
        (("show", "resp_000000000000"), None, "no stored response"),
        (("show", "../../etc"), None, "no stored response"),
        (("clear", "resp_000000000000"), None, "no stored response"),
        (("query", "missing.csv", "x"), None, "missing.csv: No such file"),
        (("query", "-", "x"), "a\nb\né".encode("utf-16"), "not UTF-8"),
        (("query", "-", "x"), b"", "empty"),
        (("query", "-", "x", "--mode", "xpath"), b"a", "no mode"),
        (("query", "-", "$[?", "--json"), b"[1]", "Not valid JSONPath"),
        (("list", "--store", "http://me:hunter2@host"), None, "redis://"),
        (("stats", "--nope"), None, "--nope"),
    ],
)
def test_a_failure_is_one_clear_line(args, stdin, cause):
    done = cli(*args, stdin=stdin)
    assert done.returncode
    (line,) = done.stderr.decode().splitlines()
    assert cause in line
    assert "hunter2" not in line


@pytest.mark.parametrize("name", ["", *SUBCOMMANDS])
def test_help_has_an_example(name):
    assert re.search(rf"(?s)Examples?:.*mcp-cache {name}", out(*name.split(), "--help"))


def test_the_demo_finds_the_three_forms_and_keeps_nothing(home):
    shown = out("demo")
    assert "1.3 MB" in shown
    assert all(f"form#{name}>h3" in shown for name in ("card", "transfer", "voucher"))
    assert "IBAN" in shown.partition("4. ")[2]
    assert re.search(r"\d{3},\d{3} tokens saved", shown)
    assert not (home / ".mcp-cache").exists()
