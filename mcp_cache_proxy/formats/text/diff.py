"""Unified diffs, alone or inside a commit log."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from mcp_cache_proxy.documents.part import Trail
from mcp_cache_proxy.documents.sections import Nesting, Sectioned
from mcp_cache_proxy.formats.looks import HEAD_CHARS
from mcp_cache_proxy.support.units import plural
from mcp_cache_proxy.support.wording import listing, one_line, stack

_FILE = (
    r"diff --git \"?a/.* \"?b/(?P<git>[^\n\"]+)(?:\n(?!diff |@@|commit ).+){0,8}|--- (?P<old>.+)\n\+\+\+ (?P<new>.+)"
)
_MARKER = rf"\n(?:{_FILE}|(?P<hunk>@@ -\d.*)|[Cc]ommit:? (?P<commit>[0-9a-f]{{7,64}})\b)"
_COMMIT, _PATH, _HUNK = range(3)


class Diff(Sectioned):
    name = "diff"

    @classmethod
    def start_in(cls, text: str) -> int | None:
        head = "\n" + text[:HEAD_CHARS]
        first = re.search(_MARKER, head)
        if not first or first.start() > 3000 or "```" in head[: first.start()]:
            return None
        return first.start() if "\n@@ -" in head or first["git"] else None

    def sections(self) -> Iterable[tuple[int, Trail]]:
        nesting = Nesting()
        return [(start, nesting.open(level, name)) for start, level, name in self._markers()]

    def outline(self, room: int) -> str:
        markers = [marker for marker in self._markers() if marker[1] != _HUNK]
        files: dict[str, list[int]] = {}
        for (start, level, name), (end, _, _) in pairwise([*markers, (len(self.text), 0, "")]):
            if level == _PATH:
                counts, body = files.setdefault(name, [0, 0]), self.text.find("\n@@ ", start, end)
                for side, sign in enumerate("+-"):
                    counts[side] += self.text.count("\n" + sign, body, end) if body >= 0 else 0
        added, removed = (sum(counts[side] for counts in files.values()) for side in (0, 1))
        largest = sorted(files.items(), key=lambda item: -sum(item[1]))
        commits = [
            one_line(re.split(r"\n(?:diff|---) ", self.text[start : start + 400])[0], 200)
            for start, level, _ in markers
            if level == _COMMIT
        ]
        return (
            stack(
                listing(plural(len(commits), "commit"), commits, len(commits), room // 3, "\n"),
                listing(
                    f"{plural(len(files), 'file')}, +{added:,} -{removed:,}, most changed first",
                    (f"{name} +{plus} -{minus}" for name, (plus, minus) in largest),
                    len(files),
                    room * 2 // 3 if commits else room,
                ),
            )
            or f"Starts: {one_line(self.text, room // 2)}"
        )

    def _markers(self) -> Iterator[tuple[int, int, str]]:
        for found in re.finditer(_MARKER, "\n" + self.text):
            if found["hunk"]:
                yield found.start(), _HUNK, found["hunk"].strip()
            elif found["commit"]:
                yield found.start(), _COMMIT, found["commit"][:12]
            else:
                path = found["git"] or found["old" if found["new"].startswith(("/dev/null", "None")) else "new"]
                yield found.start(), _PATH, (path if found["git"] else re.sub(r"^[ab]/|\t.*", "", path)).strip()
