"""Random pages, each spelled as HTML and as every kind of snapshot, with what is known to be on them."""

import html
import itertools
import json
import random
import re
from typing import NamedTuple

from mcp_cache_proxy.documents.address import parse
from mcp_cache_proxy.formats.unwrap import document_of

SPELLINGS = ("html", "playwright", "verbose devtools", "devtools")
TOWNS = ("Ashby", "Elmwick", "O'Dell", 'The "Mill"', "Åre & Co")


class Node(NamedTuple):
    role: str
    name: str = ""
    children: tuple = ()
    level: int = 0
    checked: bool = False
    value: str = ""


class Made:
    """Each word is used once, so a hit for it can only be right or wrong."""

    def __init__(self, seed, sections=8):
        self.rng, self._numbers = random.Random(seed), itertools.count()
        self.sentences = []  # Each with the headings above it.
        self.headings, self.tables, self.ticked, self.buttons = [], [], [], []
        self._trail = []
        self.root = Node("main", children=tuple(itertools.chain.from_iterable(map(self._section, range(sections)))))

    def word(self):
        return "q" + str(next(self._numbers)).translate(str.maketrans("0123456789", "bcdfghjklm")) + "x"

    def _section(self, number):
        level, title = self.rng.randint(1, 3) if number else 1, f"{self.word()} {self.word()}".capitalize()
        self._trail = [*(above for above in self._trail if above[0] < level), (level, title)]
        self.headings.append(title)
        yield Node("heading", title, level=level)
        for make in self.rng.choices([self._paragraph, self._nested, self._tasks, self._form], k=3):
            yield make()
        if self.rng.random() < 0.5:
            yield self._table()

    def _paragraph(self):
        roles = ["text", *(role for _ in range(3) for role in (self.rng.choice(["link", "strong", "code"]), "text"))]
        words = [f"{self.word()} {self.word()}" for _ in roles]
        words[0], words[-1] = words[0].capitalize(), words[-1] + "."
        self.sentences.append((" ".join(words), tuple(title for _, title in self._trail)))
        spaced = [f" {text} " if role == "text" else text for role, text in zip(roles, words, strict=True)]
        spaced[0], spaced[-1] = spaced[0].lstrip(), spaced[-1].rstrip()
        return Node("paragraph", children=tuple(map(Node, roles, spaced, strict=True)))

    def _nested(self):
        return Node("generic", children=(Node("generic", children=(self._paragraph(),)), self._paragraph()))

    def _tasks(self):
        items = []
        for _ in range(3):
            task, checked = f"Task {self.word()}", self.rng.random() < 0.3
            self.ticked += [task] if checked else []
            text = Node("paragraph", children=(Node("text", task),))
            items.append(Node("listitem", children=(Node("checkbox", "Done", checked=checked), text)))
        return Node("list", children=tuple(items))

    def _form(self):
        self.buttons.append(f"Send {self.word()}")
        return Node("form", children=(Node("textbox", self.word(), value="a: b"), Node("button", self.buttons[-1])))

    def _table(self):
        names = ["Item", "Units", "Town"]
        rows = [
            [f"Crate {self.word()}", str(self.rng.randrange(500)), self.rng.choice(TOWNS)]
            for _ in range(self.rng.randint(12, 30) * self.rng.choice([1] * 9 + [20]))
        ]
        rows[len(rows) // 2][1] = ""
        self.tables.append((names, rows))
        lines = [("columnheader", names), *(("cell", row) for row in rows)]
        return Node("table", children=tuple(Node("row", children=tuple(Node(r, c) for c in row)) for r, row in lines))

    def spelled(self, spelling):
        numbers = itertools.count(1)
        if spelling == "html":
            return f"<!DOCTYPE html><html><head><title>Depot</title></head><body>{_html(self.root)}</body></html>"
        if spelling == "playwright":
            return "\n".join(_playwright(self.root, "", numbers))
        root = ['uid=1_0 RootWebArea "Depot" url="http://depot.test/"']
        is_verbose = spelling != "devtools"
        return "\n".join([*root, *["  uid=2_0 ignored"] * is_verbose, *_devtools(self.root, "  ", numbers, is_verbose)])


_TAGS = {"paragraph": "p", "generic": "div", "list": "ul", "listitem": "li", "row": "tr", "cell": "td"}


def _html(node):
    name = html.escape(node.name)
    if node.role == "text":
        return name
    if node.role in ("checkbox", "textbox"):
        told = f"type=checkbox{' checked' * node.checked}" if node.role == "checkbox" else f'value="{node.value}"'
        return f'<input aria-label="{name}" {told}>'
    tag = (_TAGS | {"heading": f"h{node.level}", "link": "a", "columnheader": "th"}).get(node.role, node.role)
    return f"<{tag}{' href=/more' * (tag == 'a')}>{name}{''.join(map(_html, node.children))}</{tag}>"


def _playwright(node, indent, numbers):
    ref, name = f" [ref=e{next(numbers)}]", node.name.strip()
    if node.role in ("text", "strong", "code"):
        yield f"{indent}- {node.role}{ref * (node.role != 'text')}: {name}"
        return
    state = " [checked]" * node.checked + f" [level={node.level}]" * bool(node.level)
    key = f"{node.role}{name and ' ' + json.dumps(name, ensure_ascii=False)}{state}{ref}"
    key = "'" + key.replace("'", "''") + "'" if "'" in key else key
    yield f"{indent}- {key}{':' * bool(node.children or node.role == 'link')}{node.value and f': "{node.value}"'}"
    if node.role == "link":
        yield f"{indent}  - /url: /more"
    for child in node.children:
        yield from _playwright(child, indent + "  ", numbers)


def _devtools(node, indent, numbers, is_verbose):
    start = f"{indent}uid=1_{next(numbers)}"
    is_cell = node.role in ("cell", "columnheader")
    if node.role in ("text", "strong", "code") or (is_cell and not is_verbose):
        yield from [f'{start} "{node.name}"'] * bool(node.name)
        return
    if is_verbose or node.role in ("main", "form") or not node.children:
        told = " checked" * node.checked + f' level="{node.level}"' * bool(node.level)
        told += f' value="{node.value}"' * bool(node.value) + ' url="/more"' * (node.role == "link")
        yield f"{start} {node.role}{node.name and f' "{node.name}"'}{told}"
        indent += "  "
    for child in node.children:
        yield from _devtools(child, indent, numbers, is_verbose)


def page_of(text):
    return document_of([text]).main


def read(page, place):
    """The passages at a place as it is printed."""
    return next(filter(None, (page.read(address) for address in parse(str(place)))), [])


def without_marks(text):
    """Without handles, and where links lead."""
    return re.sub(r" \[(?:ref|uid)=\w+\]| \(/more\)", "", text)
