"""Unwrapping: from the texts of a result to its parts, each in its own format, and the short notes around them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import groupby
from typing import NamedTuple

from mcp_cache_proxy.documents.address import Address
from mcp_cache_proxy.documents.binary import Blob
from mcp_cache_proxy.documents.document import Document, Note
from mcp_cache_proxy.documents.part import Origin, Part, Passage
from mcp_cache_proxy.documents.plain import Plain
from mcp_cache_proxy.documents.table import Table
from mcp_cache_proxy.formats.decoding import decoded
from mcp_cache_proxy.formats.frames import NOTE_CHARS, framed, untrusted_tag
from mcp_cache_proxy.formats.json.nodes import MOST_SHARE, Node
from mcp_cache_proxy.formats.json.records import Json
from mcp_cache_proxy.formats.json.spellings import find_data
from mcp_cache_proxy.support.guard import guarded
from mcp_cache_proxy.support.jsontext import Buffer

MOST_PARTS = 200
"""What is left after this many stays one part, so that a result of a million pieces costs no more than plain text."""

_MAX_WRAPPERS = 6
_FEW_BLOCKS = 8
"""So many short blocks in a row are the items of a list, not notes."""
_LEAST_RECORDS = 3
_MOST_PAYLOADS = 20

type _Found = tuple[int, int, Part | str]
"""A span, and its part or the text that it stands for."""


def document_of(texts: Sequence[str], plain: bool = False) -> Document:
    """With `plain`, no format is tried: the way out when one has failed."""
    if plain:
        return Document(texts, [Plain("\n".join(texts))])
    unwrapping = _Unwrapping()
    parts = list(unwrapping.of_texts(texts, embedded=False))
    return Document(texts, parts, unwrapping.blobs, unwrapping.untrusted_tag)


class _Wrapped(NamedTuple):
    """Text that is yet to be unwrapped, and where it lies."""

    text: str
    origin: Origin
    line: int
    label: str
    depth: int

    def holding(self, part: Part) -> Part:
        part.origin, part.first_line, part.label = self.origin, self.line, self.label
        return part

    def cut(self, spans: Iterable[tuple[int, int]]) -> Iterator[_Wrapped]:
        """What comes before each span, the span, and at last what is left."""
        done, line = 0, self.line
        for at in (*(at for span in spans for at in span), len(self.text)):
            piece = self._replace(text=self.text[done:at], line=line)
            yield piece
            if at < len(self.text):
                line += piece.text.count("\n")
            done = at


class _NoteOrData(Note):
    """A note that may be data too: the last page of a list, or a small table. That is found out only when asked."""

    @cached_property
    def _content(self) -> Part:
        if self.text.count("\n") < _LEAST_RECORDS and not re.search(r"[\[{<]", self.text):
            return Plain("")
        start, _, part = _recognise(self.text)[0]
        if isinstance(part, str):
            return Plain("")
        part.in_place_of(self).first_line += self.text.count("\n", 0, start)
        return part

    def data(self) -> Buffer | None:
        return self._content.data()

    @property
    def tables(self) -> Sequence[Table]:
        return self._content.tables

    def read(self, address: Address) -> Sequence[Passage]:
        return self._content.read(address)


class _Unwrapping:
    def __init__(self) -> None:
        self.blobs: list[Blob] = []
        self.untrusted_tag = ""
        self._spare_parts = MOST_PARTS

    def of_texts(self, texts: Sequence[str], embedded: bool, label: str = "", depth: int = 0) -> Iterator[Part]:
        """The parts of texts whose lines are numbered as one, and of the base64 in them."""
        blocks = [decoded(text) for text in texts]
        seen, blobs = [text for text, _ in blocks], [blob for _, found in blocks for blob in found]
        self.blobs += blobs
        origin = Origin("\n".join(seen), embedded)
        encoded = [inner for blob in blobs if (inner := blob.text)] if depth < _MAX_WRAPPERS else []
        for part in self._of_blocks(seen, _Wrapped(origin.text, origin, 1, label, depth)):
            if len(part.text) <= NOTE_CHARS and encoded:
                part.incidental = True
            yield part
        for inner in encoded:
            yield from self.of_texts([inner], True, "decoded base64", depth + 1)

    def _of_blocks(self, blocks: list[str], whole: _Wrapped) -> Iterator[Part]:
        blocks = list(_joined(blocks))
        line = 1
        for number, block in enumerate(blocks if len(blocks) <= MOST_PARTS else [whole.text]):
            if number:
                line += blocks[number - 1].count("\n") + 1
            yield from self._unwrap(whole._replace(text=block, line=line), _is_most(block, whole.text))

    def _unwrap(self, stretch: _Wrapped, is_data: bool = False) -> Iterator[Part]:
        """`is_data` says that the text is no note, however short."""
        while stretch.text and not stretch.text.isspace():
            text = stretch.text
            self.untrusted_tag = self.untrusted_tag or untrusted_tag(text)
            self._spare_parts -= 1
            if len(text) <= NOTE_CHARS and not is_data:
                yield stretch.holding(_NoteOrData(text))
                return
            if stretch.depth >= _MAX_WRAPPERS or self._spare_parts < 0:
                yield stretch.holding(Plain(text))
                return
            frames = framed(text)[:MOST_PARTS]
            found = [] if frames else _recognise(text)
            pieces = stretch._replace(depth=stretch.depth + 1).cut(span[:2] for span in frames or found)
            for frame in frames:
                yield from self._unwrap(next(pieces))
                piece = next(pieces)._replace(label=frame.name or stretch.label)
                yield from self._unwrap(piece, bool(frame.name) or _is_most(piece.text, text))
            for *_, content in found:
                yield from self._unwrap(next(pieces))
                yield from self._opened(content, next(pieces))
            stretch, is_data = next(pieces)._replace(depth=stretch.depth), False

    def _opened(self, content: Part | str, stretch: _Wrapped) -> Iterable[Part]:
        if isinstance(content, str):
            return self.of_texts([content], True, stretch.label, stretch.depth)
        stretch.holding(content)
        return self._with_payloads(content, stretch.depth) if isinstance(content, Json) else [content]

    def _with_payloads(self, wrapper: Json, depth: int) -> list[Part]:
        """JSON that is mostly long strings: JSON in a string takes its place, and other text becomes a part."""
        payloads = {
            field: list(self.of_texts([field.value()], True, str(field.address), depth)) for field in _payloads(wrapper)
        }
        if not payloads:
            return [wrapper]
        inner = [part for parts in payloads.values() for part in parts]
        nested = {
            field: parts[0]
            for field, parts in payloads.items()
            if len(parts) == 1 and isinstance(parts[0], Json) and not parts[0].left_out
        }
        if len(nested) < len(payloads):
            return [wrapper.without(payloads).in_place_of(wrapper), *inner]
        merged = wrapper.with_values(nested).in_place_of(wrapper)
        merged.origin = max(inner, key=lambda part: len(part.text)).origin
        return [merged]


def _payloads(wrapper: Json) -> list[Node]:
    """The strings that are most of it. A short one counts only if it has lines or data in it."""
    size = len(wrapper.root.raw)
    fields = [
        field
        for field in wrapper.root.strings(size // _MOST_PAYLOADS)
        if len(field.raw) > NOTE_CHARS
        or (len(field.raw) > MOST_SHARE * size and re.match(rb'"[\[{]|.*\\n', field.head))
    ]
    return fields if sum(len(field.raw) for field in fields) > MOST_SHARE * size and not wrapper.left_out else []


def _joined(blocks: Sequence[str]) -> Iterator[str]:
    """SDKs send a list as one block an item: a run of objects, or many short texts."""

    def kind(block: str) -> str:
        if block.startswith("{") and block.rstrip().endswith("}"):
            return "object"
        return "short" if len(block) <= NOTE_CHARS else "long"

    least = {"object": _LEAST_RECORDS, "short": _FEW_BLOCKS, "long": MOST_PARTS}
    for its, run in groupby(blocks, kind):
        texts = list(run)
        yield from ["\n".join(texts)] if len(texts) >= least[its] else texts


def _is_most(piece: str, text: str) -> bool:
    return 2 * len(piece) > len(text)


def _recognise(text: str) -> Sequence[_Found]:
    """The spans that are in a known format; at least one."""
    if data := find_data(text):
        return data
    from mcp_cache_proxy.formats.registry import FORMATS  # JSON does without their 10 ms.

    for candidate in FORMATS:
        if found := guarded("Tried the next format", partial(_taken_by, candidate, text), lambda _: None):
            return [found]
    return [(0, len(text), Plain(text))]


def _taken_by(candidate: type[Part], text: str) -> _Found | None:
    try:
        return candidate.recognise(text)
    except ValueError:
        return None
