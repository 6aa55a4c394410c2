"""Commit logs, as git and the git server print them."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from functools import cached_property

from mcp_cache_proxy.documents.address import Address, Name
from mcp_cache_proxy.documents.part import Focus, Passage, Trail
from mcp_cache_proxy.documents.sections import Sectioned
from mcp_cache_proxy.documents.table import Table
from mcp_cache_proxy.formats.looks import HEAD_CHARS, head_lines, share
from mcp_cache_proxy.formats.text.rows import LazyRows
from mcp_cache_proxy.support.units import plural
from mcp_cache_proxy.support.wording import clip, listing, stack

SHORT_HASH = 12

_COMMIT = r"""(?x)
    \n{word}\ +'?(?P<hash>[0-9a-f]{{7,64}})'?(?:\ \(.*)?\n
    (?: (?!Author:|[Cc]ommit).+\n ){{0,20}}+           # Merge, and what gpg says of a signature
    Author:\ *+(?:<git\.Actor\ )?["']?(?P<author>[^<\n]*+).*
    (?: \n(?:Author)?Date:\ *+(?P<date>.*) )?
    (?: \n(?:Commit|CommitDate):\ .* )*+
    (?= \n*+(?P<body>(?:Message:\ |\ {{4}})?(?P<subject>.*)) )
"""
_ONE_LINE = r"\n(?P<hash>[0-9a-f]{7,40}) (?P<author>)(?P<date>)(?P<body>(?P<subject>.+))"
_ONE_LINE_LOOK = r"(?=\d*[a-f])[0-9a-f]{7,40} \S"
_LEAST_ONE_LINERS, _ONE_LINE_SHARE = 8, 0.8
_LONGEST_PREAMBLE = 1000
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_NAMED_MONTH = re.compile(r"(?P<before>\d\d? )?(?P<month>[A-Z][a-z]{2}) (?:(?P<after>\d\d?) [\d:]+ )?(?P<year>\d{4})")


class History:
    """The commits in a text, which may hold their diffs too."""

    def __init__(self, text: str, one_line: bool = False) -> None:
        # Offsets in the padded text are one ahead, so that a match starts where its line does in the text.
        self._padded = "\n" + text
        # A message may quote a commit in the other spelling, so only the first one's counts.
        word = re.search(r"\n(commit|Commit:) +'?[0-9a-f]{7}", self._padded)
        pattern = _ONE_LINE if one_line else word and _COMMIT.format(word=word[1])
        self.commits = list(re.finditer(pattern, self._padded)) if pattern else []
        self.starts = [commit.start() for commit in self.commits]

    def table(self) -> Table:
        return Table(
            ("hash", "author", "date", "subject", "message"),
            LazyRows(len(self.commits), self._row),
            title="commits",
            address_of=lambda row: Name(self.commits[row]["hash"][:SHORT_HASH]),
            types=dict.fromkeys(("hash", "author", "subject", "message"), "text"),
        )

    def named(self, address: Address) -> list[int]:
        """Where the commits start whose hash the address gives, whole or in part."""
        asked = address.text.lower().removeprefix("commit ") if isinstance(address, Name) else ""
        if not re.fullmatch(r"[0-9a-f]{4,64}", asked):
            return []
        return [c.start() for c in self.commits if c["hash"].startswith(asked) or asked.startswith(c["hash"])]

    def _row(self, number: int) -> tuple[str, ...]:
        commit = self.commits[number]
        end = self.starts[number + 1] if number + 1 < len(self.starts) else len(self._padded)
        message = self._padded[commit.start("body") : end]
        if message.startswith("    "):  # Git indents a message, and nothing that follows it.
            message = re.split(r"\n(?! {4}|\n)", message, maxsplit=1)[0].replace("\n    ", "\n")
        message = message.removeprefix("Message: ").strip()
        return commit["hash"], author_of(commit), (commit["date"] or "").strip(), commit["subject"].strip(), message


class Commits(Sectioned):
    name = "commit log"
    folds = False

    @classmethod
    def start_in(cls, text: str) -> int | None:
        if _is_one_line_each(text):
            return 0
        starts = History(text[:HEAD_CHARS]).starts
        return starts[0] if starts and starts[0] < _LONGEST_PREAMBLE and not has_hunks(text) else None

    @cached_property
    def _history(self) -> History:
        return History(self.text, _is_one_line_each(self.text))

    @cached_property
    def tables(self) -> Sequence[Table]:
        return [self._history.table()]

    def sections(self) -> Iterable[tuple[int, Trail]]:
        return [(commit.start(), (commit["subject"].strip(),)) for commit in self._history.commits]

    def section_address(self, start: int, end: int) -> Address:
        return Name(self._commit_at(start)["hash"][:SHORT_HASH])

    def read(self, address: Address) -> Sequence[Passage]:
        found = [self.section(self.passage_at(start))._replace(trail=()) for start in self._history.named(address)]
        return found or super().read(address)

    def show(self, index: int, focus: Focus, room: int, taken: Container[int] = ()) -> Passage:
        hit, commit = super().show(index, focus, room, taken), self._commit_at(self.layout.starts[index])
        if commit["hash"] in hit.text:
            return hit._replace(trail=())
        about = (author_of(commit), commit["date"] or "", commit["subject"])
        return hit._replace(address=Name(commit["hash"][:SHORT_HASH]), trail=about)

    def outline(self, room: int) -> str:
        commits = self._history.commits
        days = sorted(filter(None, (_day(commit["date"] or "") for commit in commits)))
        authors = Counter(filter(None, map(author_of, commits)))
        subjects = (f"{commit['hash'][:8]} {clip(commit['subject'], 70)}" for commit in commits)
        return stack(
            plural(len(commits), "commit") + (f", from {days[0]} to {days[-1]}." if days else "."),
            listing("Authors", (f"{name} {n}" for name, n in authors.most_common()), len(authors), room // 4, ", "),
            listing("First listed", subjects, len(commits), room // 2, "\n"),
        )

    def _commit_at(self, offset: int) -> re.Match[str]:
        return self._history.commits[max(bisect_right(self._history.starts, offset) - 1, 0)]


def author_of(commit: re.Match[str]) -> str:
    return commit["author"].strip("\"' ")


def has_hunks(text: str) -> bool:
    """Whether a log comes with its patches."""
    return "\n@@ -" in text[:HEAD_CHARS] or "\ndiff --git a/" in text


def _is_one_line_each(text: str) -> bool:
    lines = head_lines(text)
    differ = len({line.partition(" ")[0] for line in lines}) == len(lines)
    # Checksums have two spaces after them, and a log's ids repeat.
    return len(lines) >= _LEAST_ONE_LINERS and differ and share(_ONE_LINE_LOOK, lines) > _ONE_LINE_SHARE


def _day(date: str) -> str:
    """As ISO 8601 spells it; nothing for a date such as `3 days ago`."""
    if date[4:5] == "-":
        return date[: len("2026-03-02")]
    if (found := _NAMED_MONTH.search(date)) and found["month"] in _MONTHS:
        month, day = _MONTHS.index(found["month"]) + 1, int(found["before"] or found["after"] or 1)
        return f"{found['year']}-{month:02}-{day:02}"
    return ""
