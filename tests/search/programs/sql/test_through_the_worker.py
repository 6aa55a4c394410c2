"""SQL through the library and the command line: other results, the sandbox and the limits."""

import json
import re
import socket
import subprocess
import sys

import pytest

from mcp_cache_proxy import ResultCache
from tests.support.tables import lines
from tests.support.wire import cli

PEOPLE = "id,town\n" + lines(lambda n: f"{n},{('Ashby', 'Elmwick')[n % 2]}", 2000)


class Stored:
    def __init__(self, cache):
        self.cache = cache
        self.people = self.store(PEOPLE)

    def store(self, text):
        summary = self.cache.shrink({"content": [{"type": "text", "text": text}]}, tool="fetch", find="zzz")
        return re.search(r"resp_\w+", summary["content"][0]["text"])[0]

    def ask(self, statement):
        reply = self.cache.call_tool("query_response", {"response_id": self.people, "query": f"sql: {statement}"})
        return ("Error: " if reply.get("isError") else "") + reply["content"][0]["text"]


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    with ResultCache(cache_dir=tmp_path_factory.mktemp("cache"), max_tokens=2000) as cache:
        yield Stored(cache)


def test_a_join_with_another_result_and_a_union_of_pages(stored):
    orders = stored.store(json.dumps([{"who": n % 10, "sum": 2} for n in range(900)]))
    joined = stored.ask(f"select town, sum(sum) s from t join {orders} o on id = o.who group by 1 order by 1")
    assert joined == "2 rows.\ntown,s\nAshby,900\nElmwick,900"
    page = stored.store(PEOPLE.replace("Ashby", "Kent"))
    union = f"select count(distinct town) from (from {stored.people} union all by name from {page}.t1)"
    assert stored.ask(union).endswith("\n3")
    assert stored.ask(f"select count(*) from {page}, {page}.lines where n = 1").endswith("\n2000")


def test_an_unknown_id_is_an_error_only_as_a_table(stored):
    assert re.match(r"(?s)Error: .*resp_000000000000.*id integer", stored.ask("from resp_000000000000"))
    assert stored.ask("select 'resp_000000000000' a").endswith("\nresp_000000000000")


def test_no_file_is_read_or_written(stored, tmp_path):
    (secret := tmp_path / "secret.csv").write_text("word\nquince\n")
    for statement in [
        f"from '{secret}'",
        f"from read_text('{secret}')",
        f"from glob('{tmp_path}/*')",
        f"from query('from ''{secret}''')",
        f"select (select word from read_csv('{secret}'))",
        f"with x as (select 1) describe from '{secret}'",
        f"copy t to '{tmp_path}/out.csv'",
        f"attach '{tmp_path}/new.db'",
        f"export database '{tmp_path}/all'",
        f"import database '{tmp_path}'",
        f"load '{secret}'",
        f"from enable_logging(storage = 'file', storage_path = '{tmp_path}')",
        "select getenv('HOME')",
    ]:
        reply = stored.ask(statement)
        assert reply.startswith("Error: "), statement
        assert "quince" not in reply
    assert list(tmp_path.iterdir()) == [secret]


def test_no_connection_is_made(stored):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        for statement in (f"from '{url}/a.csv'", f"from read_json('{url}')", f"install httpfs from '{url}'"):
            assert stored.ask(statement).startswith("Error: ")
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize(
    "statement",
    [
        "delete from t",
        "with gone as (delete from loaded_0 returning *) from gone",
        "drop view t",
        "create table x as from t",
        "create macro count_star() as 0",
        "set default_order = 'desc'",
        "pragma enable_profiling",
        "commit",
        "from loaded_0",
        "from t, relation",
    ],
)
def test_nothing_lasts_and_nothing_of_ours_shows(stored, statement):
    question = "select id, count(*) over () n from t order by id limit 1"
    assert stored.ask(question) == "1 row.\nid,n\n0,2000"
    assert stored.ask(statement).startswith("Error: ")
    assert stored.ask(question) == "1 row.\nid,n\n0,2000"


@pytest.mark.parametrize(
    "statement",
    [
        "select sum(hash(a.id + b.id + c.id + d.id)) from t a, t b, t c, t d",
        "select list(repeat('x', 1000000) || id) from t",
    ],
)
def test_a_runaway_is_stopped_and_leaves_no_files(tmp_path, monkeypatch, statement):
    (folder := tmp_path / "work").mkdir()
    monkeypatch.chdir(folder)
    with ResultCache(cache_dir=tmp_path / "cache", max_tokens=2000) as cache:
        stored = Stored(cache)
        assert re.match(r"Error: Stopped .*Filter before joining", stored.ask(statement))
        assert stored.ask("select count(*) from t").endswith("\n2000")
    assert not list(folder.iterdir())


def test_the_command_line_gives_values():
    done = cli(
        "query",
        "-",
        "sql: select town, count(*) n, [0.5] l from t group by 1 order by 1",
        "--json",
        stdin=PEOPLE.encode(),
    )
    assert json.loads(done.stdout) == [{"town": town, "n": 1000, "l": [0.5]} for town in ("Ashby", "Elmwick")]


def test_only_the_worker_imports_duckdb(tmp_path):
    program = f"""if True:
        import sys, mcp_cache_proxy
        with mcp_cache_proxy.ResultCache(cache_dir={str(tmp_path)!r}) as cache:
            result = {{"content": [{{"type": "text", "text": sys.stdin.read()}}]}}
            reply = cache.shrink(result, find="sql: select max(id) from t")
            print(reply["content"][0]["text"], "duckdb" in sys.modules)
    """
    done = subprocess.run([sys.executable, "-c", program], input=PEOPLE, capture_output=True, text=True, check=True)
    assert done.stdout.endswith("1999 False\n")
