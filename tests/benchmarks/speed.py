"""Time and memory of the running proxy. Each function gives a table, as a header and rows."""

import contextlib
import re
import statistics
import time

from tests.benchmarks.contenders import CLIENT_CHARS, DIRECT, GOVERNOR, JMUNCH, OURS, running
from tests.benchmarks.sizes import IS_TRIAL, LARGE, MEDIUM, SMALL, generated, medians, rounds
from tests.support.payloads import ANSWER, FORMATS, QUESTION

_REST_SECONDS = 0 if IS_TRIAL else 60


def beside_peers():
    names = (DIRECT, OURS, JMUNCH, GOVERNOR)
    figures = medians(rounds(), lambda: (((label, name), value) for name in names for label, value in _relay(name)))
    labels = dict.fromkeys(label for label, name in figures if name == OURS)
    return ["", *names], [[label, *(figures.get((label, name)) for name in names)] for label in labels]


def _relay(name):
    with running(name) as proxy:
        yield "Start to tool list, ms", 1000 * (proxy.received_at - proxy.started_at)
        yield "A small call, ms", statistics.median(proxy.timed("read", text="x" * 200)[0] for _ in range(2000))
        if name != DIRECT:
            yield "Memory after small calls, MB", proxy.megabytes()
    peer_failures = () if name == OURS else (EOFError, OSError, KeyError)
    for size in (MEDIUM, LARGE):
        with contextlib.suppress(*peer_failures), running(name) as proxy, proxy.watched() as readings:
            milliseconds, summary = proxy.fetch(generated("json", size))
            if name != DIRECT and len(summary) > CLIENT_CHARS:
                continue
            yield f"{size} of JSON: result or summary, ms", milliseconds
            if (found := proxy.ask(summary, "chargeback")) and ANSWER in found[1]:
                yield f"{size}: with the first search, ms", milliseconds + found[0]
            if name != DIRECT:
                yield f"{size}: peak memory, MB", max([*readings, proxy.megabytes()])


def formats():
    def measure(kind, size):
        with running(OURS) as proxy:
            milliseconds, summary = proxy.fetch(generated(kind, size))
            yield "summary", milliseconds
            milliseconds, reply = proxy.ask(summary, QUESTION)
            assert ANSWER in reply, (kind, size, reply)
            yield "search", milliseconds

    def column(size):
        # Every ratio rests on JSON's figure, so that one is a median at each size.
        times = {kind: medians(rounds(SMALL if kind == "json" else size), measure, kind, size) for kind in FORMATS}
        json_ms = sum(times["json"].values())
        return [
            f"{ms['summary']:,.0f} + {ms['search']:,.0f} ({sum(ms.values()) / json_ms:.1f}×)" for ms in times.values()
        ]

    sizes = (SMALL, MEDIUM, LARGE)
    return ["Format", *sizes], list(zip(FORMATS, *map(column, sizes), strict=True))


def tools_and_commands():
    def measure(size):
        with running(OURS) as proxy:
            text = generated("json", size)
            stored = re.search(r"resp_\w+", proxy.fetch(text)[1])[0]
            yield "`get_chunk`", proxy.timed("get_chunk", response_id=stored, chunk_number=3)[0]
            yield "`list_responses`", proxy.timed("list_responses")[0]
            for tool in ("get_response_info", "refresh_response"):
                yield f"`{tool}`", proxy.timed(tool, response_id=stored)[0]
            commands = {
                "list": ["list"],
                "stats": ["stats"],
                "show": ["show", stored],
                "show --raw": ["show", stored, "--raw"],
                "query ID": ["query", stored, QUESTION],
            }
            for label, args in commands.items():
                yield f"`mcp-cache {label}`", proxy.command(*args)[0]
            yield "`delete_response`", proxy.timed("delete_response", response_id=stored)[0]
            proxy.fetch(text)
            yield "`mcp-cache clear`", proxy.command("clear")[0]

    small, large = (medians(rounds(size), measure, size) for size in (SMALL, LARGE))
    return ["Tool or command", SMALL, LARGE], [[label, small[label], large[label]] for label in small]


def set_up():
    def measure():
        with running(OURS) as proxy:
            (proxy.home / ".claude.json").write_text('{"mcpServers": {"files": {"command": "npx", "args": ["x"]}}}')
            for args in (["wrap", "--yes"], ["doctor"], ["unwrap", "--yes"], ["demo"]):
                yield f"`mcp-cache {args[0]}`", proxy.command(*args)[0]

    figures = medians(rounds(), measure)
    return list(figures), [list(figures.values())]


def memory_at_rest():
    loads = {
        f"{LARGE} of JSON": [generated("json", LARGE)],
        "13 MB each of JSON, HTML, a snapshot and XML": [
            generated(kind, "13 MB") for kind in ("json", "html", "playwright", "xml")
        ],
    }
    with contextlib.ExitStack() as stack:
        proxies = {label: stack.enter_context(running(OURS)) for label in loads}
        time.sleep(1)
        rows = {label: [label, proxy.megabytes()] for label, proxy in proxies.items()}
        for label, proxy in proxies.items():
            with proxy.watched() as readings:
                for text in loads[label]:
                    _, summary = proxy.fetch(text)
                    for query in (QUESTION, "/chargeback/"):
                        proxy.ask(summary, query)
            rows[label] += [max(readings), readings[-1]]
        _prepare_results_until(time.monotonic() + _REST_SECONDS)
        header = ["Stored and searched", "Before, MB", "Peak", "Right after", "A minute later"]
        return header, [[*rows[label], proxy.megabytes()] for label, proxy in proxies.items()]


def _prepare_results_until(deadline):
    """Nothing is timed while the proxies rest, so the wait serves the tables that follow."""
    margin_seconds = 8  # More than any one result takes.
    for kind in FORMATS:
        if time.monotonic() + margin_seconds < deadline:
            generated(kind, LARGE)
    time.sleep(max(0, deadline - time.monotonic()))
