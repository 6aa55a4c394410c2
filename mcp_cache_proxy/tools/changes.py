"""What differs between two results: in all their parts and pictures, and in which row or record."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from mcp_cache_proxy.documents.document import Document, Note
from mcp_cache_proxy.documents.plain import Plain
from mcp_cache_proxy.protocol.result import is_image
from mcp_cache_proxy.support import cancellation
from mcp_cache_proxy.support.units import plural
from mcp_cache_proxy.support.wording import clip, stack
from mcp_cache_proxy.tools.alignment import Edit, edits, without_common_ends
from mcp_cache_proxy.tools.response import Response
from mcp_cache_proxy.tools.units import Units, bare

_MOST_CHANGED = 0.3
"""Beyond this share of the text, a result is news and not a change."""
_LINE_CHARS = 200
_WHOLE_LINE_CHARS = 1000
"""Even a full report leaves out what two longer lines have in common."""
_CONTEXT_CHARS = 50
_BRIEF_RUN = 6
"""A brief report that is short of room shows so many lines of one edit, to reach the others."""


class Change:
    def __init__(self, earlier_id: str, before: Units, after: Units, media: str) -> None:
        """`media` names what differs beside the text."""
        self._earlier_id, self._before, self._after, self._media = earlier_id, before, after, media
        self._edits = edits(before.keys, after.keys)
        self._has_new_refs = after.keys is not after.lines and self._is_renumbered()

    @property
    def is_empty(self) -> bool:
        return not self._edits

    @property
    def is_news(self) -> bool:
        """Whether so much differs that an outline says more."""
        removed = _share(self._before.lines, (edit.removed for edit in self._edits))
        added = _share(self._after.lines, (edit.added for edit in self._edits))
        return max(removed, added) > _MOST_CHANGED and not self._is_reordering

    def in_brief(self, room: int) -> tuple[str, bool]:
        """The report in about `room` characters, and whether that is all of it."""
        if self._is_reordering:
            return self._verdict(), True
        lines, is_whole = self._within(room, self._lines(_LINE_CHARS))
        if not is_whole:
            lines, _ = self._within(room, self._lines(_LINE_CHARS, _BRIEF_RUN))
            lines.append("… and more")
        is_whole = is_whole and not any(line.endswith("…") for line in lines)
        return stack(self._verdict(), self._after.document.marked("\n".join(lines))), is_whole

    def in_full(self) -> str:
        return stack(self._verdict(), *self._lines(None))

    def _verdict(self) -> str:
        earlier = self._earlier_id
        if self._is_reordering:
            verdict = f"The same rows as {earlier}, in another order."
        elif self._edits:
            removed = sum(len(edit.removed) for edit in self._edits)
            added = sum(len(edit.added) for edit in self._edits)
            verdict = f"Changed since {earlier}: {plural(added, 'line')} added, {removed:,} removed."
        elif self._media:
            verdict = f"Changed since {earlier}, but not in its text."
        elif self._has_new_refs:
            verdict = f"Nothing on the page changed since {earlier}."
        elif self._before.document.texts != self._after.document.texts:
            verdict = f"The data is that of {earlier}; only its wrapping or encoding differs."
        else:
            verdict = f"Nothing changed since {earlier}."
        refs = "The refs are new: use only those of this snapshot." if self._has_new_refs else ""
        return " ".join(filter(None, (verdict, self._media, refs)))

    def _lines(self, line_chars: int | None, most_in_a_run: int | None = None) -> Iterator[str]:
        said = ""
        for edit in self._edits:
            for owner, lines in self._groups(edit, line_chars or _WHOLE_LINE_CHARS, most_in_a_run):
                cancellation.check()
                if owner != said:
                    said = owner
                    yield f"{owner or 'Elsewhere'}:"
                yield from (line if line_chars is None else clip(line, line_chars) for line in lines)

    def _groups(self, edit: Edit, line_chars: int, most: int | None) -> Iterator[tuple[str, Iterable[str]]]:
        """The lines of an edit, under what they belong to."""
        before, after = self._before, self._after
        stale = before.without_handles if self._has_new_refs else str
        if len(edit.removed) == len(edit.added):
            for i, j in zip(edit.removed[:most], edit.added, strict=False):
                old, new = _differing_stretches(before.lines[i], after.lines[j], line_chars)
                yield after.owner(j), (f"- {stale(old)}", f"+ {new}")
            return
        if edit.removed:
            removed = (f"- {stale(bare(before.lines[i]))}" for i in edit.removed[:most])
            yield stale(before.owner(edit.removed.start)), removed
        if edit.added:
            yield after.owner(edit.added.start), (f"+ {bare(after.lines[j])}" for j in edit.added[:most])

    @staticmethod
    def _within(room: int, lines: Iterator[str]) -> tuple[list[str], bool]:
        shown: list[str] = []
        for line in lines:
            if (room := room - len(line) - 1) < 0 and len(shown) > 2:
                return shown, False
            shown.append(line)
        return shown, True

    def _is_renumbered(self) -> bool:
        """Whether more lines are gone, refs and all, than the edits account for."""
        if not self._edits:
            return self._before.lines != self._after.lines
        gone = set(self._before.lines).difference(self._after.lines)
        return len(gone) > sum(len(edit.removed) for edit in self._edits)

    @cached_property
    def _is_reordering(self) -> bool:
        """Only whole rows of tables count: a value that has moved to another row is a change."""
        before, after = self._before, self._after
        if not self._edits or not after.document.tables or before.shapes() != after.shapes():
            return False
        old, new = _rows(before.document), _rows(after.document)
        return old != new and list(map(sorted, old)) == list(map(sorted, new))


def compare(earlier: Response, response: Response) -> Change:
    before, after = earlier.document, response.document
    media = _media_changes(earlier, response)
    if before.texts == after.texts:
        return Change(earlier.entry.id, Units(before, ()), Units(after, ()), media)
    change = Change(earlier.entry.id, Units(before, before.parts), Units(after, after.parts), media)
    if not change.is_empty:
        return change
    # The difference may lie in what the units leave out, such as markup or a file's name.
    return Change(earlier.entry.id, _as_source(before), _as_source(after), media)


def _share(lines: list[str], spans: Iterable[range]) -> float:
    """How much of the text lies in these spans of lines."""
    return sum(len(lines[at]) for span in spans for at in span) / (sum(map(len, lines)) or 1)


def _as_source(document: Document) -> Units:
    parts = (part for part in document.parts if not isinstance(part, Note))
    return Units(document, [Plain(stack(part.label, part.text)) for part in parts])


def _media_changes(earlier: Response, response: Response) -> str:
    def media(of: Response) -> dict[str, list[object]]:
        blobs = [blob for blob in of.document.blobs if blob.text is None]
        return {
            "pictures": [block["data"] for block in of.other_blocks if is_image(block)]
            + [blob.data for blob in blobs if blob.media_type.startswith("image/")],
            "binary data": [blob.data for blob in blobs if not blob.media_type.startswith("image/")],
            "attached blocks": [block for block in of.other_blocks if not is_image(block)],
        }

    before, after = media(earlier), media(response)
    differing = [name for name in after if before[name] != after[name]]
    return f"It differs in its {' and '.join(differing)}." if differing else ""


def _rows(document: Document) -> list[list[str]]:
    return [
        list(map(repr, zip(*(table.cells(at) for at, name in enumerate(table.names) if name != "ref"), strict=True)))
        for table in document.tables
    ]


def _differing_stretches(old: str, new: str, room: int) -> tuple[str, str]:
    """Of long lines: how they start, which names the record, and then from their first difference to their last."""
    if bare(old) != bare(new):
        old, new = bare(old), bare(new)
    if max(len(old), len(new)) <= room:
        return old, new
    left, _ = without_common_ends(old, new, Edit(range(len(old)), range(len(new))))
    head, tail = left.start, len(old) - left.stop

    def stretch(line: str) -> str:
        if tail > _CONTEXT_CHARS:
            line = line[: _CONTEXT_CHARS - tail] + " (…)"
        return f"{line[:_CONTEXT_CHARS]} (…) {line[head - _CONTEXT_CHARS :]}" if head > 2 * _CONTEXT_CHARS else line

    return stretch(old), stretch(new)
