"""Reading sections by name, and marking hits that show only a part of one."""

import pytest

from mcp_cache_proxy.documents.address import Lines, Name
from mcp_cache_proxy.documents.naming import fitting
from mcp_cache_proxy.documents.sections import Aside, Nesting, Sectioned
from mcp_cache_proxy.search.text.keywords import Keywords


class Notes(Sectioned):
    """`1 Name` opens a section at level 1, and a lone `2` goes back to what is above level 2."""

    def sections(self):
        nesting, start = Nesting(), 0
        for line in self.text.splitlines(keepends=True):
            if line[0].isdigit():
                yield start, nesting.open(int(line[0]), line[1:].strip())
            start += len(line)


def shown(part, word, room):
    index = next(number for number, passage in enumerate(part.passages) if word in passage)
    return part.show(index, Keywords(word), room).text


def test_a_section_goes_on_after_a_nested_one_but_not_into_its_namesake():
    notes = Notes("1 Pears\nripe\n2 Kinds\nmany\n2\nsweet\n\n1 Pears\nagain\n")
    assert [(passage.address, passage.text) for passage in notes.read(Name("Pears"))] == [
        (Lines(1, 6), "1 Pears\nripe\n2 Kinds\nmany\n2\nsweet"),
        (Lines(8, 9), "1 Pears\nagain"),
    ]
    assert list(notes.names()) == ["Pears", "Kinds"]
    assert [notes.owner(line) for line in (1, 3, 5)] == ["Pears", "Pears › Kinds", "Pears"]


TRAILS = [("Context",), ("Context", "power"), ("Decimal", "power"), ("Power",), ("str.strip(chars)",), ("src/a.py",)]


@pytest.mark.parametrize(
    ("name", "numbers"),
    [
        ("power", [1, 2]),
        ("POWER", [1, 2, 3]),
        ("Context.power", [1]),
        ("Decimal › power", [2]),
        ("str.strip", [4]),
        ("strip()", [4]),
        ("a.py", [5]),
        ("src/*", [5]),
        ("trip", []),
        ("Other.power", []),
        ("(", []),
    ],
)
def test_the_strictest_fit_of_a_name_wins(name, numbers):
    assert fitting(name, TRAILS) == numbers


def test_a_hit_says_at_which_ends_its_section_is_cut():
    rules = "Goods go back to the maker.\n" * 100
    notes = Notes(f"1 Refunds\n{rules}quince\n{rules}1 Contact\nWrite to us.\n")
    middle = shown(notes, "quince", 300).splitlines()
    hidden = 100 - (len(middle) - middle.index("quince") - 2)
    assert (middle[0], middle[-1]) == ("…", f"… {hidden} more lines; read: lines 1-202")
    assert shown(notes, "Contact", 300) == "1 Contact\nWrite to us."


def test_a_hit_shows_only_the_target_of_the_link_that_was_asked_for():
    class Linked(Sectioned):
        asides = (Aside(9, " (/pears)", 4), Aside(9, " [e1]"), Aside(19, " (/plums)", 14))

    linked = Linked("See pears and plums.")
    assert shown(linked, "plums", 100) == "See pears [e1] and plums (/plums)."
    assert linked.whole(0, 20) == "See pears (/pears) [e1] and plums (/plums)."
