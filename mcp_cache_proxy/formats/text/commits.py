"""Commit logs, as git and the git server print them."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from functools import cached_property

from mcp_cache_proxy.documents.address import Address, Name
from mcp_cache_proxy.documents.cells import MONTHS
from mcp_cache_proxy.documents.lazy import Lazy
from mcp_cache_proxy.documents.part import Focus, Passage, Trail
from mcp_cache_proxy.documents.sections import Sectioned
from mcp_cache_proxy.documents.table import Table
from mcp_cache_proxy.formats.looks import HEAD_CHARS, head_lines, share
from mcp_cache_proxy.support.units import plural
from mcp_cache_proxy.support.wording import clip, listing, stack

OUTLINED_HASH_CHARS = 8

_SHORT_HASH_CHARS = 12
_SUBJECT_CHARS = 70
_COMMIT = r"""(?x)
    \n{word}\ +'?(?P<hash>[0-9a-f]{{7,64}})'?(?:\ \(.*)?\n
    (?: (?!Author:|[Cc]ommit).+\n ){{0,20}}+           # Merge, and what gpg says of a signature
    Author:\ *+(?:<git\.Actor\ )?["']?(?P<author>[^<\n]*+).*
    (?: \n(?:Author)?Date:\ *+(?P<date>.*) )?
    (?: \n(?:Commit|CommitDate):\ .* )*+
    (?= \n*+(?P<body>(?:Message:\ |\ {{4}})?(?P<subject>.*)) )
"""
_MAIL = r"""(?x)
    \nFrom\ (?P<hash>[0-9a-f]{40,64})\ Mon\ Sep\ 17\ .*
    \nFrom:\ (?P<author>[^<\n]*+).* (?:\n\ .*)*+
    \nDate:\ (?P<date>.*)
    \nSubject:\ (?:\[[^\]\n]*+\]\ )? (?P<body>(?P<subject>.*(?:\n\ .*)*+))
"""
_ONE_LINE = r"""(?x)
    \n(?P<hash>[0-9a-f]{7,40})\ (?:\((?:HEAD|tag:\ |origin/)[^)\n]*+\)\ )?
    (?P<author>)(?P<date>)(?P<body>(?P<subject>.+))
"""
_GRAPH_MARKS = "*|/\\_.- "
_IN_A_GRAPH = re.compile(r"(?m)^(?P<graph>[|/\\ ]{0,200}+\*[-.|/\\ ]{1,200}+)(?:commit )?[0-9a-f]{7}")
_ONE_LINE_LOOK = r"(?=\d*[a-f])[0-9a-f]{7,40} \S"
_LEAST_ONE_LINERS, _ONE_LINE_SHARE = 8, 0.8
_LONGEST_PREAMBLE = 1000
_NAMED_MONTH = re.compile(r"(?P<before>\d\d? )?(?P<month>[A-Z][a-z]{2}) (?:(?P<after>\d\d?) [\d:]+ )?(?P<year>\d{4})")


class CommitLog:
    """The commits in a text, which may hold their diffs too."""

    def __init__(self, text: str, one_line: bool = False) -> None:
        # Offsets in the padded text are one ahead, so that a match starts where its line does in the text.
        self._padded = "\n" + text
        # A message may quote a commit in the other spelling, so only the first one's counts.
        word = re.search(r"\n(commit|Commit:|From) +'?[0-9a-f]{7}", self._padded)
        self._are_mails, self._one_line = word is not None and word[1] == "From", one_line
        pattern = _ONE_LINE if one_line else _MAIL if self._are_mails else word and _COMMIT.format(word=word[1])
        self.commits = list(re.finditer(pattern, self._padded)) if pattern else []
        self.starts = [commit.start() for commit in self.commits]

    def table(self) -> Table:
        return Table(
            ("hash", "author", "date", "subject", "message"),
            Lazy(len(self.commits), self._row),
            title="commits",
            address_of=lambda row: Name(short_hash(self.commits[row])),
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
        elif self._are_mails:
            body = re.split(r"\n(?:---\n|diff --git )", self._padded[commit.end() : end], maxsplit=1)[0]
            message = subject_of(commit) + "\n\n" + body.partition("\n\n")[2]
        message = subject_of(commit) if self._one_line else message.removeprefix("Message: ").strip()
        return commit["hash"], author_of(commit), (commit["date"] or "").strip(), subject_of(commit), message


class Commits(Sectioned):
    name = "commit log"
    folds = False

    @classmethod
    def start_in(cls, text: str) -> int | None:
        head = without_graph(text[:HEAD_CHARS])
        if _is_one_line_each(head):
            return 0
        starts = CommitLog(head).starts
        return starts[0] if starts and starts[0] < _LONGEST_PREAMBLE and not has_hunks(head, text) else None

    @cached_property
    def body(self) -> str:
        return without_graph(self.text)

    @cached_property
    def _log(self) -> CommitLog:
        return CommitLog(self.body, _is_one_line_each(self.body))

    @cached_property
    def tables(self) -> Sequence[Table]:
        return [self._log.table()]

    def sections(self) -> Iterable[tuple[int, Trail]]:
        return [(commit.start(), (subject_of(commit),)) for commit in self._log.commits]

    def section_address(self, start: int, end: int) -> Address:
        return Name(short_hash(self._commit_at(start)))

    def read(self, address: Address) -> Sequence[Passage]:
        found = [self.section(self.passage_at(start))._replace(trail=()) for start in self._log.named(address)]
        return found or super().read(address)

    def show(self, index: int, focus: Focus, room: int, taken: Container[int] = ()) -> Passage:
        hit, commit = super().show(index, focus, room, taken), self._commit_at(self.layout.starts[index])
        if commit["hash"] in hit.text:
            return hit._replace(trail=())
        about = (author_of(commit), commit["date"] or "", subject_of(commit))
        return hit._replace(address=Name(short_hash(commit)), trail=about)

    def outline(self, room: int) -> str:
        commits = self._log.commits
        days = sorted(filter(None, (_day(commit["date"] or "") for commit in commits)))
        authors = Counter(filter(None, map(author_of, commits)))
        subjects = (
            f"{commit['hash'][:OUTLINED_HASH_CHARS]} {clip(subject_of(commit), _SUBJECT_CHARS)}" for commit in commits
        )
        return stack(
            plural(len(commits), "commit") + (f", from {days[0]} to {days[-1]}." if days else "."),
            listing("Authors", (f"{name} {n}" for name, n in authors.most_common()), len(authors), room // 4, ", "),
            listing("First listed", subjects, len(commits), room // 2, "\n"),
        )

    def _commit_at(self, offset: int) -> re.Match[str]:
        return self._log.commits[max(bisect_right(self._log.starts, offset) - 1, 0)]


def short_hash(commit: re.Match[str]) -> str:
    return commit["hash"][:_SHORT_HASH_CHARS]


def author_of(commit: re.Match[str]) -> str:
    return commit["author"].strip("\"' ")


def subject_of(commit: re.Match[str]) -> str:
    return commit["subject"].replace("\n", "").strip()


def has_hunks(head: str, text: str) -> bool:
    """Whether a log comes with its patches."""
    return "\n@@ -" in head or "\ndiff --git a/" in text


def without_graph(text: str) -> str:
    """Without what `--graph` draws before the lines. It keeps its width from a commit's first line to the next's."""
    if not _IN_A_GRAPH.match(text):
        return text
    lines, width = text.split("\n"), 0
    for number, line in enumerate(lines):
        if (commit := _IN_A_GRAPH.match(line)) and commit["graph"].index("*") <= width:
            width = len(commit["graph"])
        if not line[:width].strip(_GRAPH_MARKS):
            lines[number] = line[width:] if line.strip("|/\\_ ") else ""
    return "\n".join(lines)


def _is_one_line_each(text: str) -> bool:
    lines = [line for line in head_lines(text) if not line.startswith(" ")]  # `--stat` indents its lines.
    differ = len({line.partition(" ")[0] for line in lines}) == len(lines)
    # Checksums have two spaces after them, and a log's ids repeat.
    return len(lines) >= _LEAST_ONE_LINERS and differ and share(_ONE_LINE_LOOK, lines) > _ONE_LINE_SHARE


def _day(date: str) -> str:
    """As ISO 8601 spells it; nothing for a date such as `3 days ago`."""
    if date[4:5] == "-":
        return date[: len("2026-03-02")]
    if (found := _NAMED_MONTH.search(date)) and found["month"] in MONTHS:
        month, day = MONTHS.index(found["month"]) + 1, int(found["before"] or found["after"] or 1)
        return f"{found['year']}-{month:02}-{day:02}"
    return ""
