"""Unified diffs, alone or inside a commit log."""

import codecs
import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from mcp_cache_proxy.documents.address import Address, Name
from mcp_cache_proxy.documents.part import Passage, Trail
from mcp_cache_proxy.documents.sections import Nesting, Sectioned
from mcp_cache_proxy.documents.table import Table
from mcp_cache_proxy.formats.looks import HEAD_CHARS
from mcp_cache_proxy.formats.text.commits import (
    OUTLINED_HASH_CHARS,
    CommitLog,
    author_of,
    has_hunks,
    short_hash,
    subject_of,
    without_graph,
)
from mcp_cache_proxy.support.units import plural
from mcp_cache_proxy.support.wording import clip, listing, stack

_GIT_HEADER = re.compile(
    r"""(?x)
    \ndiff\ --(?:git|cc|combined)\ (?P<names>.+)
    (?P<details> (?:\n(?:old|new|deleted|index|mode|similarity|dissimilarity|rename|copy|Binary|GIT)\ .*)*+ )
    (?: \n---\ (?P<old>.+) \n\+\+\+\ (?P<new>.+) )?"""
)
# A removed `-- comment` before an added `++ counter` looks the same, but for what follows.
_PLAIN_HEADER = re.compile(
    r"\n--- (?P<names>)(?P<details>)(?P<old>.+)\n\+\+\+ (?P<new>.+)(?=\n@@ -|\n\n|\nBinary|\n?\Z)"
)
_HUNK = re.compile(r"\n(@@@? -\d.*)")
_HUNK_SIZES = re.compile(r"\n@@ -\d++(?:,(\d{1,9}))? \+\d++(?:,(\d{1,9}))? @@")
# The second is the signature under a mailed patch.
_AFTER_HUNKS = re.compile(r"\n(?:[^-+ @\\\n]|-- \n\d)")
_NO_FILE = ("/dev/null", "None")
_LONGEST_PREAMBLE = 3000
_SUBJECT_CHARS, _CAVEAT_CHARS = 90, 200
_COMMIT_LEVEL, _FILE_LEVEL, _HUNK_LEVEL = range(3)


class _File(NamedTuple):
    start: int
    path: str
    status: str
    added: int | None
    removed: int | None
    """None for a binary file."""
    old_path: str | None
    is_doubtful: bool
    """Whether the counts disagree with the hunks' headers."""


class Diff(Sectioned):
    name = "diff"

    @classmethod
    def start_in(cls, text: str) -> int | None:
        head = "\n" + without_graph(text[:HEAD_CHARS])
        starts = [found.start() for pattern in (_GIT_HEADER, _PLAIN_HEADER, _HUNK) if (found := pattern.search(head))]
        if (commits := CommitLog(head[1:]).starts) and has_hunks(head, text):
            starts.append(commits[0])
        start = min(starts, default=None)
        return None if start is None or start > _LONGEST_PREAMBLE or "```" in text[:start] else start

    @cached_property
    def body(self) -> str:
        return without_graph(self.text)

    @cached_property
    def tables(self) -> Sequence[Table]:
        files, commits = self._files, self._log.commits
        columns: dict[str, list[object]] = {
            name: [getattr(file, name) for file in files] for name in ("path", "status", "added", "removed")
        }
        if any(file.old_path for file in files):
            columns["old_path"] = [file.old_path for file in files]
        if len(commits) > 1:
            columns["hash"] = [commits[bisect_right(self._log.starts, file.start) - 1]["hash"] for file in files]
        changed = Table(
            list(columns),
            list(zip(*columns.values(), strict=True)),
            title="files",
            caveats=self._caveats,
            address_of=lambda row: self.section(self.passage_at(files[row].start)).address,
            types={"path": "text", "old_path": "text", "hash": "text", "added": "integer", "removed": "integer"},
        )
        return ([changed] if files else []) + ([self._log.table()] if commits else [])

    def sections(self) -> Iterable[tuple[int, Trail]]:
        markers = [
            *((commit.start(), _COMMIT_LEVEL, short_hash(commit)) for commit in self._log.commits),
            *((file.start, _FILE_LEVEL, file.path) for file in self._files),
            *((hunk.start(), _HUNK_LEVEL, hunk[1].strip()) for hunk in _HUNK.finditer("\n" + self.body)),
        ]
        nesting = Nesting()
        return [(start, nesting.open(level, name)) for start, level, name in sorted(markers)]

    def read(self, address: Address) -> Sequence[Passage]:
        if not isinstance(address, Name):
            return ()
        path = address.text
        starts = self._log.named(address) or [file.start for file in self._files if file.old_path == path]
        return (
            super().read(address)
            or [self.section(self.passage_at(start)) for start in starts]
            or super().read(Name(_bare(path)))
            or super().read(Name(f"{path.rstrip('/')}/*"))
        )

    def names(self) -> Iterable[str]:
        return dict.fromkeys(file.path for file in self._files)

    def outline(self, room: int) -> str:
        counts: dict[str, tuple[int, int]] = {}
        for file in self._files:
            added, removed = counts.get(file.path, (0, 0))
            counts[file.path] = added + (file.added or 0), removed + (file.removed or 0)
        added, removed = (sum(pair[side] for pair in counts.values()) for side in (0, 1))
        largest = sorted(counts.items(), key=lambda item: -sum(item[1]))
        commits = self._log.commits
        titles = (
            f"{c['hash'][:OUTLINED_HASH_CHARS]} {author_of(c)}, {c['date']}: {clip(subject_of(c), _SUBJECT_CHARS)}"
            for c in commits
        )
        return stack(
            listing(plural(len(commits), "commit"), titles, len(commits), room // 3, "\n"),
            listing(
                f"{plural(len(counts), 'file')}, +{added:,} -{removed:,}, most changed first",
                (f"{path} +{plus} -{minus}" for path, (plus, minus) in largest),
                len(counts),
                room * 2 // 3 if commits else room,
            )
            or f"Starts: {clip(self.text, room // 2)}",
            *self._caveats,
        )

    @cached_property
    def _caveats(self) -> list[str]:
        caveats = []
        if doubtful := [file.path for file in self._files if file.is_doubtful]:
            label = "Lines may be miscounted where hunks are cut off or not marked by line"
            caveats.append(listing(label, doubtful, len(doubtful), _CAVEAT_CHARS, ", "))
        if alone := self.body.count("\nOnly in "):
            caveats.append(f'Not counted: {plural(alone, "line")} that start "Only in".')
        return caveats

    @cached_property
    def _log(self) -> CommitLog:
        return CommitLog(self.body)

    @cached_property
    def _files(self) -> list[_File]:
        padded = "\n" + self.body
        headers = list(_GIT_HEADER.finditer(padded)) or list(_PLAIN_HEADER.finditer(padded))
        ends = [*(header.start() for header in headers[1:]), len(padded)]
        return [_file(padded, header, end) for header, end in zip(headers, ends, strict=False)]


def _file(padded: str, header: re.Match[str], limit: int) -> _File:
    details = header["details"]
    old, new = (_unquoted((header[side] or "").partition("\t")[0]) for side in ("old", "new"))
    moved = dict(re.findall(r"\n(?:rename|copy) (from|to) (.+)", details))
    repeated = _repeated_name(header["names"])
    path = _unquoted(moved["to"]) if "to" in moved else repeated or _bare(old if new in _NO_FILE else new)
    old_path = _unquoted(moved["from"]) if "from" in moved else None
    # `diff -r one two` names two folders, so only git's own prefixes prove a rename.
    if not moved and old.startswith("a/") and new.startswith("b/") and _bare(old) != path:
        old_path = _bare(old)

    if old in _NO_FILE or "\nnew file" in details or "\ncopy " in details:
        status = "added"
    elif new in _NO_FILE or "\ndeleted file" in details:
        status = "deleted"
    else:
        status = "renamed" if old_path else "modified"
    is_binary = "\nBinary " in details or "\nGIT binary" in details or padded.startswith("\nBinary ", header.end())
    added, removed = (None, None) if is_binary else _changed_lines(padded, header.end(), limit)
    hunks = _HUNK_SIZES.findall(padded, header.end(), limit)
    growth = sum(int(after or 1) - int(before or 1) for before, after in hunks)
    is_doubtful = bool(hunks) and (growth != (added or 0) - (removed or 0) or not (added or removed))
    return _File(header.start(), path or header["names"], status, added, removed, old_path, is_doubtful)


def _changed_lines(padded: str, start: int, limit: int) -> tuple[int, int]:
    if not padded.startswith("\n@@", start):
        return 0, 0
    end = after.start() if (after := _AFTER_HUNKS.search(padded, start, limit)) else limit
    # A merge's diff has a column of signs for each parent.
    leads = ("\n", "\n ") if padded.startswith("\n@@@", start) else ("\n",)
    added, removed = (sum(padded.count(lead + sign, start, end) for lead in leads) for sign in "+-")
    return added, removed


def _repeated_name(names: str) -> str:
    """The path in `a/PATH b/PATH`, which may hold spaces, with any prefixes or none. Empty if the two differ."""
    first, second = (_unquoted(half.strip()) for half in (names[: len(names) // 2], names[len(names) // 2 :]))
    if first != second:
        first, second = first.partition("/")[2], second.partition("/")[2]
    return second if first == second else ""


def _unquoted(path: str) -> str:
    """Git quotes an unusual path as C would, with its bytes in octal."""
    if not (len(path) > 1 and path[0] == '"' == path[-1]):
        return path
    escaped = path[1:-1].encode(errors="replace")
    if not re.fullmatch(rb'(?:[^\\]|\\[0-3][0-7]{2}|\\[abtnvfr"\\])*+', escaped):
        return path
    return codecs.escape_decode(escaped)[0].decode(errors="replace")


def _bare(path: str) -> str:
    return path[2:] if path.startswith(("a/", "b/")) else path
