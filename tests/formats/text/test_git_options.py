"""What git itself prints under its options, of a history with a merge."""

import os
import subprocess

import pytest

from mcp_cache_proxy.formats.unwrap import document_of
from tests.formats.text.reading import read, rows

SUBJECT = "Add line {} to the notes, under a subject that is long enough to be wrapped in a mail"


@pytest.fixture(scope="module")
def git(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repository")
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}

    def run(*args):
        command = ["git", "-c", "user.name=Zoë", "-c", "user.email=z@example.org", *args]
        return subprocess.run(command, cwd=folder, env=env, check=True, capture_output=True, encoding="utf-8").stdout

    run("init", "-b", "main")
    for number in range(10):
        if number in (6, 8):
            run("checkout", *(("-b", "side") if number == 6 else ("main",)))
        (folder / f"my notes {number}.txt").write_text("one\ntwo\n")
        run("add", ".")
        run("commit", "-m", f"{SUBJECT.format(number)}\n\n* It is due.")
    run("merge", "side", "-m", "Merge")
    return run


@pytest.mark.parametrize(
    "command",
    ["log --graph", "log --graph -p", "log --graph --oneline --decorate", "log --oneline --stat", "format-patch"],
)
def test_every_commit_is_a_row_and_a_place(git, command):
    text = git(*command.split(), *(("--stdout", "--root", "HEAD") if command == "format-patch" else ()))
    commits = [row for row in rows(text, -1) if "Merge" not in row["subject"]]
    assert sorted(row["subject"].removeprefix("(side) ") for row in commits) == list(map(SUBJECT.format, range(10)))
    if "oneline" not in command:
        assert {(row["author"], row["message"].partition("\n\n")[2]) for row in commits} == {("Zoë", "* It is due.")}
    assert "Add line 7" in read(text, git("rev-parse", "--short", "side").strip())[0]


@pytest.mark.parametrize("options", ["", "--no-prefix", "--src-prefix=i/ --dst-prefix=w/"])
def test_a_path_has_no_prefix(git, options):
    assert [row["path"] for row in rows(git("diff", *options.split(), "side~", "side"))] == ["my notes 7.txt"]


def test_counts_that_disagree_with_the_hunks_are_called_doubtful(git):
    whole = git("diff", "side~", "side")
    assert not document_of([whole]).tables[0].caveats
    for text in (whole.removesuffix("+two\n"), git("diff", "--word-diff", "side~", "side")):
        assert "miscounted" in document_of([text]).tables[0].caveats[0]
