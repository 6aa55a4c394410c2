"""Unwrapping: from the texts of a result to its parts, each in its own format, and the short notes around them."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from functools import partial

from mcp_cache_proxy.documents import binary
from mcp_cache_proxy.documents.document import Document, Note
from mcp_cache_proxy.documents.part import Origin, Part
from mcp_cache_proxy.documents.plain import Plain
from mcp_cache_proxy.formats.json.records import Json
from mcp_cache_proxy.formats.json.spellings import find_data, json_lines
from mcp_cache_proxy.formats.json.values import decode, json_path
from mcp_cache_proxy.support.guard import guarded

NOTE_CHARS = 1500
"""Text up to this long beside the data is a note, which the summary repeats."""

_MOST_BLOCKS = 8
_MAX_WRAPPERS = 6
_NOTICE = (
    r"<error>|<system|(?=[\[(*_]*(?:[A-Z]+ ?[A-Z]*: |Note: |Warning: |[A-Z][a-z]* )(?:[^\s,;]+,? ){3}).{0,300}?"
    r"\b(?i:truncated|next page|more (?:results|rows|items)|cursor|start_index|important|showing \d|must be)"
    r"|[\[(*_]*(?:[A-Z]+ )?IMPORTANT: |[\[(*_]*Showing \d"
)


def document_of(texts: Sequence[str], plain: bool = False) -> Document:
    """With `plain`, no format is tried: the way out when one has failed."""
    if plain:
        return Document(texts, [Plain("\n".join(texts))])
    unwrapping = _Unwrapping(texts)
    return Document(texts, list(unwrapping.parts()), unwrapping.blobs)


class _Unwrapping:
    def __init__(self, texts: Sequence[str]) -> None:
        self.texts, self.text = texts, "\n".join(texts)
        self.origin = Origin(self.text)
        self.blobs: list[binary.Blob] = []

    def parts(self) -> Iterator[Part]:
        texts = self.texts
        records = [text for text in texts if text.startswith("{") and text.rstrip().endswith("}")]
        if len(records) > 2 and sum(map(len, records)) > 0.8 * sum(map(len, texts)):
            with contextlib.suppress(ValueError):  # SDKs send a list as one block an item.
                yield json_lines(self.text, [self._without_blobs(record)[0] for record in records])
                known = set(records)
                yield from (Note(text) for text in texts if text not in known)
                return
        line = 1
        for text in texts if len(texts) <= _MOST_BLOCKS else [self.text]:
            bare, encoded = self._without_blobs(text)
            yield from _unwrap(bare, self.origin, line, alone=len(texts) == 1)
            for inner in encoded:
                yield from _unwrap(inner, Origin(inner, True), 1, "decoded base64", alone=True)
            line += text.count("\n") + 1 if len(texts) > 1 else 0

    def _without_blobs(self, text: str) -> tuple[str, list[str]]:
        """The text with each run of base64 replaced by its name, and the runs that decode to text."""
        pieces, copied, found = [], 0, list(binary.blobs(text))
        for blob in found:
            pieces += [text[copied : blob.start], str(blob)]
            copied = blob.end
        self.blobs += found
        return "".join([*pieces, text[copied:]]), [inner for blob in found if (inner := blob.text)]


def _unwrap(
    text: str, origin: Origin, line: int, label: str = "", depth: int = 0, alone: bool = False
) -> Iterator[Part]:
    """The parts of a text that starts at this line. Text that is `alone` is the data, however short."""
    if not text or text.isspace():
        return
    text = text.removeprefix("\ufeff")
    if len(text) <= NOTE_CHARS and not alone:
        yield placed(Note(text), origin, line, label)
        return
    start, end, inner = _core(text) if depth < _MAX_WRAPPERS else (0, len(text), Plain(text))
    yield from _unwrap(text[:start], origin, line, label, depth + 1)
    line += text.count("\n", 0, start)
    if isinstance(inner, str):
        home = (origin, line) if len(inner) == end - start else (Origin(inner, True), 1)
        yield from _unwrap(inner, *home, label, depth + 1, alone=True)
    elif isinstance(inner, Json):
        placed(inner, origin, line, label)
        yield from _with_field(inner, depth)
    else:
        yield placed(inner, origin, line, label)
    if end < len(text):
        yield from _unwrap(text[end:], origin, line + text.count("\n", start, end), label, depth + 1)


def _core(text: str) -> tuple[int, int, Part | str]:
    """The span that matters most, as a view or as text to be unwrapped further."""
    if (fenced := _fenced(text)) or (fenced := _before_notice(text)):
        return *fenced, text[slice(*fenced)]
    if data := find_data(text):
        return data
    from mcp_cache_proxy.formats.registry import FORMATS  # JSON does without their 10 ms.

    for candidate in FORMATS:
        if found := guarded("Tried the next format", partial(_recognised, candidate, text), lambda _: None):
            return found
    return 0, len(text), Plain(text)


def _recognised(candidate: type[Part], text: str) -> tuple[int, int, Part] | None:
    try:
        return candidate.recognise(text)
    except ValueError:
        return None


def placed(part: Part, origin: Origin, line: int, label: str) -> Part:
    part.origin, part.first_line, part.label = origin, line, label
    return part


def _fenced(text: str) -> tuple[int, int] | None:
    """The inside of a code fence that holds most of the text."""
    at = 0 if text.startswith("```") else text.find("\n```", 0, len(text) // 2)
    while 0 <= at < len(text) // 2:
        ticks = re.compile(r"\n?(`+)").match(text, at)
        start = text.find("\n", at + 1) + 1
        assert ticks
        closing = re.compile(rf"\n{ticks[1]}[ \r]*(?![^\n])").search(text, start - 1) if start else None
        if not closing:
            return None
        if closing.start() - start > len(text) // 2:
            return start, closing.start()
        at = text.find("\n```", closing.end(), len(text) // 2)
    return None


def _before_notice(text: str) -> tuple[int, int] | None:
    """All but the closing paragraphs in which the server itself speaks."""
    floor, notice = max(len(text) - NOTE_CHARS, len(text) // 2), re.compile(_NOTICE)
    paragraphs = [found.start() for found in re.compile(r"\n\n(?=\S)").finditer(text, floor)]
    end = next((at for at in paragraphs[-4:] if notice.match(text, at + 2)), None)
    return None if end is None or "\nCommit: " in text[floor:] or "\ncommit " in text[floor:] else (0, end)


def _with_field(view: Json, depth: int) -> Iterator[Part]:
    """JSON that is mostly one string: JSON in the string takes its place, and other text becomes a part."""
    field = view.core
    if not (field.head.startswith(b'"') and len(field.raw) > NOTE_CHARS):
        yield view
        return
    inner = decode(field.raw)
    parts = list(_unwrap(inner, Origin(inner, True), 1, json_path(field.keys), depth + 1, alone=True))
    if len(parts) == 1 and isinstance(parts[0], Json):
        merged = bytes(view.root.raw).replace(bytes(field.raw), bytes(parts[0].root.raw), 1).decode()
        yield placed(Json(merged), view.origin, view.first_line, view.label)
    else:
        view.elsewhere, view.incidental = field.keys, True
        yield from (view, *parts)
