"""Commits and diffs, against what git itself counts in a seeded repository."""

import random
import subprocess

import pytest

from tests.formats.text.reading import outline, read, rows
from tests.real import programs

NAMES = ["a.txt", "src/b c.sql", "src/deep/é.py", "src/deep/x b/y", "empty", "logo.bin"]
LINES = ["-- note", "++ count", "--- a/x", "+++ b/x", "@@ -1 +1 @@", "commit 1234567", "diff --git a/x b/x", "", "- "]
STATUSES = {"A": "added", "D": "deleted", "M": "modified", "R": "renamed"}


@pytest.fixture(scope="module")
def git(tmp_path_factory):
    folder, chance = tmp_path_factory.mktemp("repository"), random.Random(5)

    def run(*words, **variables):
        who = ["-c", "user.name=Zoë O'Neil", "-c", "user.email=zoe@example.org"]
        env = {"HOME": str(folder), "GIT_CONFIG_NOSYSTEM": "1", **variables}
        return subprocess.check_output([programs.git(), *who, *words], cwd=folder, env=env, encoding="utf-8")

    run("init", "--quiet")
    for number in range(12):
        for name in chance.sample(NAMES, 3):
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.exists() and chance.random() < 0.5:
                path.rename(folder / f"moved-{number}") if chance.random() < 0.5 else path.unlink()
            else:
                text = "".join(f"{chance.choice([*LINES, name])}\n" for _ in range(chance.randrange(30)))
                path.write_bytes({"empty": b"", "logo.bin": b"\0" + chance.randbytes(9)}.get(name, text.encode()))
        run("add", "--all")
        message = f"Step {number}\n\ncommit {'5e' * 20} upstream.\n\nAuthor: nobody"
        day = f"2026-03-{(number * 5) % 12 + 10}T10:00:00+00:00"
        run("commit", "--quiet", "--allow-empty", "--message", message, GIT_AUTHOR_DATE=day)
    return run


@pytest.mark.parametrize("back", range(11))
def test_a_diffs_files_are_those_that_git_counts(git, back):
    between = (f"HEAD~{back + 1}", f"HEAD~{back}")
    unquoted = ("-c", "core.quotePath=false", "diff", *between)
    statuses, counts = (git(*unquoted, flag).splitlines() for flag in ("--name-status", "--numstat"))
    # The diff of a mere rename does not say whether the file is binary.
    counts = ["0\t0" if status.startswith("R100") else count for status, count in zip(statuses, counts, strict=True)]
    expected = [
        (status.split("\t")[-1], STATUSES[status[0]], *(None if n == "-" else int(n) for n in count.split("\t")[:2]))
        for status, count in zip(statuses, counts, strict=True)
    ]
    found = rows(git("diff", *between))
    assert [(row["path"], row["status"], row["added"], row["removed"]) for row in found] == expected


@pytest.mark.parametrize(
    "flags", ["", "--format=fuller", "--date=iso", "--date=rfc", "--stat", "--decorate", "--patch"]
)
def test_a_logs_commits_are_those_that_git_has(git, flags):
    log = git("log", *flags.split())
    found = rows(log, -1)
    assert [row["hash"] for row in found] == git("log", "--format=%H").split()
    assert {row["author"] for row in found} == {"Zoë O'Neil"}
    assert found[0]["message"] == git("log", "-1", "--format=%B").strip()
    assert "12 commits" in outline(log)
    assert flags == "--patch" or "from 2026-03-10 to 2026-03-21" in outline(log)
    assert [text.count("Step ") for text in read(log, found[3]["hash"][:7])] == [1]


def test_a_log_of_one_line_each_is_counted(git):
    assert [row["subject"] for row in rows(git("log", "--oneline"))] == [f"Step {n}" for n in reversed(range(12))]


def test_the_git_servers_spelling_and_signatures():
    entry = (
        "Commit: {0:07x}\ngpg: Good signature\nAuthor: Al\nDate: 2026-03-0{0} 10:00:00+00:00\nMessage: Fix {0}\n\n{1}\n"
    )
    log = "Commit history:\n" + "".join(entry.format(n, "commit abcdef1\nAuthor: Quoted\n") for n in (2, 1, 3))
    assert [row["subject"] for row in rows(log)] == ["Fix 2", "Fix 1", "Fix 3"]
    assert "3 commits, from 2026-03-01 to 2026-03-03" in outline(log)


def test_files_are_read_by_name_folder_or_pattern():
    file = "--- a/{0}\n+++ b/{0}\n@@ -1 +1 @@\n--- old\n+++ new\n context".format
    one, two, three = map(file, ("src/a.py", "src/json/b.py", "src/json/c.py"))
    diff = "\n".join((one, two, three))
    assert read(diff, "a.py") == read(diff, "b/src/a.py") == [one]
    assert read(diff, "src/json/*") == read(diff, "src/json") == [two, three]
    assert [(row["added"], row["removed"]) for row in rows(diff)] == [(1, 1)] * 3
