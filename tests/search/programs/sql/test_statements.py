"""SQL as models write it, and what the replies say."""

import json
import re

import duckdb
import pytest

from mcp_cache_proxy.documents.schema import first_statement, sql_name
from mcp_cache_proxy.search.programs.sql.database import Database
from mcp_cache_proxy.support.errors import UserError
from tests.support.tables import Asked, lines

LANDS = """[
{"name": {"common": "Chad"}, "landlocked": true, "area": "1284", "tags": ["a", "b"], "at": "2014-03-02T09:30:00Z",
 "price": 12.50, "day": "2026-01-31", "cities": [{"n": "X", "people": "12"}], "any": 1, "words": {"a": 1, "A": 2}},
{"name": {"common": "Peru", "old": "P"}, "landlocked": false, "area": "985", "tags": [], "at": "2015-03-02T10:00:00Z",
 "price": 0.1, "day": "2026-02-01", "cities": null, "any": {"deep": [1]}, "words": {}},
{"name": null, "area": null, "tags": ["b"], "price": 0.2, "mixed": 1.50}, {"mixed": "x"}]"""


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("select name.common from t where landlocked", "Chad"),
        ("select name['old'] from t where name.common = 'Peru'", "P"),
        ("select name->>'common' from t where area > 1000", "Chad"),
        ('select count(*) from t where year("at") = 2014', "1"),
        ('select max("at") from t where "at" >= \'2015-01-01\'', "2015-03-02T10:00:00Z"),
        ("select count(*) from t where day between '2026-01-01' and '2026-01-31'", "1"),
        ("select count(*) from t where day like '2026-02%'", "1"),
        ("select substr(day, 1, 7) from t limit 1", "2026-01"),
        ("select strftime('%Y', day) from t limit 1", "2026"),
        ("select count(*) from (select unnest(tags) tag from t) where tag = 'b'", "2"),
        ("select count(*) from t, unnest(tags) as u(tag) where 'a' in tags", "2"),
        ("select list_transform(tags, x -> upper(x))[1] from t limit 1", "A"),
        ("select cities[1].people + 1 from t limit 1", "13"),
        ("select words['A'] from t limit 1", "2"),
        ('select "any".deep[0] from t offset 1 limit 1', "1"),
        ("select sum(area) from t", "2269"),
        ("select price as p from t limit 1", "12.50"),
        ("select sum(price) from t where price < 1", "0.3"),
        ("select mixed from t where mixed like '1%'", "1.50"),
        ("select `area` from T limit 1;", "1284"),
        ("with t2 as (from t) select count(*) from t2", "4"),
        ("select count(*) from t a natural join t b", "0"),
        ("select area.abs() from t limit 1", "1284"),
        ("select #3 from t limit 1", "1284"),
        ("select c from t x(a, b, c) limit 1", "1284"),
        ("select x.area from (select t as x from t) limit 1", "1284"),
        ("select 1e20", "100000000000000000000"),
        ("select 1e-7", "0.0000001"),
        ("select interval 2 month", "2 months"),
        ("select null", "NULL"),
        ("select ''", '""'),
        ("select max(n) from lines where text like '%Peru%'", "4"),
    ],
)
def test_a_statement(statement, expected):
    assert Asked(LANDS).sql(statement).splitlines()[2] == expected


ORDERS = "id,state,zip,total,note\n" + lines(lambda n: f"{n},{('AK', 'TX')[n % 2]},0{n:04},{n}.10,{'x' * (n % 2)}", 500)


def test_rows_are_csv_under_a_header():
    assert Asked(ORDERS).sql("select zip, total, note, 'a,\"b\"' as c from t limit 2").splitlines() == [
        "2 rows.",
        "zip,total,note,c",
        '00000,0.10,,"a,""b"""',
        '00001,1.10,x,"a,""b"""',
    ]


def test_several_statements_give_several_answers_and_one_failure_costs_no_other():
    reply = Asked(ORDERS).sql("select max(id) a from t; select nope from t; select ';' b")
    assert re.fullmatch(r"(?s)1 row.\na\n499\nStatement 2 failed.*nope.*\n1 row.\nb\n;", reply)


def test_pages_show_each_group_once():
    asked, offset, shown = Asked(ORDERS), 0, []
    while offset is not None:
        reply = asked.sql("select zip, count(*) from t group by 1", limit=70, offset=offset)
        assert reply.startswith("500 rows.")
        shown += re.findall(r"(?m)^\d{5}", reply)
        offset = int(found[1]) if (found := re.search(r"offset=(\d+)", reply)) else None
    assert sorted(shown) == [f"{n:05}" for n in range(500)]


def test_a_long_cell_is_cut_with_a_mark_and_spares_its_neighbours():
    reply = Asked(ORDERS).sql("select repeat('ab', 50000) a, 'last' b")
    assert len(reply) < 7000
    assert "…,last\n… marks" in reply


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("select stat from t", '"stat" not found'),
        ("select * from t, orders", "There is no table orders"),
        ("select * from t2", "There is no table t2"),
        ("select * from controls", "There is no table controls"),
        ("select * from sqlite_master", "There is no table"),
        ('select 1 from t where state = "AK"', "'single'"),
        ("select 1 from t where zip > 5", '"00000" in $[0]'),
        ("select sum(zip) from t", "try_cast"),
    ],
)
def test_an_error_about_a_name_or_a_type_lists_the_tables(statement, cause):
    with pytest.raises(UserError) as raised:
        Asked(ORDERS).sql(statement)
    assert cause in str(raised.value)
    assert "t (500 rows): id integer, state text, zip text, total number, note text" in str(raised.value)


def test_an_error_also_names_the_columns_that_the_sample_lacks():
    asked = Asked(json.dumps([{"n": n} | ({"rare": 1} if n == 1 else {}) for n in range(30_000)]))
    with pytest.raises(UserError, match="Some rows of t also have: rare"):
        asked.sql("select rar from t")
    assert asked.value("select count(rare) from t") == 1


def test_show_tables():
    assert [(row["name"], row["rows"]) for row in Asked(ORDERS).rows("show tables")] == [("t1", 500), ("lines", 501)]


@pytest.mark.parametrize(
    ("statement", "notice"),
    [
        ("select zip from t order by 1 limit 1", "zip is text"),
        ("select zip z from t order by z limit 1", "zip is text"),
        ("select count(*) from t where zip = 7", "zip is text"),
        ("select count(*) from t where state = 'ak'", "No state is 'ak', but some are 'AK'."),
        ("select count(*) from t where note = ''", "write note is null"),
        ("select sum(try_cast(note as int)) from t", None),
        ("select zip from t where zip = '00007'", None),
        ("select max(zip::int) from t where state = 'AK'", None),
        ("select arg_max(zip, id) from t", None),
    ],
)
def test_a_notice_comes_only_where_it_applies(statement, notice):
    after_the_row = Asked(ORDERS).sql(statement).splitlines()[3:]
    assert [notice in line for line in after_the_row] == ([True] if notice else [])


def test_cells_that_a_cast_skips_are_counted():
    asked = Asked('id,size\n1,7\n2,about 9\n3,"1,200"\n4,8\n5,9\n')
    assert 'try_cast makes NULL of 2 cells of size, such as "about 9"' in asked.sql(
        "select sum(try_cast(size as int)) from t"
    )


def test_gaps_that_are_text_are_pointed_out():
    asked = Asked("| id | town |\n|---|---|\n| 1 | NULL |\n| 2 | Ashby |\n| 3 | Ashby |\n")
    assert "the text 'NULL'" in asked.sql("select count(*) from t where town is null")


def test_times_of_several_zones_are_ordered_as_moments_and_shown_as_spelled():
    asked = Asked("id,made\n1,2026-01-01T00:30:00+02:00\n2,2025-12-31T23:00:00-01:00\n3,2025-06-01T00:00:00Z\n")
    assert asked.sql("select max(made) m from t") == "1 row.\nm\n2025-12-31T23:00:00-01:00"
    assert "UTC" in asked.sql("select year(made) from t")


def test_times_of_one_zone_are_as_their_clock_shows_them():
    asked = Asked("id,made\n1,2026-01-01T00:30:00+02:00\n2,2025-12-31T23:00:00+02:00\n")
    assert asked.sql("select id from t where year(made) = 2026") == "1 row.\nid\n1"


def test_a_type_that_the_sample_got_wrong_is_corrected_aloud():
    asked = Asked("id,size\n" + lines(lambda n: f"{n},{'big' if n == 50_001 else n}", 90_000))
    reply = asked.sql("select count(size) from t")
    assert "size is text, where the sample had integer" in reply
    assert '"big" in $[50001]' in reply


def test_so_is_the_type_of_a_field():
    asked = Asked(json.dumps([{"box": {"size": "big" if n == 1 else str(n)}} for n in range(30_000)]))
    reply = asked.sql("select max(box.size) from t")
    assert "box.size is text, where the sample had integer" in reply
    assert '"big" is no plain number' in reply


def test_a_column_is_loaded_once_and_stays_in_step_with_those_loaded_later(monkeypatch):
    asked = Asked("a,b,c\n" + lines(lambda n: f"{n},x{n},{n * 2}", 150_000))
    assert asked.value("select sum(a) from t") == sum(range(150_000))
    assert asked.value("select count(*) from t where b = 'x' || a and c = 2 * a") == 150_000
    monkeypatch.setattr(asked.document.tables[0], "read", None)
    assert asked.rows("from t offset 149999") == [{"a": 149_999, "b": "x149999", "c": 299_998}]


@pytest.mark.parametrize("name", ['a"; drop table t; --', "it's", "a.b", "é ü", "$1", "?", "a\\b", "select", "c0"])
def test_any_name_in_the_data_is_only_a_name(name):
    asked = Asked(json.dumps([{name: "xy"[n % 2], "inner": {name: n}} for n in range(20)]))
    assert [[*row.values()] for row in asked.rows(first_statement(asked.document.tables))] in (
        [["x", 10], ["y", 10]],
        [["y", 10], ["x", 10]],
    )
    assert asked.value(f'select sum(t."inner".{sql_name(name)}) from t') == 190


def test_every_keyword_works_as_a_name_the_way_that_we_print_it():
    with duckdb.connect() as connection:
        words = [word for (word,) in connection.sql("select distinct keyword_name from duckdb_keywords()").fetchall()]
    asked = Asked(json.dumps([dict.fromkeys(words, 1)] * 2))
    names = ", ".join(map(sql_name, words))
    assert asked.rows(f"select {names} from t group by {names}") == [dict.fromkeys(words, 1)]


def test_duckdb_itself_is_shut_off(tmp_path):
    """The checks on a statement are not all that stands in its way."""
    (tmp_path / "a.csv").write_text("a\n1\n")
    attempts = [f"from '{tmp_path}/a.csv'", f"copy (select 1) to '{tmp_path}/b'", "set enable_external_access = true"]
    for attempt in [*attempts, f"attach '{tmp_path}/c.db'", f"load '{tmp_path}/x.duckdb_extension'"]:
        with Database().showing({}, False) as connection, pytest.raises(duckdb.Error, match=r"disabled|locked"):
            connection.execute(attempt).fetchall()
    assert [path.name for path in tmp_path.iterdir()] == ["a.csv"]
