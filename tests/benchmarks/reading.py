"""What the model gets for what it reads. Each function gives a table, as a header and rows."""

import json
import statistics

from tests.benchmarks.contenders import DIRECT, GOVERNOR, JMUNCH, OURS, running
from tests.benchmarks.speed import CLIENT_CHARS, SEED
from tests.support.payloads import ANSWER, FORMATS, QUESTION, payload
from tests.tools.measures import count

_READ_CHARS = 4000


def answers():
    """One search of 300 KB in each format: with a word as it stands, and with the words in another order and form."""
    rows = []
    for name in (OURS, JMUNCH, GOVERNOR):
        answered, read = {"chargeback": [], QUESTION: []}, []
        for kind in FORMATS:
            with running(name) as proxy:
                _, summary = proxy.fetch(payload(kind, 300_000, SEED))
                for query, outcomes in answered.items():
                    _, reply = proxy.ask(summary, query) or (0, "")
                    fits = max(len(summary), len(reply)) <= CLIENT_CHARS
                    seen = summary[:_READ_CHARS] + reply[:_READ_CHARS]
                    outcomes.append(fits and "chargeback" in seen and ANSWER in seen)
                    read.append(count(summary) + count(reply))
        rates = [f"{sum(outcomes)} of {len(outcomes)}" for outcomes in answered.values()]
        rows.append([name, *rates, statistics.mean(read)])
    return ["", "Answered: one word", "Answered: other word forms", "Mean tokens read"], rows


def _browse():
    page = payload("playwright", 250_000, SEED)
    yield page, [("disputed chargeback", "text")]
    for click in range(1, 5):
        toast = f"  - alert [ref=e{90_000 + click}]: {click} in your cart\n"
        after = page.replace("Add to cart", "Remove", click).replace("- main [ref=e1]:\n", "- main [ref=e1]:\n" + toast)
        yield after, [("remove", "text")] * (click == 4)


def _review():
    searches = [("disputed chargeback", "text"), ("file_case limit", "text"), (r"^\+.*ValueError\('order", "regex")]
    yield payload("diff", 400_000, SEED), searches


def _analyse():
    programs = ["group_by(.status) | map([.[0].status, (map(.total) | add)])", "sort_by(-.total) | .[:5]"]
    yield payload("csv", 500_000, SEED), [*((program, "jq") for program in programs), ("chargeback", "text")]


def _small_results():
    for number in range(20):
        yield payload("json", 1200, number), []


def tasks():
    def tokens_read(name, task):
        with running(name) as proxy:
            shown = [{key: tool.get(key) for key in ("name", "description", "inputSchema")} for tool in proxy.tools]
            read = [json.dumps(shown, separators=(",", ":"))]
            for text, searches in task():
                read.append(summary := proxy.fetch(text)[1])
                for query, mode in searches if name == OURS else ():
                    read += [summary[:40] + query, proxy.ask(summary, query, mode=mode)[1]]
            return sum(map(count, read))

    rows = []
    for title, task in (
        ("Browsing: five snapshots of 250 KB, two searches", _browse),
        ("Reviewing a diff of 400 KB: three searches", _review),
        ("Analysing 500 KB of rows: three searches", _analyse),
        ("Twenty results of 1.2 KB", _small_results),
    ):
        bare, ours = tokens_read(DIRECT, task), tokens_read(OURS, task)
        rows.append([title, bare, ours, f"{ours / bare - 1:+.1%}"])
    return ["Task", "Tokens without", "Tokens with", "Change"], rows
