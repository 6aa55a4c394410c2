"""Time and memory. Each function gives a table, as a header and rows."""

import contextlib
import functools
import re
import statistics
import time
from collections import defaultdict

from tests.benchmarks.contenders import DIRECT, GOVERNOR, JMUNCH, OURS, running
from tests.support.payloads import ANSWER, FORMATS, QUESTION, payload

SIZES = {"100 KB": 100_000, "1.3 MB": 1_300_000, "13 MB": 13_000_000, "50 MB": 50_000_000}
CLIENT_CHARS = 50_000
SEED = 11

_payload = functools.lru_cache(12)(lambda kind, size: payload(kind, size, SEED))


def medians(rounds, measure, *args):
    samples = defaultdict(list)
    for _ in range(rounds):
        for key, value in measure(*args):
            samples[key].append(value)
    return {key: statistics.median(values) for key, values in samples.items()}


def _rounds(size):
    return 3 if size < SIZES["50 MB"] else 1


def beside_peers():
    names = (DIRECT, OURS, JMUNCH, GOVERNOR)
    figures = medians(3, lambda: (((label, name), value) for name in names for label, value in _relay(name)))
    labels = dict.fromkeys(label for label, name in figures if name == OURS)
    return ["", *names], [[label, *(figures.get((label, name)) for name in names)] for label in labels]


def _relay(name):
    with running(name) as proxy:
        yield "Start to tool list, ms", 1000 * (proxy.received_at - proxy.started_at)
        yield "A small call, ms", statistics.median(proxy.timed("read", text="x" * 200)[0] for _ in range(2000))
        if name != DIRECT:
            yield "Memory after small calls, MB", proxy.megabytes()
    for label, size in list(SIZES.items())[1:]:
        with contextlib.suppress(EOFError, OSError, KeyError), running(name) as proxy, proxy.watched() as readings:
            milliseconds, summary = proxy.fetch(_payload("json", size))
            if name != DIRECT and len(summary) > CLIENT_CHARS:
                continue
            yield f"{label} of JSON: result or summary, ms", milliseconds
            if (found := proxy.ask(summary, "chargeback")) and ANSWER in found[1]:
                yield f"{label}: with the first search, ms", milliseconds + found[0]
            if name != DIRECT:
                yield f"{label}: peak memory, MB", max([*readings, proxy.megabytes()])


def formats():
    def measure(kind, size):
        with running(OURS) as proxy:
            milliseconds, summary = proxy.fetch(_payload(kind, size))
            yield "summary", milliseconds
            milliseconds, reply = proxy.ask(summary, QUESTION)
            assert ANSWER in reply, (kind, size, reply)
            yield "search", milliseconds

    def cell(kind, size):
        return "{summary:,.0f} + {search:,.0f}".format(**medians(_rounds(size), measure, kind, size))

    return ["Format", *SIZES], [[kind, *(cell(kind, size) for size in SIZES.values())] for kind in FORMATS]


def _by_size(title, measure):
    columns = [medians(_rounds(size), measure, size) for size in SIZES.values()]
    return [title, *SIZES], [[label, *(column[label] for column in columns)] for label in columns[0]]


def modes():
    searches = {
        "`text`, a second search": ("json", "text", "chargeback"),
        "`text`, a word in every record": ("json", "text", "status"),
        "`regex`": ("json", "regex", r"charge\w+ was"),
        "`jsonpath`": ("json", "jsonpath", f'$.orders[?@.case=="{ANSWER}"].id'),
        "`jq` on JSON": ("json", "jq", ".orders | group_by(.status) | map(length)"),
        "`jq` on CSV": ("csv", "jq", "map(.total) | add"),
        "`css`": ("html", "css", "form input[required]"),
    }

    def measure(size):
        for label, (kind, mode, query) in searches.items():
            with running(OURS) as proxy:
                _, summary = proxy.fetch(_payload(kind, size))
                if mode == "text":
                    proxy.ask(summary, "disputed")
                milliseconds, reply = proxy.ask(summary, query, mode=mode)
                assert re.match("[1-9]", reply), (label, size, reply)
                yield label, milliseconds

    return _by_size("Mode", measure)


def tools_and_commands():
    def measure(size):
        with running(OURS) as proxy:
            text = _payload("json", size)
            stored = re.search(r"resp_\w+", proxy.fetch(text)[1])[0]
            (file := proxy.home / "orders.json").write_text(text)
            for tool in ("get_chunk", "list_responses", "get_response_info", "refresh_response"):
                yield f"`{tool}`", proxy.timed(tool, response_id=stored, chunk_number=3)[0]
            commands = {
                "list": ["list"],
                "stats": ["stats"],
                "show": ["show", stored],
                "show --raw": ["show", stored, "--raw"],
                "query ID": ["query", stored, QUESTION],
                "query FILE": ["query", file, QUESTION],
            }
            for label, args in commands.items():
                yield f"`mcp-cache {label}`", proxy.command(*args)
            yield "`delete_response`", proxy.timed("delete_response", response_id=stored)[0]
            proxy.fetch(text)
            yield "`mcp-cache clear`", proxy.command("clear")

    return _by_size("Tool or command", measure)


def set_up():
    def measure():
        with running(OURS) as proxy:
            (proxy.home / ".claude.json").write_text('{"mcpServers": {"files": {"command": "npx", "args": ["x"]}}}')
            for args in (["wrap", "--yes"], ["doctor"], ["unwrap", "--yes"], ["demo"]):
                yield f"`mcp-cache {args[0]}`", proxy.command(*args)

    figures = medians(3, measure)
    return list(figures), [list(figures.values())]


def memory_at_rest():
    loads = {
        "50 MB of JSON": [("json", "50 MB")],
        "A snapshot of 13 MB": [("playwright", "13 MB")],
        "13 MB each of JSON, HTML, a snapshot and XML": [
            (kind, "13 MB") for kind in ("json", "html", "playwright", "xml")
        ],
    }
    with contextlib.ExitStack() as stack:
        proxies = {label: stack.enter_context(running(OURS)) for label in loads}
        time.sleep(1)
        rows = {label: [label, proxy.megabytes()] for label, proxy in proxies.items()}
        for label, proxy in proxies.items():
            for kind, size in loads[label]:
                _, summary = proxy.fetch(_payload(kind, SIZES[size]))
                for query in (QUESTION, "/chargeback/"):
                    proxy.ask(summary, query)
            rows[label].append(proxy.megabytes())
        time.sleep(60)
        header = ["Stored and searched", "Before, MB", "Right after", "A minute later"]
        return header, [[*rows[label], proxy.megabytes()] for label, proxy in proxies.items()]
