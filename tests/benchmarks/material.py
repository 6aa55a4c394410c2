"""What the servers return in the tasks. Each result holds near misses beside its fact, and knows its right answers."""

import collections
import itertools
import json
import random
import textwrap
from typing import NamedTuple

from mcp_cache_proxy.demo.shop import shop_page

AREAS = ["session", "cache", "upload", "search", "queue", "mail", "export", "login", "billing", "pool", "token", "hook"]
TRAITS = ["timeout", "limit", "size", "retries", "interval", "backoff", "window", "quota"]
SCOPES = ["admin", "api", "guest", "batch", "edge", "mobile", "partner", "replica", "audit", "worker"]
VERBS = ["raise", "lower", "check", "log", "reset", "document", "test", "rename"]
PEOPLE = ["ana", "bo", "chidi", "dara", "emil", "farah", "goran", "hana", "ivo", "jun"]
TOWNS = ["Ashby", "Elmwick", "Fenton", "Harlow", "Kirkby", "Marden"]
MATERIALS = ["Copper", "Steel", "Glass", "Enamel", "Iron", "Clay", "Oak", "Stone"]
GOODS = ["kettle", "jug", "pan", "teapot", "bowl", "jar", "pot", "flask"]


class Result(NamedTuple):
    text: str
    answers: dict[str, list[str]]
    """For each question, all that must have been read."""


class Writer(random.Random):
    def __init__(self, size):
        super().__init__(size)
        self.size = size

    def topic(self):
        return f"{self.choice(SCOPES)} {self.choice(AREAS)} {self.choice(TRAITS)}"

    def sentence(self):
        cause = self.choice(["is reached", "is unset", "changes", "is zero", "runs out"])
        return f"Workers {self.choice(VERBS)} the {self.topic()} when the {self.topic()} {cause}."

    def paragraph(self, sentences):
        return textwrap.fill(" ".join(self.sentence() for _ in range(sentences)), 100)

    def many(self, make, *planted):
        """`make(number)` until the size is reached, with the planted items at random places after the first third."""
        items, total = [], 0
        while total < self.size:
            items.append(make(len(items)))
            total += len(str(items[-1]))
        for item in planted:
            items.insert(self.randrange(len(items) // 3, len(items)), item)
        return items


def manual(size):
    writer = Writer(size)

    def section(name, default, text):
        return f"### {name}\n\n{text}\n\nDefault: `{default}`.\n"

    def setting(number):
        name = f"{writer.topic()} {number}".upper().replace(" ", "_")
        related = " See also `SESSION_IDLE_TIMEOUT`." if number % 25 == 3 else ""
        return section(name, writer.randrange(1, 900), writer.paragraph(3) + related)

    planted = [
        section("SESSION_IDLE_TIMEOUT", 1740, "Seconds after which a session that sees no request is closed."),
        section("ADMIN_SESSION_IDLE_TIMEOUT", 960, "Takes the place of `SESSION_IDLE_TIMEOUT` for administrators."),
        section("SESSION_IDLE_TIMEOUT_WARNING", 120, "Seconds before an idle session's end at which a banner shows."),
    ]
    text = "# Settings\n\n" + "\n".join(writer.many(setting, *planted))
    return Result(text, {"default": ["SESSION_IDLE_TIMEOUT", "1740"], "all": list(filter(None, text.splitlines()))})


def _snapshot(title, body):
    page = f"### Page\n- Page URL: https://shop.test/{title.lower()}\n- Page Title: {title}"
    return f"{page}\n### Snapshot\n```yaml\n- main [ref=e1]:\n{body}\n```\n"


def catalogue(size):
    writer, refs, buttons = Writer(size), (f"ref=e{number}" for number in itertools.count(2)), {}

    def card(name):
        buttons[name] = next(refs)
        return (
            f'  - article [{next(refs)}]:\n    - heading "{name}" [level=3] [{next(refs)}]\n'
            f"    - paragraph [{next(refs)}]: Goes well with our {writer.choice(MATERIALS).lower()} "
            f"{writer.choice(GOODS)}. Sent from {writer.choice(TOWNS)} in {writer.randint(2, 9)} days.\n"
            f"    - generic [{next(refs)}]: €{writer.randint(9, 120)}.90\n"
            f'    - button "Add to cart" [{buttons[name]}] [cursor=pointer]'
        )

    def product(_):
        return card(
            f"{writer.choice(MATERIALS)} {writer.choice(GOODS)} {writer.randint(1, 4)}.{writer.choice('025')} l"
        )

    planted = map(card, ["Copper kettle 1.7 l", "Lid for Copper kettle 1.7 l", "Steel kettle 1.7 l"])
    text = _snapshot("Kitchen", "\n".join(writer.many(product, *planted)))
    return Result(text, {"button": ["Copper kettle 1.7 l", buttons["Copper kettle 1.7 l"]]})


def shipments(size):
    writer, refs, rows = Writer(size), (f"[ref=e{number}]" for number in itertools.count(2)), []

    def row(role, cells):
        return f"    - row {next(refs)}:\n" + "\n".join(f'      - {role} "{cell}" {next(refs)}' for cell in cells)

    def shipment(number):
        status = writer.choice(["Late", "Late fee paid", "Delivered", "In transit"])
        rows.append((f"S-{number:05}", writer.choice(TOWNS), writer.choice(TOWNS), status))
        return row("cell", rows[-1])

    head = [f'  - table "Shipments" {next(refs)}:', row("columnheader", ["Shipment", "From", "To", "Status"])]
    text = _snapshot("Shipments", "\n".join([*head, *writer.many(shipment)]))
    return Result(text, {"late": [str(sum(cells[2:] == ("Ashby", "Late") for cells in rows))]})


def shop(size):
    terms = (
        "<article><h3>Returns</h3><p>Goods bought in a sale can be returned within <b>12 days</b>.</p>"
        "<p>Other goods can be returned within <b>45 days</b>. Gift cards cannot be returned.</p></article>"
        "<article><h3>Trade accounts</h3>"
        "<p>Pallets are returned within 90 days. Sale prices do not apply.</p></article>"
    )
    place = '<section id="garden">'
    return Result(shop_page(size, 1).replace(place, terms + place), {"sale": ["12 days"]})


def source(size):
    writer = Writer(size)

    def function(number):
        name, action = writer.topic().replace(" ", "_"), "refund_order" if number % 15 == 4 else "save_order"
        return (
            f'def {writer.choice(VERBS)}_{name}_{number}(order, amount):\n    """{writer.sentence()}"""\n'
            f"    if amount > settings.{name.upper()}:\n        return {action}(order, amount)\n    return None\n"
        )

    wanted = (
        'def refund_order(order, amount):\n    """Pay money back."""\n    if order.age_days > 45:\n'
        "        raise TooLate(order.id)\n\n    fee = 0 if order.is_faulty else amount * 0.035\n"
        "    ledger.credit(order.customer, amount - fee)\n    return amount - fee\n"
    )
    near = "def refund_order_line(line):\n    fee = line.price * 0.05\n    return refund_order(line.order, fee)\n"
    text = "from shop import ledger, settings\n\n\n" + "\n\n".join(writer.many(function, wanted, near))
    return Result(text, {"function": [line.strip() for line in wanted.splitlines() if line]})


def issues(size):
    writer, numbers = Writer(size), itertools.count(4000)

    def issue(title, assignee):
        return {
            "number": next(numbers),
            "title": title,
            "state": writer.choice(["open", "closed"]),
            "user": {"login": writer.choice(PEOPLE)},
            "assignee": {"login": assignee},
            "labels": writer.sample(["bug", "not-a-bug", "docs", "feature", "debug"], 2),
            "body": f"{writer.sentence()} {writer.sentence()}",
        }

    planted = [
        issue("Export drops the last row of a CSV file", "wanjiru"),
        issue("Import drops the first row of a CSV file", "tomasz"),
        issue("Export repeats the last row of a PDF file", "yusuf"),
    ]
    items = writer.many(lambda _: issue(f"{writer.choice(VERBS)} {writer.topic()}", writer.choice(PEOPLE)), *planted)
    answers = {"assignee": [planted[0]["title"], "wanjiru"]}
    answers["by ana"] = [str(sum(item["user"]["login"] == "ana" for item in items))]
    return Result(json.dumps({"total_count": len(items), "items": items}, separators=(",", ":")), answers)


def _orders(size):
    writer = Writer(size)

    def order(number):
        return {
            "id": 10_000 + number,
            "customer": f"{writer.choice(PEOPLE)}{writer.randrange(30)}",
            "town": writer.choice(TOWNS),
            "status": writer.choice(["paid", "unpaid", "refunded", "partly refunded"]),
            "cents": writer.randrange(100, 90_000),
        }

    return writer.many(order)


def orders_csv(size):
    orders = _orders(3 * size)  # A row takes a third of the characters of its record.
    text = "\n".join(",".join(map(str, row)) for row in [orders[0], *(order.values() for order in orders)])
    refunded = sum(order["cents"] for order in orders if (order["town"], order["status"]) == ("Ashby", "refunded"))
    return Result(text, {"refunded": [str(refunded)]})


def orders_rows(size):
    orders, paid = _orders(size), collections.Counter()
    for order in orders:
        if order["status"] == "paid":
            paid[order["customer"]] += order["cents"]
    return Result(repr(orders), {"best": list(map(str, paid.most_common(1)[0]))})


def log(size):
    writer = Writer(size)

    def failure(order, cause):
        trace = f'Traceback (most recent call last):\n  File "pay.py", line 88, in charge\n{cause}'
        return f"ERROR billing: payment failed for ORD-{order}\n{trace}"

    def entry(_):
        order = writer.randrange(50_000, 99_999)
        usual = f"INFO http: GET /orders/ORD-{order} 200 in {writer.randrange(900)} ms"
        retry = f"WARNING billing: ERROR from the gateway for ORD-{order}, will retry"
        mail = f"ERROR mail: receipt for ORD-{order} bounced"
        return writer.choices([usual, retry, mail, failure(order, "GatewayTimeout: no answer")], [90, 4, 3, 3])[0]

    planted = [failure(48213, "CardExpired: valid until 02/26"), failure(482130, "CardDeclined: no funds")]
    entries = writer.many(entry, *planted, *["INFO http: GET /orders/ORD-48213 200 in 31 ms"] * 4)
    text = "\n".join(
        f"2026-03-04 {second // 3600:02}:{second // 60 % 60:02}:{second % 60:02} {entry}"
        for second, entry in enumerate(entries)
    )
    errors = sum(entry.startswith("ERROR") for entry in entries)
    return Result(text, {"cause": ["ORD-48213", "CardExpired"], "errors": [str(errors)]})


def diff(size):
    writer = Writer(size)

    def file(path, *changes):
        hunks = "".join(
            f"@@ -{40 * place},3 +{40 * place},3 @@\n # {writer.sentence()}\n-{old}\n+{new}\n # {writer.sentence()}\n"
            for place, (old, new) in enumerate(changes, 1)
        )
        return f"diff --git a/{path} b/{path}\nindex 62f1a00..a938325 100644\n--- a/{path}\n+++ b/{path}\n{hunks}"

    def other(number):
        names = [writer.topic().upper().replace(" ", "_") for _ in range(3)]
        changes = [(f"{name} = {writer.randrange(50)}", f"{name} = {writer.randrange(50, 99)}") for name in names]
        return file(f"src/{writer.choice(AREAS)}/{writer.choice(SCOPES)}_{number}.py", *changes)

    changes = [("ATTEMPTS = 3", "ATTEMPTS = 7"), ("JITTER = False", "JITTER = True")]
    near = [file(path, ("ATTEMPTS = 3", "ATTEMPTS = 4")) for path in ("src/mail/retry.py", "tests/billing/retry.py")]
    text = "".join(writer.many(other, file("src/billing/retry.py", *changes), *near))
    return Result(text, {"file": ["ATTEMPTS = 7", "JITTER = True"]})


def commits(size):
    writer = Writer(size)

    def commit(subject):
        author = writer.choice(PEOPLE)
        return (
            f"commit {writer.getrandbits(160):040x}\nAuthor: {author.title()} <{author}@shop.test>\n"
            f"Date:   Mon Mar 2 10:00:00 2026 +0000\n\n    {subject}\n\n    {writer.sentence()}\n"
        )

    planted = [commit(f"{start} the database pool size") for start in ("Double", "Document", "Test doubling")]
    others = writer.many(lambda _: commit(f"{writer.choice(VERBS).title()} the {writer.topic()}"), *planted)
    return Result("\n".join(others), {"commit": [planted[0].split()[1][:7], "Double the database pool size"]})
