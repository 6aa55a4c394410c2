"""Which lines are rows, and which texts are tables at all."""

import pytest

from mcp_cache_proxy.documents.address import JsonPath, Name
from mcp_cache_proxy.documents.part import NoFocus
from mcp_cache_proxy.formats.tables.finding import tables_in
from tests.support.tables import Asked, lines
from tests.support.wire import cli

SHOPS = "name,region,units\n" + lines(lambda n: f"shop {n},north,3", 40)
COUNT = "select count(*) from t"

LEFT_OUT = {
    "totals": (SHOPS + "Total,,120\n", "line 42 (totals: Total,,120)"),
    "totals with every cell": (SHOPS + "Total,all,120\n", "line 42 (totals"),
    "totals without a label": (SHOPS + ",,120\n", "line 42 (totals"),
    "totals and a mean": (SHOPS + "\nGrand total,,120\nAverage,,3\n", "line 44 (totals"),
    "a subtotal": (SHOPS.replace("shop 9,", "North total,,27\nshop 9,"), "line 11 (totals"),
    "units": (SHOPS.replace("\n", "\n,,pcs\n", 1), "line 2 (units: ,,pcs)"),
    "units in brackets": (SHOPS.replace("\n", "\n(name),(area),(kg)\n", 1), "line 2 (units"),
    "a cursor": ("ts,text,cursor\n" + lines(lambda n: f"{n},note,", 40) + ",,bmV4dA\n", "line 42 (a cursor"),
    "a stray line": (SHOPS.replace("shop 9,", "connection reset\nshop 9,"), "line 11 (no cells: connection reset)"),
    "the header again": (SHOPS.replace("shop 9,", "name,region,units\nshop 9,"), "line 11 (the header again"),
    "markdown totals": (
        "| a | b |\n|--|--|\n" + lines(lambda n: f"| x{n} | 1 |", 40) + "| **Total** | 40 |",
        "line 43",
    ),
    "elided rows": ("NAME    AGE\n" + lines(lambda n: f"{n:<8}{n}" + "\n..      ..." * (n == 5), 40), "not sent"),
}


@pytest.mark.parametrize("case", LEFT_OUT)
def test_a_line_that_is_no_row_is_left_out_and_named(case):
    text, notice = LEFT_OUT[case]
    asked = Asked(text)
    assert asked.value(COUNT) == asked.jq("length")[0] == 40
    assert notice in asked.sql(COUNT)
    assert notice in asked.jq_reply("length")
    assert notice in asked.document.main.outline(1000)
    assert notice not in asked.sql("select count(*) from lines")


@pytest.mark.parametrize("last", ["Total,Paris,7", "Total Recall,south,7", "shop 40,,", "shop 40,north,unknown"])
def test_a_last_row_that_only_resembles_totals_counts(last):
    assert Asked(f"{SHOPS}{last}\n").value(COUNT) == 41


def test_totals_as_a_category_count_and_are_pointed_out():
    asked = Asked("year,sex,people\n" + lines(lambda n: f"{2000 + n // 3},{('F', 'M', 'Total')[n % 3]},{n}", 42))
    assert asked.value(COUNT) == 42
    assert "line 4 may hold totals, but counts as a row, and so do 13 more" in asked.sql(COUNT)


@pytest.mark.parametrize(
    ("header", "row", "names"),
    [
        ("name,region,2024", "shop {0},north,{0}", ["name", "region", "2024"]),
        ("name,1,2,3", "shop {0},{0},7,9", ["name", "1", "2", "3"]),
        ("name,2024-01-01,2024-02-01", "shop {0},{0},7", ["name", "2024-01-01", "2024-02-01"]),
        (",size,Size", "{0},7,8", ["column_1", "size", "Size_2"]),
        ("id,share {%},rest", "{0},7,8", ["id", "share {%}", "rest"]),
        ("town,land", "Ashby,Kent", ["town", "land"]),
        ('id,"two\nlines",c', "{0},7,8", ["id", "two\nlines", "c"]),
    ],
)
def test_a_header(header, row, names):
    (table,) = Asked(f"{header}\n{lines(row.format, 40)}").document.tables
    assert (table.names, len(table.rows)) == (names, 40)


@pytest.mark.parametrize(
    "row", ["Apple {0},fruit,Ashby", "{0},7.5,9", "Ann,Oslo,20{0:02}", "2026-03-02 10:00:{0:02},{0}"]
)
def test_without_a_header_the_first_line_is_a_row(row):
    asked = Asked(lines(row.format, 40))
    assert asked.value("select count(column_1) from t") == 40
    assert "no header" in asked.document.main.outline(1000)


def test_many_short_rows_are_one_caveat():
    asked = Asked("name,town,units\n" + lines(lambda n: f"shop {n},Ashby" + (f",{n}" if n % 3 else ""), 3000))
    assert asked.sql("select count(units) n from t").splitlines()[2:] == [
        "2000",
        "In t: line 2 has 2 cells for 3 columns, and so do 999 more.",
    ]


def test_stray_quotes_swallow_no_rows():
    cells = {5: '"wide', 20: '12"', 30: '"open'}
    asked = Asked("id\tname\tunits\n" + lines(lambda n: f"{n}\t{cells.get(n, 'pipe')}\t{n}", 40))
    assert [row["name"] for row in asked.rows()] == [cells.get(n, "pipe") for n in range(40)]
    assert "line 7 has a quote that is never closed" in asked.sql(COUNT)


@pytest.mark.parametrize("between", ["", "\n", "\nRota\n", "Rota,,\n"])
def test_two_tables_of_one_width_are_two(between):
    rota = "staff,desk,hours\n" + lines(lambda n: f"S{n},east wing,{n % 7}", 21)
    tables = Asked(SHOPS + between + rota).document.tables
    assert [(table.names[0], len(table.rows)) for table in tables] == [("name", 40), ("staff", 21)]


def test_tables_are_found_after_long_prose():
    prose = "The van left the yard.\n" * 40
    shops = SHOPS + lines("shop {0},south,4".format, 400)
    assert [len(table.rows) for table in Asked(f"{prose}\n{shops}\n{prose}\n{shops}").document.tables] == [440, 440]


NO_TABLES = {
    "one comma a paragraph": lines(lambda n: f"The van left the yard, with crate {n}.\n", 60),
    "short sentences": lines(lambda n: "Yes, sir.", 60),
    "a log with milliseconds": lines(lambda n: f"2026-03-02 10:00:{n:02},123 INFO a,b,c", 60),
    "a log with bars": lines(lambda n: f"2026-03-02 10:00:{n:02}.123 | INFO | app:run:7 - step {n}", 60),
    "a log with tabs": lines(lambda n: f"build\tRun tests\t2026-03-02T10:00:{n:02}.1234567Z ok {n}", 60),
    "a list in source": "WORDS = [\n" + lines(lambda n: f"    'a{n}', 'b{n}', 'c{n}',", 60) + "]\n",
    "calls": lines(lambda n: f"draw({n},{n},{n});", 60),
    "yaml": lines(lambda n: f"key{n}: a,b,{n}", 60),
    "a yaml list": lines(lambda n: f"- n: {n}\n  w: pear", 60),
    "aligned assignments": lines(lambda n: f"name{n:<4}  = {n}", 60),
}


@pytest.mark.parametrize("case", NO_TABLES)
def test_other_regular_text_is_no_table(case):
    assert "table" not in [part.name for part in Asked(NO_TABLES[case]).document.parts]


def test_kubectl_with_spaces_in_names_and_cells():
    row = "{:12}{:19}{:14}{:17}{}".format
    pods = lines(lambda n: row(f"web-{n}", "Running", "2 (5m ago)" if n == 7 else "0", "<none>", "" if n else "x"), 60)
    rows = Asked(row("NAME", "STATUS", "RESTARTS", "NOMINATED NODE", "PORTS") + "\n" + pods).rows()
    assert len(rows) == 60
    assert rows[7] == {
        "NAME": "web-7",
        "STATUS": "Running",
        "RESTARTS": "2 (5m ago)",
        "NOMINATED NODE": "<none>",
        "PORTS": None,
    }


def test_ps_whose_values_push_their_neighbours():
    processes = lines(lambda n: f"root {n:>9} {n / 10:4} {0.1:4} {9 ** (n % 9):>6} sh -c  sleep {n}", 60)
    rows = Asked(f"USER       PID %CPU %MEM    VSZ COMMAND\n{processes}").rows()
    assert rows[8] == {"USER": "root", "PID": 8, "%CPU": 0.8, "%MEM": 0.1, "VSZ": 9**8, "COMMAND": "sh -c  sleep 8"}


def test_a_pandas_frame():
    frame = "       name  qty\n" + lines(lambda n: f"{n:<3}{f'it {n}':>8}{n * 7:>5}", 50) + "\n[50 rows x 2 columns]"
    assert Asked(frame).rows()[20] == {"column_1": 20, "name": "it 20", "qty": 140}


def test_psql_cells_of_several_lines():
    text = (
        " id | name  | note \n----+-------+------\n  1 | a|b   | x   +\n    |       | y\n  2 | C++   | C++\n(2 rows)\n"
    )
    assert Asked(text).rows() == [{"id": 1, "name": "a|b", "note": "x\ny"}, {"id": 2, "name": "C++", "note": "C++"}]


def test_toon_that_was_cut_short_says_so():
    assert "announces 90 rows, but 40 follow" in Asked("rows[90|]{a|b}:\n" + lines("  {0}|x,y".format, 40)).sql(COUNT)


STOCK = "| sku | shelf |\n|---|---|\n" + lines("| K{0} | top |".format, 60)
ROTA = "| staff | desk |\n|---|---|\n" + lines("| S{0}    | east |".format, 50)


def test_a_hit_is_under_the_header_of_its_own_table():
    reply = cli("query", "-", "S47", stdin=f"## Stock\n\n{STOCK}\n## Rota\n\n{ROTA}".encode()).stdout.decode()
    assert reply.splitlines()[1:3] == ["| staff | desk |", "line 117 · Rota: | S47 | east |"]


def test_a_match_of_a_regex_is_under_its_header_too():
    part = Asked(f"{STOCK}\n{ROTA}").document.main
    assert [part.header_at(part.text.index(word)) for word in ("K7", "staff", "S7")] == [
        "| sku | shelf |",
        "",
        "| staff | desk |",
    ]


def test_tables_among_prose_have_titles_and_lines():
    tables = tables_in(f"# Guide\n\nText | with a bar.\n\n## Stock\n\nSee:\n\n{STOCK}\nMore.\n\n---\n\n{ROTA}", 10)
    assert [(table.title, len(table.rows), str(table.address_of(0))) for table in tables] == [
        ("Stock", 60, "line 20"),
        ("", 50, "line 87"),
    ]


def test_a_row_a_cell_and_a_named_row_are_read():
    part = Asked(SHOPS).document.main
    assert [(each.header, each.text) for each in part.read(JsonPath((7,)))] == [("name,region,units", "shop 7,north,3")]
    assert [each.text for each in part.read(JsonPath((7, "region")))] == ["north"]
    assert [str(each.address) for each in part.read(Name("shop 3"))] == ["$[3]"]
    assert not part.read(JsonPath((40,)))


def test_the_header_and_the_totals_can_be_found():
    part = Asked(SHOPS + "Total,,120\n").document.main
    shown = [part.show(at, NoFocus(), 100) for at in (0, 41)]
    assert [(str(each.address), each.text) for each in shown] == [
        ("line 1", "name,region,units"),
        ("line 42", "Total,,120"),
    ]


def test_wider_padding_is_no_change_and_a_changed_row_is_named():
    def pods(width, failing):
        rows = lines(lambda n: f"{f'web-{n}':10}{'Error' if n == failing else 'Up':{width}}{n}d", 40)
        return Asked(f"{'NAME':10}{'STATUS':{width}}AGE\n{rows}").document.main

    before, after = pods(9, None), pods(12, 17)
    changed = [at for at, (old, new) in enumerate(zip(before.units(), after.units(), strict=True)) if old != new]
    assert [after.owner(at) for at in changed] == ["NAME: web-17"]
