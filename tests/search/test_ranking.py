"""One case for each rule of the ranking. The better passage comes last, so that the order of the text cannot help."""

import json

import pytest

FILLER = "The van left the yard at dawn with a load of empty crates. "


def pad(text, chars=300):
    return f"{text} {FILLER * 9}"[:chars].rpartition(" ")[0]


def sections(*pairs):
    pairs = [*pairs, *((f"Depot {'abcdefghijklmnop'[n]}", pad("")) for n in range(16))]
    return "# Guide\n\n" + "".join(f"## {title}\n\n{body}\n\n" for title, body in pairs)


def passages(*bodies):
    return sections(*((f"Part {n}", pad(body)) for n, body in enumerate(bodies)))


def snapshot(*bodies):
    groups = (
        f'  - heading "Part {n}" [level=2] [ref=h{n}]\n'
        + "".join(f"  - {node.format(f'[ref=e{n}{k}]')}\n" for k, node in enumerate(body))
        for n, body in enumerate(bodies)
    )
    return "- main [ref=e1]:\n" + "".join(groups)


MENU = "".join(f"[{name}](/{n}) " for n, name in enumerate(["Our refund page", "Shop", "Help", "Jobs", "News", "Cart"]))
BILLING = f"# Guide\n\n## Mail\n\n{{}}## Billing terms\n\n{FILLER * 11}\n\n### Two\n\nThe timeout is RIGHT.\n"

CASES = {
    "the exact phrase first": (
        "refund window",
        sections(("Window, refund", "A window refund, a window refund."), ("Other", pad("A refund window RIGHT"))),
    ),
    "what a reader sees before scripts": (
        "refund",
        f"<html><body><script>refund\nrefund</script><h1>Shop</h1><p>{pad('A refund is RIGHT')}</p></body></html>",
    ),
    "a rare word counts for more": (
        "parcel quince",
        passages(*["One parcel came."] * 12, "One quince came RIGHT."),
    ),
    "a short word is rare though it is inside many": (
        "parcel art",
        passages(*["One parcel came."] * 5, *["We start a party."] * 40, "One art came RIGHT."),
    ),
    "all the words before many of one": (
        "quince pear medlar",
        passages("quince pear, " * 6, f"medlar {FILLER * 2} pear {FILLER * 2} quince RIGHT"),
    ),
    "the word itself before another form": ("refunds granted", passages("granting a refund", "granted, refunds RIGHT")),
    "a heading above supplies a word": (
        "billing timeout",
        BILLING.format("### One\n\nThe timeout is short.\n\n"),
    ),
    "a heading supplies a word among very many": (
        "billing timeout",
        BILLING.format("### One\n\nThe timeout is short.\n\n### Two\n\nThe billing is late.\n\n" * 200),
    ),
    "words near one another": (
        "quince pear",
        sections(("One", f"a pear {FILLER * 5} a quince too"), ("Two", f"a pear or a quince RIGHT {FILLER * 5}")),
    ),
    "a word said more often": ("quince", passages("A quince fell.", "A quince fell on a quince by a quince RIGHT.")),
    "a short passage before a long one": (
        "quince",
        sections(("One", pad("A quince fell.", 540)), ("Two", "A quince fell RIGHT.")),
    ),
    "words in the order of the query": (
        "late parcels",
        passages("A parcel was late today.", "A late parcel was RIGHT."),
    ),
    "the section of that name": (
        "quince",
        sections(("Fruit", "A quince fell on a quince by a quince.\n\n**quince**"), ("On the quince tree", "RIGHT")),
    ),
    "a title that is only the query": (
        "quince",
        sections(("A quince and many other kinds of fruit", pad("")), ("A quince tree", pad("RIGHT"))),
    ),
    "the start of a section before its rest": (
        "quince",
        sections(("The quince tree", f"{pad('RIGHT', 400)}\n\n{pad('A quince, a quince and a quince fell.', 400)}")),
    ),
    "a whole value": (
        "quince",
        json.dumps([{"fruit": "a quince jam", "is": "wrong"}, {"fruit": "quince", "is": "so very very RIGHT"}]),
    ),
    "a definition before a use": ("settle", passages("call:\nsettle(x)\n", "call:\ndef settle(x) RIGHT\n")),
    "a method before a use": ("settle", passages("call:\nsettle(x);\n", "call:\nsettle(x) {\nRIGHT\n")),
    "text before a menu": ("refund", sections(("One", MENU), ("Two", pad("Our refund is RIGHT")))),
    "a heading lifts a passage out of very many": (
        "quince",
        passages(*(f"A quince {FILLER[: n % 50]}" for n in range(200))) + "## The quince tree\n\nRIGHT\n",
    ),
    "the control of that name": (
        "sign in",
        snapshot(
            ['heading "Sign in" [level=3] {}', "paragraph {}: Sign in, and sign in again."],
            ['button "Sign in" {}', "paragraph {}: RIGHT"],
        ),
    ),
    "a control named with its kind": (
        "email field",
        snapshot(["paragraph {}: Fill in the email field."], ['textbox "Email" {}: RIGHT']),
    ),
    "a link named with its kind": (
        "add airport link",
        snapshot(["paragraph {}: Add an airport by a link."], ['link "Add airport" {}', "paragraph {}: RIGHT"]),
    ),
    "equals keep the order of the text": (
        "quince",
        sections(("One", pad("A quince RIGHT", 310)), ("Two", pad("A quince fell", 300))),
    ),
}


@pytest.mark.parametrize(("query", "text"), CASES.values(), ids=list(CASES))
def test_first_hit(over, query, text):
    assert "RIGHT" in over(text)(query, limit=1).hits[0].text


def test_many_exact_hits_do_not_crowd_out_the_judging_of_the_others(over):
    text = passages(*["an art class"] * 160, "class start", "class of art")
    assert over(text)("art class").headline == "160 exact matches; 1 near (all the words)."


def test_links_do_not_crowd_out_the_section_that_they_point_at(over):
    text = snapshot(*[['link "Refunds" {}']] * 3, ['heading "Refunds" [level=3] {}', "paragraph {}: RIGHT"])
    first, second = over(text)("refunds", limit=2).hits
    assert "[ref=e00]" in first.text and "RIGHT" in second.text
