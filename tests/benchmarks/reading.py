"""Calls made and characters read until a task's answer has been read, with the proxy and without."""

import functools
import json
import re
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from tests.benchmarks.contenders import CLIENT_CHARS, TOOL
from tests.benchmarks.tasks import GROUPS, TASKS
from tests.support.wire import SERVER, proxy, response_id, text_of

PREVIEW_CHARS = 2000
"""What Claude Code shows of a result that it saves to a file."""

SIDES = SHELL, FIND, SUMMARY = "No proxy", "With `find`", "Without `find`"


class Cost(NamedTuple):
    calls: int
    characters: int


def _in_a_shell(task, file):
    text = file.read_text()
    yield text if len(text) <= CLIENT_CHARS else text[:PREVIEW_CHARS]
    for command in task.commands:
        done = subprocess.run(command, shell=True, cwd=file.parent, capture_output=True, text=True)
        assert not done.stderr, done.stderr
        assert len(done.stdout) <= CLIENT_CHARS, command
        yield done.stdout


def _proxy(folder, *options):
    """A fresh one, which has no earlier result to compare with, and no semantic model."""
    env = {"HOME": str(folder), "HF_HUB_CACHE": str(folder)}
    return proxy(*options, server=[*SERVER, json.dumps([TOOL])], env=env)


def _through_the_proxy(file, find, queries):
    with _proxy(file.parent) as client:
        first = client.call("read", file=str(file), **({"find": find} if find else {}))
        yield (reply := text_of(first))
        for query in queries:
            yield (reply := client.search(response_id(first), query))
        # The queries are spent, so what is missing is the rest of a long reading.
        while more := re.search(r"offset=(\d+)", reply.splitlines()[-1]):
            yield (reply := client.search(response_id(first), [find, *queries][-1], offset=int(more[1])))


def replies(task, side, file):
    if side == SHELL:
        return _in_a_shell(task, file)
    if side == SUMMARY:
        return _through_the_proxy(file, None, task.queries)
    find, *queries = *task.guesses, *task.queries
    return _through_the_proxy(file, find, queries)


def cost(task, side):
    text, answers = task.make(task.size)
    missing, read = answers[task.question], []
    # What comes before the program that computes the answer cannot hold it.
    blind_calls = (len(task.guesses) if side == FIND else 1) if task.is_computed else 0
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder) / "result").write_text(text)
        for reply in (conversation := replies(task, side, file)):
            read.append(reply)
            if len(read) > blind_calls:
                missing = [fact for fact in missing if not _holds(reply, fact)]
            if not missing:
                conversation.close()
                return Cost(len(read), sum(map(len, read)))
    raise AssertionError(f"{task.title}, {side}: {missing[:3]} is not in {[reply[-1500:] for reply in read]}")


def _holds(reply, fact):
    """A figure must stand alone: 17 is not read in 170."""
    return re.search(rf"(?<![\w.]){fact}(?!\w)", reply) if fact.isdigit() else fact in reply


@functools.cache
def costs():
    return {task: [cost(task, side) for side in SIDES] for task in TASKS}


def _cell(calls, characters):
    return f"{calls} / {characters:,}"


def _sums(groups):
    """Each side's cost over the tasks of these groups."""
    chosen = [sides for task, sides in costs().items() if task.group in groups]
    return [Cost(*map(sum, zip(*side, strict=True))) for side in zip(*chosen, strict=True)]


def totals():
    def row(label, groups):
        count = sum(task.group in groups for task in TASKS)
        return [label, str(count), *(_cell(*total) for total in _sums(groups))]

    rows = [*(row(group, [group]) for group in GROUPS), row("All", GROUPS)]
    return ["Calls / characters read", "Tasks", *SIDES], rows


def panels():
    names = [side.replace("`", "") for side in SIDES]
    titles = [f"Calls, in {len(TASKS)} scripted tasks", "Characters read"]
    figures = zip(*_sums(GROUPS), strict=True)
    return {title: dict(zip(names, values, strict=True)) for title, values in zip(titles, figures, strict=True)}


def each_task():
    rows = []
    for task, (shell, *ours) in sorted(costs().items(), key=lambda item: GROUPS.index(item[0].group)):
        cells = [
            f"**{_cell(*own)}**" if own.calls > shell.calls or own.characters > shell.characters else _cell(*own)
            for own in ours
        ]
        size = f"{len(task.make(task.size).text) / 1000:,.0f}"
        rows.append([f"{task.group}. {task.title}", size, _cell(*shell), *cells])
    return ["Task", "KB", *SIDES], rows


def definitions():
    def length(tools):
        shown = [{key: tool[key] for key in ("name", "description", "inputSchema") if key in tool} for tool in tools]
        return len(json.dumps(shown, separators=(",", ":"), ensure_ascii=False))

    with tempfile.TemporaryDirectory() as folder, _proxy(folder) as full, _proxy(folder, "--tools", "minimal") as few:
        return ["Added to the tool list", "Characters"], [
            ["Our six tools", length(full.tools[1:])],
            ["With `--tools minimal`", length(few.tools[1:])],
            ["`find`, on each of the server's tools that gets it", length(full.tools[:1]) - length([TOOL])],
        ]
