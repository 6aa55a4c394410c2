"""Commit logs, as git and the git server print them."""

import re
from collections import Counter
from collections.abc import Container, Iterable
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from mcp_cache_proxy.documents.address import Name
from mcp_cache_proxy.documents.part import Focus, Passage, Trail
from mcp_cache_proxy.documents.sections import Sectioned
from mcp_cache_proxy.formats.looks import HEAD_CHARS
from mcp_cache_proxy.support.units import plural
from mcp_cache_proxy.support.wording import clip, listing, stack

_START = r"\n[Cc]ommit:? +'?([0-9a-f]{7,64})\b"
_HEADER = r".*\n(?:Merge:.*\n)?(?:Author: *(.*)\n)?(?:(?:Author)?Date: *(.*)\n)?(?:Commit.*\n)*\s*(?:Message: *)?(.*)"


class _Commit(NamedTuple):
    start: int
    id: str
    author: str
    date: str
    subject: str


class Commits(Sectioned):
    name = "commit log"
    folds = False

    @classmethod
    def start_in(cls, text: str) -> int | None:
        head = "\n" + text[:HEAD_CHARS]
        starts = [found.start() for found in re.finditer(_START, head)]
        return starts[0] if len(starts) > 1 and starts[0] < 1000 and "\n@@ -" not in head else None

    def sections(self) -> Iterable[tuple[int, Trail]]:
        return [(commit.start, (commit.subject,)) for commit in self._commits]

    def show(self, index: int, focus: Focus, room: int, taken: Container[int] = ()) -> Passage:
        hit = super().show(index, focus, room, taken)
        commit = self._commits[self._numbers[index]]
        if commit.id in hit.text:
            return hit._replace(trail=())
        return hit._replace(address=Name(commit.id[:12]), trail=(commit.author, commit.date, commit.subject))

    def outline(self, room: int) -> str:
        commits = self._commits
        authors = Counter(commit.author for commit in commits)
        return stack(
            f"{plural(len(commits), 'commit')}, from {commits[0].date} to {commits[-1].date}.",
            listing("Authors", (f"{name} {n}" for name, n in authors.most_common()), len(authors), room // 4, ", "),
            listing(
                "First listed", (f"{c.id[:8]} {clip(c.subject, 70)}" for c in commits), len(commits), room // 2, "\n"
            ),
        )

    @cached_property
    def _commits(self) -> list[_Commit]:
        commits, header = [], re.compile(_HEADER)
        for found in re.finditer(_START, "\n" + self.text):
            fields = header.match(self.text, found.start(), found.start() + 2000)
            author, date, subject = fields.groups("") if fields else ("", "", "")
            name = author.removeprefix("<git.Actor ").partition(" <")[0].strip("\"' \r")
            commits.append(_Commit(found.start(), found[1], name, date.strip(), subject.strip()))
        return commits

    @cached_property
    def _numbers(self) -> list[int]:
        """The commit that each passage is in."""
        spans = pairwise([*sorted(self.layout.openers), len(self.layout.trails)])
        return [number for number, (first, last) in enumerate(spans) for _ in range(first, last)]
