"""Generated results of every format, in any size. Each hides one fact, which the same question asks for."""

import itertools
import json
import random
from typing import NamedTuple

from mcp_cache_proxy.demo.shop import shop_page

QUESTION, ANSWER = "disputed chargebacks", "7731"
"""The words stand in another order and form, and the answer beside them, not among them."""

FACT = "the chargeback was disputed"
_SYLLABLES = [a + b for a in "bdfglmnprstv" for b in ("a", "e", "i", "o", "an", "er", "in", "on")]
_COMMON = [
    "the",
    "of",
    "and",
    "to",
    "in",
    "is",
    "for",
    "with",
    "that",
    "on",
    "as",
    "by",
    "this",
    "are",
    "be",
    "or",
    "from",
    "it",
    "not",
    "order",
    "value",
    "item",
]


class Maker:
    def __init__(self, size, seed):
        self.rng, self.size = random.Random(seed), size
        invented = ["".join(self.rng.choices(_SYLLABLES, k=self.rng.randint(2, 3))) for _ in range(3000)]
        self._words = _COMMON + invented
        self._weights = list(itertools.accumulate(1 / rank for rank in range(2, len(self._words) + 2)))

    def words(self, count):
        return " ".join(self.rng.choices(self._words, cum_weights=self._weights, k=count))

    def name(self):
        return self.rng.choice(self._words[len(_COMMON) :])

    def sentence(self):
        return self.words(self.rng.randint(8, 14)).capitalize() + "."

    def items(self, make):
        """`make(number, text, code)` until the size is reached, with the fact in the middle."""
        items, total, planted = [], 0, False
        while total < self.size:
            here = not planted and total > self.size // 2
            planted |= here
            code = ANSWER if here else str(self.rng.randrange(100, 999))
            items.append(make(len(items), FACT if here else self.words(6), code))
            total += len(items[-1]) + 1
        return items

    def record(self, number, text, code):
        status = self.rng.choice(["paid", "shipped", "open", "refunded"])
        total = self.rng.randrange(100, 99999) / 100
        return {
            "id": f"A{number:x}z",
            "customer": self.name(),
            "status": status,
            "total": total,
            "note": text,
            "case": code,
        }


def _json(m):
    return (
        '{"nextCursor":"c2","orders":['
        + ",".join(m.items(lambda *a: json.dumps(m.record(*a), separators=(",", ":"))))
        + "]}"
    )


def _json_lines(m):
    return "\n".join(m.items(lambda *a: json.dumps(m.record(*a))))


def _python_rows(m):
    return "[" + ", ".join(m.items(lambda *a: repr(m.record(*a)))) + "]"


def _csv(m):
    return "id,customer,status,total,note,case\n" + "\n".join(
        m.items(lambda *a: ",".join(map(str, m.record(*a).values())))
    )


def _xml(m):
    def order(*a):
        fields = m.record(*a)
        return (
            f'  <order id="{fields.pop("id")}">\n'
            + "".join(f"    <{k}>{v}</{k}>\n" for k, v in fields.items())
            + "  </order>"
        )

    return '<?xml version="1.0"?>\n<orders>\n' + "\n".join(m.items(order)) + "\n</orders>\n"


def _yaml(m):
    return "orders:\n" + "\n".join(
        m.items(lambda *a: "  - " + "\n    ".join(f"{k}: {v}" for k, v in m.record(*a).items()))
    )


def _html(m):
    case = f"<article><h3>Returns</h3><p>In March {FACT}.</p><p>It is case <b>{ANSWER}</b>.</p></article>"
    return shop_page(m.size, m.rng.random()).replace('<section id="garden">', case + '<section id="garden">')


def _playwright(m):
    refs = (f"[ref=e{number}]" for number in itertools.count(2))

    def card(number, text, code):
        return (
            f'  - listitem {next(refs)}:\n    - heading "{m.name()} {m.name()}" [level=3] {next(refs)}\n'
            f"    - paragraph {next(refs)}:\n      - text: {m.words(9)} {text}\n"
            f'      - link "case {code}" {next(refs)} [cursor=pointer]:\n        - /url: /cases/{number:x}\n'
            f'      - text: {m.words(5)}\n    - button "Add to cart" {next(refs)}'
        )

    body = "\n".join(m.items(card))
    page = "### Page\n- Page URL: http://shop.test/\n- Page Title: Shop"
    return f"{page}\n### Snapshot\n```yaml\n- main [ref=e1]:\n{body}\n```\n"


def _devtools(m):
    uids = (f"  uid=1_{number}" for number in itertools.count(1))

    def card(number, text, code):
        return (
            f'{next(uids)} heading "{m.name()} {m.name()}" level="3"\n'
            f'{next(uids)} StaticText "{m.words(9)} {text} "\n'
            f'{next(uids)} link "case {code}" url="http://shop.test/cases/{number:x}"\n'
            f'{next(uids)} button "Add to cart"'
        )

    return '## Latest page snapshot\nuid=1_0 RootWebArea "Shop" url="http://shop.test/"\n' + "\n".join(m.items(card))


def _markdown(m):
    def section(number, text, code):
        paragraph = "\n".join(m.sentence() for _ in range(4))
        return f"{'##' if number % 20 == 0 else '###'} {text}\n\n{paragraph}\n\nSee [case {code}](/cases/{number:x}).\n"

    return "# Handbook\n\n" + "\n".join(m.items(section))


def _prose(m):
    def paragraph(_, text, code):
        return f"{m.sentence()} {m.sentence()}\nThen {text},\nin case {code}. {m.sentence()}\n"

    return "\n".join(m.items(paragraph))


def _function(m, text, code):
    return (
        f'def {m.name()}_{m.name()}(order, limit):\n    """Called when {text}."""\n'
        f"    if order.total > limit:\n        raise ValueError({m.words(4)!r})\n"
        f"    return file_case(order, {code})\n\n"
    )


def _source(m):
    return "import os\n\n\n" + "\n".join(m.items(lambda _, text, code: _function(m, text, code)))


def _log(m):
    def entry(number, text, code):
        stamp = (
            f"2026-03-04T{number // 360000 % 24:02}:{number // 6000 % 60:02}:{number // 100 % 60:02}.{number % 100:02}Z"
        )
        if text == FACT:
            trace = f'Traceback (most recent call last):\n  File "pay.py", line 9\nKeyError: {code}'
            return f"{stamp} ERROR billing: {text}\n{trace}"
        return f"{stamp} INFO http: GET /{m.rng.choice(['orders', 'items', 'cart'])}/{number:x}0 200 in {code} ms"

    return "\n".join(m.items(entry))


def _diff(m):
    def hunk(number, text, code):
        path = f"src/{m.name()}/{m.name()}.py"
        header = f"diff --git a/{path} b/{path}\n--- a/{path}\n+++ b/{path}\n" * (number % 5 == 0)
        added = "".join(f"+{line}\n" for line in _function(m, text, code).splitlines())
        return f"{header}@@ -{number},2 +{number},7 @@\n import os\n-# {m.words(6)}\n{added} "

    return "\n".join(m.items(hunk))


def _commits(m):
    def commit(_, text, code):
        head = f"commit {m.rng.getrandbits(160):040x}\nAuthor: {m.name().title()} <dev@example.org>\n"
        head += "Date:   Mon Mar 2 10:00:00 2026 +0000\n"
        return f"{head}\n    Handle {text}\n\n    {m.sentence()}\n    Closes: {code}\n"

    return "\n".join(m.items(commit))


class Format(NamedTuple):
    make: object
    name: str
    """What the summary calls it."""


FORMATS = {
    "json": Format(_json, "JSON"),
    "json-lines": Format(_json_lines, "JSON Lines"),
    "python-rows": Format(_python_rows, "table of Python rows"),
    "csv": Format(_csv, "table"),
    "xml": Format(_xml, "XML"),
    "yaml": Format(_yaml, "YAML"),
    "html": Format(_html, "HTML"),
    "playwright": Format(_playwright, "browser snapshot"),
    "devtools": Format(_devtools, "browser snapshot"),
    "markdown": Format(_markdown, "Markdown"),
    "prose": Format(_prose, "text"),
    "source": Format(_source, "source code"),
    "log": Format(_log, "log"),
    "diff": Format(_diff, "diff"),
    "commits": Format(_commits, "commit log"),
}


def payload(kind, size=100_000, seed=0):
    return FORMATS[kind].make(Maker(size, seed))
