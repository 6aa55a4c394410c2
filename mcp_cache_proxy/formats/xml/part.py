"""XML as a part."""

import html
import re
from array import array
from bisect import bisect_right
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice, pairwise
from operator import attrgetter

from mcp_cache_proxy.documents.address import Address, ElementPath, Name
from mcp_cache_proxy.documents.excerpt import excerpt, passage_starts
from mcp_cache_proxy.documents.lazy import Lazy
from mcp_cache_proxy.documents.part import Focus, NoFocus, Part, Passage, Trail
from mcp_cache_proxy.documents.table import Table
from mcp_cache_proxy.documents.tally import DecodedLines
from mcp_cache_proxy.formats.frames import NOTE_CHARS
from mcp_cache_proxy.formats.xml.elements import NAMING, Element, XmlSource
from mcp_cache_proxy.formats.xml.showing import compact, pruned, span_of, without_layout
from mcp_cache_proxy.formats.xml.tables import tables_in
from mcp_cache_proxy.support.wording import listing, stack

_SMALL_TAGS, _RECORD_TAGS = 50, 240
_SMALL_CHARS, _RECORD_CHARS = 400, 20_000
_RECORD_BRANCHES = 12
"""An element with so many that have children of their own is a list, not a record."""
_MANY_CHILDREN = 120
_GLANCE_CHARS = 300_000
_MOST_NAMED = 1000

# Closing tags, and opening ones in the middle of a sentence. The others are searched, as the keys of JSON are.
_UNSEEN_TAG = re.compile(r"<(?:/|(?<=[^\s>\0]<)|(?<=[^\s>\0] <))[A-Za-z_][^<>\0]{0,200}+(?<!\]\])>")
_BRANCH_END = re.compile(r"/(?:(?<=</)[^<>]*+)?+>\s*+</")
"""Two ends in a row. With a literal to start at, the scan is several times quicker."""
_OPENING_TAG = re.compile(
    r"""(?sx)
    < (?: !-- .*? (?:-->|\Z) | !\[CDATA\[ .*? (?:\]\]>|\Z) | \? .*? (?:\?>|\Z)   # No tag counts in these.
        | ([^\s/>]++) (?=.) )
    """
)


class _Spans(Lazy[str]):
    """Spans of the text: a record, or a stretch of a larger element that is in none of its records."""

    def __init__(self, source: XmlSource) -> None:
        self.source = source
        self.starts, self.ends = array("q"), array("q")
        self.elements: list[Element] = []
        for root in source.top.children:
            self._divide(root, is_root=len(source.top.children) == 1)
        super().__init__(len(self.elements), lambda index: self.joined(index, index + 1))

    def joined(self, start: int, stop: int) -> str:
        text, spans = self.source.text, zip(self.starts[start:stop], self.ends[start:stop], strict=True)
        return self.source.unescaped(_UNSEEN_TAG.sub("", "\0".join([text[low:high] for low, high in spans])))

    def _divide(self, element: Element, is_root: bool = False) -> int:
        """Gives where its last passage ends."""
        done, end = span_of(element)
        if not is_root and _is_record(element):
            self._add(element, done, end)
            return end
        text, has_many = self.source.text, len(element.children) > _MANY_CHILDREN
        for child in element.children:
            size = child.end - child.start
            if has_many or size > _RECORD_CHARS or not child.is_leaf:
                if text[done : child.start].strip():
                    self._add_own(element, done, span_of(child)[0])
                if size <= _SMALL_CHARS and not self.source.has_skipped:  # The usual case, without the calls.
                    self._add(child, child.start, done := child.end)
                else:
                    done = self._divide(child)
        self._add_own(element, done, element.close)
        return end

    def _add_own(self, element: Element, start: int, end: int) -> None:
        text = self.source.text
        if text[start:end].strip():
            starts = passage_starts(text, start, end) if end - start > _RECORD_CHARS else [start]
            for low, high in pairwise([*starts, end]):
                self._add(element, low, high)

    def _add(self, element: Element, start: int, end: int) -> None:
        self.starts.append(start)
        self.ends.append(end)
        self.elements.append(element)


class Xml(Part):
    name = "XML"
    verbatim = False

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._source = XmlSource(text)
        roots = self._source.top.children
        gaps = (text[earlier.end : later.start] for earlier, later in pairwise(roots))
        if not roots or any(gap.strip() and not gap.lstrip().startswith("<") for gap in gaps):
            raise ValueError("prose with tags in it")

    @classmethod
    def start_in(cls, text: str) -> int | None:
        first = re.search(r"(?m)^[ \t]*+(<[?!A-Za-z_])", text[:NOTE_CHARS])
        return first.start(1) if first and cls.end_in(text, 0) > first.end() else None

    @classmethod
    def end_in(cls, text: str, start: int) -> int:
        """After the last line that ends with a tag."""
        last = len(text.rstrip())
        ends = re.compile(r"(?m)(?:</[^<>]++|/|--)>(?= *+$)").finditer(text, max(last - NOTE_CHARS, start), last)
        return max((found.end() for found in ends), default=0)

    @cached_property
    def passages(self) -> _Spans:
        return _Spans(self._source)

    def joined(self, start: int, stop: int) -> str:
        return self.passages.joined(start, stop)

    def trail(self, index: int) -> Trail:
        return tuple(element.name or element.tag for element in self.passages.elements[index].lineage()[1:])

    def opens(self, index: int) -> bool:
        return self.passages.starts[index] <= self.passages.elements[index].start

    def runs_on(self, index: int) -> bool:
        passages, following = self.passages, index + 1
        is_same = following < len(passages) and passages.elements[following] is passages.elements[index]
        return is_same and passages.starts[following] == passages.ends[index]

    def rough_cuts(self) -> list[int]:
        ends = enumerate(self.passages.ends)
        return [index for index, end in ends if self.text[end - 1].isalnum() and self.runs_on(index)]

    def show(self, index: int, focus: Focus, room: int, taken: Container[int] = ()) -> Passage:
        element = self.passages.elements[index]
        if element.end - element.start <= _RECORD_CHARS and len(element.children) <= _MANY_CHILDREN:
            return _passage(element, pruned(element, focus, room))
        stretch = compact(self._source, self.passages.starts[index], self.passages.ends[index])
        shown = excerpt(stretch, focus, room)
        return _passage(element, f"{'' if self.opens(index) else '…'}{shown.strip('…')}…")

    def address(self, index: int, focus: Focus) -> Address:
        return self.passages.elements[index].address

    def read(self, address: Address) -> Sequence[Passage]:
        match address:
            case ElementPath(steps):
                elements = self._at(steps)
            case Name(name):
                elements = self._named(name)
            case _:
                return ()
        return [_passage(element, without_layout(self._source, *span_of(element))) for element in elements]

    def read_all(self) -> str:
        return without_layout(self._source, 0, len(self.text))

    def names(self) -> Iterable[str]:
        elements = islice(self.passages.elements, _MOST_NAMED)
        return dict.fromkeys([*self._tags, *filter(None, map(attrgetter("name"), elements))])

    @cached_property
    def tables(self) -> Sequence[Table]:
        return tables_in(self._source.top)

    def outline(self, room: int) -> str:
        root, tags = self._source.top.children[0], self._tags
        record = self._source.top
        while record.children and (largest := max(record.children, key=_size)).number is None and not largest.is_leaf:
            record = largest
        usual = Counter(child.tag for child in record.children).most_common(1)
        sample = next((child for child in record.children if child.tag == usual[0][0] and child.number), record)
        is_whole = len(self.text) <= _GLANCE_CHARS
        counts = (f"{tag} {count:,}" if is_whole else tag for tag, count in tags.most_common())
        return stack(
            f"Root <{root.tag}>" + (f", {tags.total():,} elements." if is_whole else "."),
            listing("Tags" if is_whole else "Tags near the start", counts, len(tags), room * 2 // 5, ", "),
            f"Sample: {pruned(sample if sample.parent else root, NoFocus(), room * 2 // 5)}",
        )

    def readable(self) -> str:
        return self._readable

    def address_at(self, offset: int) -> Address:
        if self._readable is self.text:
            return super().address_at(offset)
        return self.line_address(self._lines.before(offset))

    def units(self) -> Sequence[str]:
        return [compact(self._source, *span) for span in zip(self.passages.starts, self.passages.ends, strict=True)]

    def owner(self, unit: int) -> str:
        element = self.passages.elements[unit]
        name = next(filter(None, (above.name for above in reversed(element.lineage()[1:]))), "")
        return self.place(element.address) + (f" ({name})" if name else "")

    @cached_property
    def _readable(self) -> str:
        return "\n".join(map(self._seen, self.text.split("\n"))) if "&" in self.text else self.text

    @cached_property
    def _lines(self) -> DecodedLines:
        return DecodedLines(self.text, self._seen)

    def _seen(self, line: str) -> str:
        return self._source.unescaped(line) if "&" in line else line

    @cached_property
    def _tags(self) -> Counter[str]:
        start = self._source.top.start
        return Counter(filter(None, _OPENING_TAG.findall(self.text, start, start + _GLANCE_CHARS)))

    def _at(self, steps: Sequence[tuple[str, int | None]]) -> list[Element]:
        """A step without a number takes all siblings of its tag, and one without a prefix any prefix."""
        elements = [self._source.top]
        for tag, number in steps:
            found = []
            for parent in elements:
                alike = [child for child in parent.children if child.tag == tag] or [
                    child for child in parent.children if child.tag.endswith(f":{tag}")
                ]
                found += alike if number is None else alike[number - 1 : number]
            elements = found[:_MOST_NAMED]
        return elements

    def _named(self, name: str) -> list[Element]:
        """The elements that are called so, or else those of this tag."""
        spelled = re.escape(html.escape(name, quote=False))
        naming = rf"""(?:{"|".join(NAMING)})(?:=["']{spelled}["']|>\s*+{spelled}\s*+<)"""
        called = (next((one for one in lineage if name in one.names), None) for lineage in self._around(naming))
        tagged = (lineage[0] for lineage in self._around(rf"<{spelled}[\s/>]") if lineage and lineage[0].tag == name)
        # A name that is spelled with entities.
        escaped = (one for one in islice(self.passages.elements, _MOST_NAMED) if name in one.names)
        return list(dict.fromkeys(filter(None, called))) or list(tagged) or list(dict.fromkeys(escaped))

    def _around(self, pattern: str) -> Iterator[list[Element]]:
        """For each match, the elements that hold it, from the innermost."""
        for found in islice(re.finditer(pattern, self.text), _MOST_NAMED):
            element = self._source.top
            while at := bisect_right(element.children, found.start(), key=attrgetter("start")):
                if element.children[at - 1].end <= found.start():
                    break
                element = element.children[at - 1]
            yield element.lineage()[::-1]


def _size(element: Element) -> int:
    return element.end - element.start


def _passage(element: Element, text: str) -> Passage:
    return Passage(element.address, text, trail=tuple(filter(None, (one.name for one in element.lineage()[1:-1]))))


def _is_record(element: Element) -> bool:
    """Small, or of middling size and no list of things that have parts."""
    text, start, end = element.source.text, element.start, element.end
    if end - start > _RECORD_CHARS:
        return False
    tags = text.count("<", start, end)
    return tags < _SMALL_TAGS or (
        tags <= _RECORD_TAGS and len(_BRANCH_END.findall(text, start, end)) < _RECORD_BRANCHES
    )
