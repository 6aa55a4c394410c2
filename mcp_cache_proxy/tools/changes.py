"""What differs between two results: in all their parts and pictures, and in which row or record."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, chain

from mcp_cache_proxy.documents.document import Document, Note
from mcp_cache_proxy.documents.part import Part
from mcp_cache_proxy.protocol.result import is_image
from mcp_cache_proxy.support.units import plural
from mcp_cache_proxy.support.wording import clip, one_line, stack
from mcp_cache_proxy.tools.alignment import Edit, edits, without_common_ends
from mcp_cache_proxy.tools.outline import compact_note
from mcp_cache_proxy.tools.response import Response

_MOST_CHANGED = 0.3
"""Beyond this share of the text, a result is news and not a change."""
_LINE_CHARS = 200
_WHOLE_LINE_CHARS = 1000
"""Even a full report leaves out what two longer lines have in common."""
_CONTEXT_CHARS = 50
_BRIEF_RUN = 6
"""A brief report that is short of room shows so many lines of one edit, to reach the others."""
_OWNER_CHARS = 120
_OWNER_REACH = 200
"""How many lines above a change are searched for what it belongs to."""


class _Units:
    """The units of a document's parts, in one list."""

    def __init__(self, document: Document, parts: Sequence[Part]) -> None:
        self.document, self._parts = document, parts
        units = [compact_note(part.text).splitlines() if isinstance(part, Note) else part.units() for part in parts]
        self._starts = [0, *accumulate(map(len, units))]
        self.lines = list(chain.from_iterable(units))
        self._handles = "|".join({part.handles for part in document.parts} - {""})

    @cached_property
    def keys(self) -> list[str]:
        """The lines without the refs that a browser may give afresh."""
        return list(map(self.without_handles, self.lines)) if self._handles else self.lines

    def without_handles(self, text: str) -> str:
        return re.sub(self._handles, "", text) if self._handles else text

    def owner(self, at: int) -> str:
        number = bisect_right(self._starts, at) - 1
        part, start = self._parts[number], self._starts[number]
        if isinstance(part, Note):
            return ""
        owner = one_line(part.owner(at - start), _OWNER_CHARS)
        if owner or part.label:
            return "In " + " › ".join(filter(None, (part.label, owner or self._parent(at, start))))
        if parent := self._parent(at, start):
            return f"In {parent}"
        if self._counts[self.keys[at]] == 1:
            return ""
        unique = (above for above in self._above(at, start) if self._counts[self.keys[above]] == 1)
        return next((f"After {_bare(self.lines[above], _OWNER_CHARS)}" for above in unique), "")

    def data_shape(self) -> Counter[int]:
        """The same for two documents only if they differ in the order of siblings and in their notes."""
        shapes: Counter[int] = Counter()
        for part, start, stop in zip(self._parts, self._starts, self._starts[1:], strict=False):
            below: list[tuple[int, int]] = []
            for key in () if isinstance(part, Note) else reversed(self.keys[start:stop]):
                indent, children = _indent(key), []
                while below and below[-1][0] > indent:
                    children.append(below.pop()[1])
                below.append((indent, hash((key.rstrip(", "), *sorted(children)))))
            shapes.update(shape for _, shape in below)
        return shapes

    @cached_property
    def _counts(self) -> Counter[str]:
        return Counter(self.keys)

    def _parent(self, at: int, start: int) -> str:
        indent = _indent(self.lines[at])
        above = (self.lines[above] for above in self._above(at, start)) if indent else ()
        return next((_bare(line, _OWNER_CHARS) for line in above if line.strip() and _indent(line) < indent), "")

    def _above(self, at: int, start: int) -> range:
        return range(at - 1, max(at - _OWNER_REACH, start) - 1, -1)


class Change:
    def __init__(self, earlier_id: str, before: _Units, after: _Units, media: str) -> None:
        """`media` names what differs beside the text."""
        self._earlier_id, self._before, self._after, self._media = earlier_id, before, after, media
        self._edits = edits(before.keys, after.keys)
        # A line that reads the same and has another ref shows that the old refs no longer hold.
        self._has_new_refs = after.keys is not after.lines and self._unedited(0) != self._unedited(1)

    @property
    def is_empty(self) -> bool:
        return not self._edits

    @property
    def is_news(self) -> bool:
        """Whether so much differs that an outline says more."""
        return self._changed_share > _MOST_CHANGED and not self._is_reordering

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
            removed, added = (sum(len(edit[side]) for edit in self._edits) for side in (0, 1))
            verdict = f"Changed since {earlier}: {plural(added, 'line')} added, {removed:,} removed."
        elif self._media:
            verdict = f"Changed since {earlier}, but not in its text."
        else:
            verdict = f"Nothing {'on the page ' if self._has_new_refs else ''}changed since {earlier}."
        refs = "The refs are new: use only those of this snapshot." if self._has_new_refs else ""
        return " ".join(filter(None, (verdict, self._media, refs)))

    def _lines(self, line_chars: int | None, most_in_a_run: int | None = None) -> Iterator[str]:
        said = ""
        for edit in self._edits:
            for sign, units, place, text in self._entries(edit, line_chars, most_in_a_run):
                owner = units.owner(place)
                if sign == "-" and self._has_new_refs:
                    text, owner = units.without_handles(text), units.without_handles(owner)
                # A line that was edited in place has one owner, whatever its name has become.
                is_second_half = sign == "+" and len(edit.removed) == len(edit.added)
                if owner != said and not is_second_half and (owner or said):
                    yield f"{owner or 'Elsewhere'}:"
                said = said if is_second_half else owner
                yield f"{sign} {text if line_chars is None else clip(text, line_chars)}"

    def _entries(self, edit: Edit, line_chars: int | None, most: int | None) -> Iterator[tuple[str, _Units, int, str]]:
        before, after = self._before, self._after
        if len(edit.removed) == len(edit.added):
            for i, j in zip(edit.removed[:most], edit.added, strict=False):
                old, new = _differing_stretches(before.lines[i], after.lines[j], line_chars or _WHOLE_LINE_CHARS)
                yield "-", before, i, old
                yield "+", after, j, new
        else:
            yield from (("-", before, i, _bare(before.lines[i])) for i in edit.removed[:most])
            yield from (("+", after, j, _bare(after.lines[j])) for j in edit.added[:most])

    @staticmethod
    def _within(room: int, lines: Iterator[str]) -> tuple[list[str], bool]:
        shown: list[str] = []
        for line in lines:
            if (room := room - len(line) - 1) < 0 and len(shown) > 2:
                return shown, False
            shown.append(line)
        return shown, True

    def _unedited(self, side: int) -> list[str]:
        lines = (self._before, self._after)[side].lines
        bounds = [0, *chain.from_iterable((edit[side].start, edit[side].stop) for edit in self._edits), len(lines)]
        return [line for start, stop in zip(bounds[::2], bounds[1::2], strict=True) for line in lines[start:stop]]

    @cached_property
    def _changed_share(self) -> float:
        return max(
            sum(len(units.lines[at]) for edit in self._edits for at in edit[side]) / (sum(map(len, units.lines)) or 1)
            for side, units in enumerate((self._before, self._after))
        )

    @cached_property
    def _is_reordering(self) -> bool:
        """Only whole rows of tables count: a value that has moved to another row is a change."""
        before, after = self._before, self._after
        if not self._edits or not after.document.tables or before.data_shape() != after.data_shape():
            return False
        old, new = _rows(before.document), _rows(after.document)
        return old != new and list(map(sorted, old)) == list(map(sorted, new))


def compare(earlier: Response, response: Response) -> Change:
    before, after = earlier.document, response.document
    media = _media_changes(earlier, response)
    change = Change(earlier.entry.id, _Units(before, before.parts), _Units(after, after.parts), media)
    if change.is_empty and _texts_differ(before, after) and not media:  # In what the units leave out, such as markup.
        return Change(earlier.entry.id, _Units(before, [before.exact]), _Units(after, [after.exact]), media)
    return change


def _texts_differ(before: Document, after: Document) -> bool:
    """Notes aside, since their units are all that is worth comparing of them."""

    def texts(document: Document) -> list[str]:
        parts = (part for part in document.parts if not isinstance(part, Note))
        return [re.sub(part.handles, "", part.text) if part.handles else part.text for part in parts]

    return before.texts != after.texts and texts(before) != texts(after)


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
    if _bare(old) != _bare(new):
        old, new = _bare(old), _bare(new)
    if max(len(old), len(new)) <= room:
        return old, new
    left, _ = without_common_ends(old, new, Edit(range(len(old)), range(len(new))))
    head, tail = left.start, len(old) - left.stop

    def stretch(line: str) -> str:
        if tail > _CONTEXT_CHARS:
            line = line[: _CONTEXT_CHARS - tail] + " (…)"
        return f"{line[:_CONTEXT_CHARS]} (…) {line[head - _CONTEXT_CHARS :]}" if head > 2 * _CONTEXT_CHARS else line

    return stretch(old), stretch(new)


def _bare(line: str, room: int | None = None) -> str:
    line = line.strip().removeprefix("- ")
    return line if room is None else one_line(line.removesuffix(":"), room)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
