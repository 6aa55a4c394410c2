"""A result that mostly repeats a recent one is summarised by what changed, and `read: changes` gives all of it."""

import base64
import io
import json
import random
import re

import pytest
from PIL import Image

from mcp_cache_proxy.tools.alignment import edits
from tests.support.payloads import payload
from tests.tools.library import Agent, blocks, calls_in, lines

PAGE = payload("playwright", 30_000)
TOAST = "  - alert [ref=e9001]: Added to your cart\n"
NO_CHANGE = r"(?i)nothing.{0,20} changed|another order"


def report(agent, before, after):
    agent.store(before)
    return agent.read(after)


def edited(text):
    return "\n".join(re.findall(r"(?m)^(?:[-+] |In |After |Beside ).*", text))


def test_a_repeat_says_that_nothing_changed_and_still_gives_an_outline(agent):
    first = agent.store(PAGE)
    summary = agent.read(PAGE)
    assert f"Nothing changed since {first}" in summary
    assert "headings" in summary.lower()


def test_a_click_shows_what_came_and_went(agent):
    first = agent.store(PAGE)
    after = PAGE.replace("- main [ref=e1]:\n", "- main [ref=e1]:\n" + TOAST).replace("Add to cart", "Remove", 1)
    summary = agent.read(after)
    assert re.search(r"(?m)^\+ .*Added to your cart", summary)
    assert re.search(r'(?m)^\+ .*button "Remove" \[ref=e6\]', summary)
    assert re.search(r'(?m)^- .*button "Add to cart" \[ref=e6\]', summary)
    third = agent.store(PAGE)
    assert third in agent.ask(first, "cart")
    assert "newer" not in agent.ask(third, "cart")


def test_new_handles_alone_are_no_change_but_are_announced(agent):
    page = payload("devtools", 30_000)
    summary = report(agent, page, page.replace("uid=1_", "uid=2_"))
    assert "Nothing on the page changed" in summary
    assert "refs are new" in summary


def test_one_changed_record_in_a_line_of_json_is_shown(agent):
    text = payload("json", 30_000)
    summary = report(agent, text, text.replace('"7731"', '"7732"'))
    assert re.search(r'(?m)^\+ .*"7732"', summary)
    assert re.search(r'(?m)^- .*"7731"', summary)


def test_rows_that_were_sorted_anew_are_said_to_be(agent):
    header, *rows = payload("csv", 30_000).split("\n")
    swapped = [*rows[:200], rows[201], rows[200], *rows[202:]]
    assert "another order" in report(agent, "\n".join([header, *rows]), "\n".join([header, *swapped]))


def test_another_page_is_not_compared(agent):
    first = agent.store(PAGE)
    assert first not in agent.read(payload("playwright", 30_000, seed=1))
    assert "newer" not in agent.ask(first, "cart")


def picture(colour):
    Image.new("RGB", (64, 48), colour).save(file := io.BytesIO(), "PNG")
    return {"type": "image", "mimeType": "image/png", "data": base64.b64encode(file.getvalue()).decode()}


def test_a_picture_that_changed_is_a_change(agent):
    summary = report(agent, blocks(PAGE, picture("red")), blocks(PAGE, picture("blue")))
    assert "differs in its pictures" in summary
    assert not re.search(NO_CHANGE, summary)


def test_every_part_is_compared(agent):
    jobs = lines(lambda n: f"job {n} is green", 150)
    summary = report(agent, blocks(PAGE, jobs), blocks(PAGE, jobs.replace("60 is green", "60 is crimson")))
    assert "+ job 60 is crimson" in summary


def test_a_change_in_markup_alone_is_not_called_none(agent):
    page = f"<html><body>\n{lines(lambda n: f'<p class="calm">Paragraph {n} of the page</p>', 400)}</body></html>"
    summary = report(agent, page, page.replace('"calm">Paragraph 77 ', '"alarming">Paragraph 77 '))
    assert "alarming" in edited(summary)


def test_a_long_line_is_shown_where_it_differs(agent):
    def table(state):
        return lines(lambda n: f"entry-{n} {'padding ' * 90}{state if n == 20 else 'calm'} {'tail ' * 90}", 40)

    assert re.search(r"(?m)^\+ entry-20 .*alarming", report(agent, table("calm"), table("alarming")))


def test_a_report_that_is_cut_names_the_call_for_the_rest(agent):
    def stock(bonus):
        return "sku,units\n" + lines(lambda n: f"K{n},{n + (bonus if n % 10 == 0 else 0)}", 1000)

    ((name, arguments),) = calls_in(report(agent, stock(0), stock(5000)))
    assert arguments["query"] == "read: changes"
    with Agent() as later:
        everything = later.call_tool(name, arguments)["content"][0]["text"]
    assert len(re.findall(r"(?m)^\+ K\d+,5\d{3}$", everything)) == 100


def test_changes_can_be_asked_for_in_the_call(agent):
    assert "No earlier result" in agent.read("state: off\nmode: eco", find="read: changes")
    assert "+ state: on" in agent.read("state: on\nmode: eco", find="read: changes")


def as_snapshot(rows, first_ref):
    def row(at):
        name, state = rows[at]
        ref, tick = first_ref + 3 * at, " [checked]" if state == "on" else ""
        return (
            f'  - row [ref=e{ref}]:\n    - cell [ref=f{ref}]:\n      - checkbox "Select"{tick} [ref=e{ref + 1}]\n'
            f'    - cell "{name}" [ref=e{ref + 2}]'
        )

    return "- table [ref=e1]:\n" + lines(row, len(rows))


SPELLINGS = {
    "csv": lambda rows, _: "name,state\n" + "".join(f"{name},{state}\n" for name, state in rows),
    "json": lambda rows, _: json.dumps([{"name": name, "state": state} for name, state in rows]),
    "indented json": lambda rows, _: json.dumps([{"name": name, "state": state} for name, state in rows], indent=2),
    "yaml": lambda rows, _: "hosts:\n" + "".join(f"  - name: {name}\n    state: is {state}\n" for name, state in rows),
    "xml": lambda rows, _: "<hosts>\n{}</hosts>".format(
        "".join(f" <host>\n  <name>{name}</name>\n  <state>{state}</state>\n </host>\n" for name, state in rows)
    ),
    "html": lambda rows, _: "<html><body><table><tr><th>Name</th><th>State</th></tr>{}</table></body></html>".format(
        "".join(f"<tr><td>{name}</td><td>{state}</td></tr>" for name, state in rows)
    ),
    "flat text": lambda rows, _: "".join(f"Host {name}\nThis one is {state}\n" for name, state in rows),
    "snapshot": as_snapshot,
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("seed", range(4))
def test_a_report_names_the_records_that_were_edited_and_no_others(spelling, seed):
    rng = random.Random(seed)
    before = [(f"box-{number}x", "off") for number in range(500)]
    moved, dropped, inserted = (10 * place for place in rng.sample(range(5, 45), 3))
    target = moved + rng.choice([-1, 1, 4])
    before[moved] = (before[moved][0], "on")
    after = [(name, "on" if at == target else "off") for at, (name, _) in enumerate(before)]
    touched = {before[moved][0], before[target][0]}
    if seed % 2:
        touched |= {after[dropped][0], "box-999x"}
        after[dropped] = None
        after.insert(inserted, ("box-999x", "off"))
    with Agent(max_tokens=1500) as agent:
        agent.store(SPELLINGS[spelling](before, 10))
        summary = agent.read(SPELLINGS[spelling](list(filter(None, after)), 10 + 5000 * (seed // 2)))
        whole = agent.ask(re.search(r"resp_\w+", summary)[0], "read: changes")
    assert "Changed since" in summary
    assert not re.search(NO_CHANGE, summary + whole)
    named = set(re.findall(r"box-\d+x", edited(whole)))
    assert touched <= named, whole
    # A record's lines that read like its neighbour's may be counted to either.
    neighbours = {before[at + step][0] for at in (dropped, inserted) for step in (-1, 0, 1)} if seed % 2 else set()
    assert named <= touched | neighbours, whole


@pytest.mark.parametrize("seed", range(200))
def test_the_edits_turn_one_list_into_the_other(seed):
    rng = random.Random(seed)
    words = [str(number) for number in range(rng.choice([2, 8, 60]))]
    old = rng.choices(words, k=rng.randrange(40))
    new = [word for line in old for word in rng.choice([[line]] * 4 + [[], rng.choices(words, k=2)])]
    rebuilt = list(old)
    for removed, added in reversed(edits(old, new)):
        assert removed or added
        rebuilt[removed.start : removed.stop] = new[added.start : added.stop]
    assert rebuilt == new


def test_only_the_same_text_is_called_unchanged(agent):
    stock = lines(lambda n: f"K{n},shelf {n % 9},{n}", 900)
    for other in (stock.replace("\n", "\r\n"), f"```csv\n{stock}```", stock + "\n\n"):
        assert "Nothing changed" not in report(agent, stock, other)
