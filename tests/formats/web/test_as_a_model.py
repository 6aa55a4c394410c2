"""Summaries and replies for pages, as the model reads them."""

import re
from pathlib import Path

import pytest

from tests.formats.web.pages import page_of, read

SAMPLES = Path(__file__).parents[3] / "fixtures" / "pages"
"""One page, and the snapshots that Playwright's server and Chrome DevTools' took of it."""
FORMS = ["depot.html", "depot-playwright.txt", "depot-devtools.txt"]


def sample(name):
    return (SAMPLES / name).read_text(encoding="utf-8")


def orders(ticked=(), count=60):
    row = '  - row [ref=r{0}]:\n    - cell [ref=b{0}]:\n      - checkbox "Select"{1} [ref=c{0}]\n    - cell "Order {0}"'
    header = '- table [ref=e1]:\n  - row [ref=e2]:\n    - columnheader\n    - columnheader "Order"\n'
    return header + "\n".join(row.format(n, " [checked]" * (n in ticked)) for n in range(count))


def tasks(ticked):
    item = "  - listitem [ref=i{0}]:\n    - checkbox{1} [ref=c{0}]\n    - paragraph [ref=p{0}]: Water bed {0}"
    return "- list [ref=e1]:\n" + "\n".join(item.format(n, " [checked]" * (n == ticked)) for n in range(80))


def amid_prose(html):
    prose = "<p>The van left the yard at dawn with a load of empty crates.</p>" * 60
    return f"<!DOCTYPE html><html><body>{prose}{html}{prose}</body></html>"


@pytest.mark.parametrize("name", FORMS)
def test_the_outline_gives_the_state_of_the_page(name):
    told = dict(line.split(": ", 1) for line in page_of(sample(name)).outline(680).splitlines() if ": " in line)
    assert 'dialog "Cookies": We use cookies. button "Accept"' in told["Dialogs"]
    assert re.search(r'"Email" \S+: Enter a whole address\.; textbox "Zip" \S+: Zip is too short', told["Invalid"])
    assert re.search(r'"Gift wrap".*"Post".*in Buy milk$', told["Ticked"])
    assert re.search(r'"Email" \S+: bob@.*"Password" \S+: ••••••;.*"Town" \S+: Elmwick', told["Filled"])


@pytest.mark.parametrize("name", FORMS)
def test_every_place_in_the_outline_can_be_read(name):
    page = page_of(sample(name))
    places = re.findall(r'(?:"([^"]+)" )?\[((?:ref|uid)=\w+|(?:body|form|input)\S+?)\]', page.outline(2000))
    assert len(places) > 12
    for label, place in places:
        (passage,) = read(page, place)
        assert label in passage.text


@pytest.mark.parametrize("label", ["Password", "Confirm your passphrase", "Mot de passe", "PIN"])
def test_a_password_is_in_no_summary(model, label):
    def sign_in(password):
        dialog = f'- dialog "Sign in" [ref=d1]:\n  - textbox "{label}" [ref=d2]: {password}\n'
        return dialog + orders()

    assert "hunter" not in model.get(sign_in("hunter2")) + model.get(sign_in("x") + "\n- text: hi")


def test_a_password_is_known_by_the_text_before_a_nameless_field():
    dialog = "- dialog [ref=d1]:\n  - paragraph [ref=d2]: Your password\n  - textbox [ref=d3]: hunter2"
    assert "hunter" not in page_of(dialog).outline(680)


def test_a_heading_is_whole_however_much_markup_it_has():
    assert "Open orders of the north depot v2 and its yard;" in page_of(sample("depot-playwright.txt")).outline(680)


def test_ticked_boxes_are_found_with_their_rows_and_no_others(model):
    model.get(orders(ticked=(7, 41)))
    reply = model.ask("checked")
    assert re.findall(r"\[checked\] \[ref=(\w+)\] \| (Order \d+)", reply) == [("c7", "Order 7"), ("c41", "Order 41")]
    assert len(re.findall(r"Order \d", reply)) == 2
    assert "Order 41,r41" in model.ask('sql: select "Order", ref from t where column_1')


@pytest.mark.parametrize(("page", "owner"), [(lambda n: orders((n,)), "Order 43"), (tasks, "Water bed 43")])
def test_a_tick_that_moved_is_reported_with_its_row(model, page, owner):
    model.get(page(7))
    assert owner in model.get(page(43)).partition("Changed since")[2].partition("Ticked:")[0]


def test_a_link_that_leads_elsewhere_is_a_change(model):
    link = '\n- link "Next" [ref=n1]:\n  - /url: /page/'
    model.get(f"{orders()}{link}2")
    assert "/page/3" in model.get(f"{orders()}{link}3")


def test_a_control_comes_before_the_same_words_in_prose(model):
    prose = "Redeem it soon. " + "The van left the yard at dawn. " * 9
    model.get(f'{orders()}\n- paragraph [ref=p1]: {prose}\n- button "Redeem" [ref=go]')
    assert re.search(r'\A[^\n]*\n▸ ref=go\n(?s:.*)button "Redeem" \[ref=go\]', model.ask("Redeem"))


def test_a_regex_runs_across_nodes_and_still_finds_markup(model):
    model.get(amid_prose('<p id="terms">It can be <a href="/r" data-k="7">sent <b>back</b></a> within 45&nbsp;days'))
    assert "p#terms" in model.ask(r"/sent back within \d+ days/")
    assert 'data-k="7"' in model.ask(r'/data-k="\d"/')


def test_merged_cells_stay_in_their_columns():
    stock = page_of(sample("depot.html")).tables[0]
    assert stock.names == ["Item", "Units In", "Units Out", "Town"]
    assert stock.rows == [["Pears", "1", "2", "Ashby"], ["Pears", "3", "", "Elmwick"], ["none | yet", "", "", "Ashby"]]
    assert "Total" in stock.left_out[0]


def test_a_snapshot_does_not_guess_where_merged_cells_were():
    stock = page_of(sample("depot-playwright.txt")).tables[0]
    assert stock.rows[0] == ["Pears", "1", "2", "Ashby", "e64"]
    assert stock.rows[1][:4] == ["", "3", "", "Elmwick"] or not stock.rows[1][1]
    assert "In 2 rows" in stock.caveats[0]


def test_a_cell_gives_what_its_control_holds():
    header = "<tr><th><input type=checkbox><th><button>Item ▼</button><th>Units<th>Town"
    row = "<tr><td><input type=checkbox checked><td>Pears<td><input value=3><td><select><option>A<option selected>B"
    (table,) = page_of(f"<table>{header}{row}</select></table>").tables
    assert (table.names, table.rows) == (["checked", "Item", "Units", "Town"], [["true", "Pears", "3", "B"]])


def test_a_label_in_a_cell_is_not_lost():
    (table,) = page_of("<table><tr><th>Guest<tr><td><label><input type=checkbox> Alice</label></table>").tables
    assert table.rows == [["false Alice"]]


def test_a_table_that_lays_out_a_page_is_none():
    inner = "<table><tr><th>Item<th>Units<tr><td>Pears<td>3</table>"
    page = page_of(f"<table><tr><td>Menu<td><h1>Stock</h1>{inner}<tr><td>Left<td>Right</table>")
    assert [table.rows for table in page.tables] == [[["Pears", "3"]]]


def test_a_blank_cell_in_a_flat_table_keeps_its_place(model):
    row = '  uid=1_{0}1 "Crate {0}"\n  uid=1_{0}2 "{1}"\n  uid=1_{0}3 "{2}"'.format
    rows = "\n".join(row(n, "\xa0" if n == 177 else 1000 + n, 5000 + n) for n in range(1, 451))
    model.get(f'uid=1_0 RootWebArea "Stock"\n{rows}')
    assert "Crate 177 | | 5177" in model.ask("Crate 177")
    assert re.search(r"450,449\n.*inferred", model.ask("sql: select count(*), count(column_2) from t"))


def test_a_term_reads_its_definition_and_ends_with_its_list():
    page = page_of(amid_prose("<dl><dt>Path.open(mode)<dt>PurePath.load()<dd>Gives a file.<dt>close()<dd>Ends.</dl>"))
    assert [passage.text for passage in read(page, "open")] == ["Path.open(mode)\nPurePath.load()\nGives a file."]
    assert [passage.text for passage in read(page, "close")] == ["close()\nEnds."]


@pytest.mark.parametrize("name", FORMS)
def test_a_landmark_or_a_dialog_is_read_by_its_role_or_name(name):
    page = page_of(sample(name))
    assert read(page, "dialog")[0].text == read(page, "cookies")[0].text
    (main,) = read(page, "main")
    assert "Feed cat" in main.text and "Home" not in main.text


def test_text_that_looks_like_a_handle_is_not_one():
    page = page_of(f'- paragraph [ref=p1]: "see [ref=c3] below"\n{orders()}')
    assert [passage.text for passage in read(page, "ref=c3")] == ['checkbox "Select" [ref=c3]']


def test_a_closed_dialog_is_not_listed():
    dialogs = '<dialog>Shut</dialog><div role=dialog style="display: none">Shut</div><dialog open>Ajar</dialog>'
    assert re.findall("Shut|Ajar", page_of(amid_prose(dialogs)).outline(680)) == ["Ajar"]


def test_reading_all_leaves_out_scripts_and_says_so():
    text = page_of(amid_prose("<script>track(1)</script>")).read_all()
    assert "track" not in text and "scripts" in text


def test_the_outline_of_a_very_large_page_says_how_much_it_read(in_stretches):
    in_stretches(1500)
    outline = page_of(orders(ticked=(700,), count=2000)).outline(680)
    assert re.search(r"about \d% of the page", outline) and "Order 700" in outline


@pytest.mark.parametrize(
    "nest", ["<div>", "<div></b>", "<div/>", "<b><i>", "<template><div>", "<svg><g>", "<table><td>"]
)
def test_a_page_nested_too_deeply_is_text(nest):
    assert page_of(f"<html><body>{nest * 100_000}plover").name != "HTML"


@pytest.mark.parametrize("slow", ["<p><font color={}>", " a{}=1"])
def test_a_page_that_would_stall_the_parser_is_text(slow):
    assert page_of(f"<html><body><p {''.join(map(slow.format, range(6000)))}>plover").name != "HTML"


def test_long_values_and_many_closed_tags_are_no_cause_for_that():
    icons = "".join(f'<i class="icon-{n}"></i>' for n in range(500))
    assert page_of(f'<html><body>{icons}<svg><path d="{"M 1 2 " * 9000}"/></svg>').name == "HTML"


def test_a_long_list_of_options_is_read():
    options = "".join(f"<option{' selected' * (n == 9000)}>Town {n}" for n in range(12_000))
    page = page_of(f"<html><body><form><select name=town>{options}</select></form>")
    assert "Town 9000" in page.outline(680)


def test_css_gives_places_that_select_only_their_element(model):
    model.get(amid_prose('<ul id="twice"><li>a<li id="once">b</ul><ul id="twice"><li>c</ul>'))
    hits = re.findall(r"(?m)^(?:▸ )?(\S+?)(?:: |\n)(<li.*)", model.ask("css: li, ul > li"))
    assert len(hits) == 3
    for place, markup in hits:
        assert re.fullmatch(rf"(?s)1 element\..*{markup}", model.ask(f"css: {place}"))


def long_table(rows, last="paid"):
    cells = "".join(f"<tr><td>{n}</td><td>{last if n == rows - 1 else 'open'}</td></tr>" for n in range(rows))
    return f"<html><body><h1>Bills</h1><table><tr><th>bill</th><th>state</th></tr>{cells}</table></body></html>"


def test_the_summary_of_a_very_long_table_has_its_columns_and_leaves_the_count_to_sql(model, in_stretches):
    in_stretches()
    summary = model.get(long_table(2000))
    assert "not yet counted" in summary and "Bills has: bill integer, state text" in summary and "rows" not in summary
    assert "2000" in model.ask(re.search(r'query="(.*?)"', summary)[1])


def test_a_very_large_page_is_compared_only_when_asked(model, monkeypatch):
    monkeypatch.setattr("mcp_cache_proxy.formats.web.page._MOST_COMPARED_CHARS", 1000)
    model.get(long_table(500))
    assert "Nothing changed" in model.get(long_table(500))
    assert "hanged" not in model.get(long_table(500, last="void"))
    assert "+ 499 | void" in model.ask("read: changes")


def test_a_section_named_by_the_query_is_followed_by_few_mentions(model):
    others = "".join(
        f'<h2>{name}</h2><p>{name} is under <a href="#r">Refund terms</a>, {name} says.</p><p>{"Filler. " * 150}</p>'
        for name in ("Amber", "Birch", "Cedar", "Delta", "Ember")
    )
    model.get(f"<html><body>{others}<h2>Refund terms</h2><p>Thirty days.</p></body></html>")
    hits = model.ask("refund terms").split("▸")[1:]
    assert "Thirty days" in hits[1] and len(hits) == 4 and "More:" in hits[-1]  # The first link of that name leads.


def test_a_single_hit_goes_on_into_a_weaker_one(model):
    model.get((SAMPLES / "depot-playwright.txt").read_text(encoding="utf-8"))
    assert "Zip is too short" in model.ask("Zip field", limit=1)
