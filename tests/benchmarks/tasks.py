"""The tasks, with what a model would send on each side. A side stops as soon as it has read the answer."""

from collections.abc import Callable
from dataclasses import dataclass

from tests.benchmarks import material

GROUPS = ORDINARY, LARGE, UNFAVOURABLE = "Ordinary", "Large", "Unfavourable"


@dataclass(frozen=True)
class Task:
    group: str
    title: str
    make: Callable[[int], material.Result]
    size: int
    question: str
    """A key of the result's answers."""
    queries: tuple[str, ...]
    commands: tuple[str, ...] = ()
    """For a result that the client saves, as `result`. They are written with its preview in view."""
    guesses: tuple[str, ...] = ()
    """What `find` starts with, where a model that has not seen the result could not write the queries."""
    is_computed: bool = False
    """The answer is a figure that stands nowhere in the result, so the same digits in a preview are no answer."""


def _at_both_sizes(title, make, sizes, question, query, command, **options):
    for group, size in zip((ORDINARY, LARGE), sizes, strict=True):
        yield Task(group, title, make, size, question, (query,), (command,), **options)


WRONG_WORDS = ("inactivity logout", "idle session timeout", "read: SESSION_IDLE_TIMEOUT")

TASKS = [
    *_at_both_sizes(
        "Manual: a setting's default",
        material.manual,
        (30_000, 200_000),
        "default",
        "SESSION_IDLE_TIMEOUT",
        "grep -A6 '^#.* SESSION_IDLE_TIMEOUT$' result",
    ),
    *_at_both_sizes(
        "Snapshot: a product's button",
        material.catalogue,
        (40_000, 300_000),
        "button",
        "Copper kettle 1.7 l",
        "grep -i -A4 'copper kettle 1.7' result",
    ),
    *_at_both_sizes(
        "Source: read a function",
        material.source,
        (35_000, 250_000),
        "function",
        "read: refund_order",
        r"awk '/^(def|class) /{on=/^def refund_order\(/} on' result",
    ),
    *_at_both_sizes(
        "Log: why a payment failed",
        material.log,
        (20_000, 2_000_000),
        "cause",
        "ORD-48213 failed",
        "grep -w -A5 'ERROR.*ORD-48213' result",
    ),
    *_at_both_sizes(
        "Diff: the changes to one file",
        material.diff,
        (30_000, 400_000),
        "file",
        "read: src/billing/retry.py",
        "awk '/^diff --git/{on=($3==\"a/src/billing/retry.py\")} on' result",
    ),
    *_at_both_sizes(
        "Commits: which one doubled the pool",
        material.commits,
        (16_000, 300_000),
        "commit",
        "double database pool size",
        "grep -i -B4 'doubl.*pool' result",
    ),
    *_at_both_sizes(
        "JSON: who has an issue",
        material.issues,
        (40_000, 600_000),
        "assignee",
        "export CSV last row",
        """jq -c '.items[] | select(.title | test("csv"; "i")) | [.number, .title, .assignee.login]' result""",
    ),
    Task(
        LARGE,
        "Snapshot: count a table's rows",
        material.shipments,
        250_000,
        "late",
        ("""sql: select count(*) from t where "To" = 'Ashby' and Status = 'Late'""",),
        (
            """awk -F'"' '/- row/{n=0} /- cell/{c[++n]=$2; """
            """k+=n==4 && c[3]=="Ashby" && $2=="Late"} END{print k}' result""",
        ),
        guesses=("sql: select * from t limit 3",),
        is_computed=True,
    ),
    Task(
        LARGE,
        "HTML: the time to return sale goods",
        material.shop,
        500_000,
        "sale",
        ("return sale days",),
        ("sed 's/<[^>]*>//g' result | grep -oiE '.{0,80}return.{0,80}' | grep -i sale | head",),
    ),
    Task(
        LARGE,
        "CSV: a sum over known columns",
        material.orders_csv,
        2_000_000,
        "refunded",
        ("sql: select sum(cents) from t where town = 'Ashby' and status = 'refunded'",),
        ("""awk -F, '$3=="Ashby" && $4=="refunded"{s+=$5} END{printf "%d\\n", s}' result""",),
        is_computed=True,
    ),
    Task(
        LARGE,
        "Database rows: the best customer",
        material.orders_rows,
        200_000,
        "best",
        ("sql: select customer, sum(cents) from t where status = 'paid' group by 1 order by 2 desc limit 1",),
        (
            """tr "'" '"' < result | jq -c 'map(select(.status == "paid")) | group_by(.customer)"""
            " | map([.[0].customer, (map(.cents) | add)]) | max_by(.[1])'",
        ),
        is_computed=True,
    ),
    Task(
        LARGE,
        "Log: count the errors",
        material.log,
        2_000_000,
        "errors",
        ("sql: select count(*) from t where level = 'ERROR'",),
        ("""awk '$3=="ERROR"' result | wc -l""",),
        is_computed=True,
    ),
    Task(UNFAVOURABLE, "A small result", material.issues, 1, "assignee", ("export CSV last row",)),
    Task(
        UNFAVOURABLE,
        "Needed whole, found out after a search",
        material.manual,
        30_000,
        "all",
        ("read: all",),
        guesses=("session settings",),
    ),
    Task(
        UNFAVOURABLE,
        "Needed whole, known beforehand",
        material.manual,
        80_000,
        "all",
        ("read: all",),
        ("sed -n 1,900p result", "sed -n '901,$p' result"),
    ),
    Task(UNFAVOURABLE, "The wrong words first", material.manual, 30_000, "default", WRONG_WORDS),
    Task(
        UNFAVOURABLE,
        "The wrong words first",
        material.manual,
        200_000,
        "default",
        WRONG_WORDS,
        ("grep -iE 'log ?out|inactiv' result | head", "grep -i -A4 '^#.*idle' result"),
    ),
    Task(
        UNFAVOURABLE,
        "A column's name guessed wrongly",
        material.issues,
        600_000,
        "by ana",
        ("""sql: select count(*) from t where "user".login = 'ana'""",),
        ("""jq '[.items[] | select(.user.login == "ana")] | length' result""",),
        guesses=("sql: select count(*) from t where author = 'ana'",),
        is_computed=True,
    ),
]
