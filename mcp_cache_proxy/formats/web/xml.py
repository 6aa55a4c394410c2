"""XML documents."""

import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from mcp_cache_proxy.documents.address import Address, parse
from mcp_cache_proxy.documents.excerpt import excerpt
from mcp_cache_proxy.documents.part import Focus, NoFocus, Part, Passage, Trail
from mcp_cache_proxy.documents.pruning import Child, share_out
from mcp_cache_proxy.support.wording import clip, listing, stack

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_RECORD_ELEMENTS = 120
_MAX_DEPTH = 60
_COMMENT = "!--"
_NAMING = ("name", "id", "title", "type", "code", "key")


class _Place(NamedTuple):
    element: Element
    parent: _Place | None
    position: int
    """Among the siblings with the same tag, from 1; 0 if it has none."""
    whole: bool = True
    """If not, the passage is the element without those of its children that have children."""


class Xml(Part):
    name = "XML"
    verbatim = False

    def __init__(self, text: str) -> None:
        from xml.etree import ElementTree

        super().__init__(text)
        if any("&" in value or len(value) > 300 for value in re.findall(r"<!ENTITY([^>]*)", text)):
            raise ValueError("entities that may expand without bound")
        try:
            builder = ElementTree.TreeBuilder(insert_comments=True)
            self._root = ElementTree.fromstring(text.lstrip(), ElementTree.XMLParser(target=builder))
        except ElementTree.ParseError as error:
            raise ValueError(str(error)) from None
        for parent in list(filter(len, self._root.iter())) if "<!--" in text else ():
            if not all(isinstance(child.tag, str) for child in parent):
                _attach_comments(parent)

    @classmethod
    def start_in(cls, text: str) -> int | None:
        first = re.search(r"(?m)^[ \t]*<[?!A-Za-z]", text[:1500])
        return first.start() if first and text[-200:].rstrip().endswith(">") else None

    @cached_property
    def passages(self) -> Sequence[str]:
        return [_words(place) for place in self._places]

    def trail(self, index: int) -> Trail:
        return tuple(_label(place.element) for place in _lineage(self._places[index])[1:])

    def show(self, index: int, focus: Focus, room: int, taken: Container[int] = ()) -> Passage:
        place = self._places[index]
        return Passage(self.address(index, focus), _pruned(place.element, focus, room))

    def address(self, index: int, focus: Focus) -> Address:
        *above, last = _lineage(self._places[index])
        names = " › ".join(filter(None, (_naming(place.element) for place in above[1:])))
        return parse("".join(map(_step, (*above, last))) + (f" ({clip(names, 120)})" if names else ""))[0]

    def outline(self, room: int) -> str:
        tags = Counter(element.tag for element in self._root.iter())
        record = self._root
        while 0 < len(record) < 50 and len(largest := max(record, key=len)) > 2 * len(record):
            record = largest
        usual = Counter(child.tag for child in record).most_common(1)
        sample = record.find(usual[0][0]) if usual else None
        return stack(
            f"Root <{_local(self._root.tag)}>, {tags.total():,} elements.",
            listing("Tags", (f"{_local(tag)} {n:,}" for tag, n in tags.most_common()), len(tags), room * 2 // 5, ", "),
            f"Sample: {_pruned(record if sample is None else sample, NoFocus(), room * 2 // 5)}",
        )

    def units(self) -> Sequence[str]:
        return self.text.replace("><", ">\n<").split("\n")

    @cached_property
    def _places(self) -> list[_Place]:
        return list(_records(_Place(self._root, None, 0), 0))


def _attach_comments(parent: Element) -> None:
    """A comment often names its element, so it moves into the one on its line, or else the next."""
    kept: list[Element] = []
    waiting = ""
    for child in parent:
        if isinstance(child.tag, str):
            kept.append(child)
            owner, comment, waiting = child, waiting, ""
        else:
            owner, comment = kept[-1] if kept else parent, " ".join((child.text or "").split())
            gap = (owner.tail if kept else owner.text) or ""
            setattr(owner, "tail" if kept else "text", gap + (child.tail or ""))
            if "\n" in gap:
                comment, waiting = "", f"{waiting} {comment}"
        if comment:
            owner.set(_COMMENT, f"{owner.get(_COMMENT, '')} {comment}".strip())
    parent[:] = kept
    if waiting:
        parent.set(_COMMENT, (parent.get(_COMMENT, "") + waiting).strip())


def _records(place: _Place, depth: int) -> Iterator[_Place]:
    element = place.element
    if depth >= _MAX_DEPTH or (depth and _is_record(element)):
        yield place
        return
    many = len(element) > _RECORD_ELEMENTS
    yield place._replace(whole=False)
    alike, seen = Counter(child.tag for child in element), Counter[str]()
    for child in element:
        seen[child.tag] += 1
        if many or len(child):
            yield from _records(_Place(child, place, seen[child.tag] * (alike[child.tag] > 1)), depth + 1)


def _is_record(element: Element) -> bool:
    """Small, or of middling size and no list of things that have parts."""
    members = list(islice(element.iter(), _RECORD_ELEMENTS + 1))
    return len(members) < 25 or (len(members) <= _RECORD_ELEMENTS and sum(map(bool, map(len, members))) < 12)


def _words(place: _Place) -> str:
    element = place.element
    leaves = (child for child in element if not len(child) and len(element) <= _RECORD_ELEMENTS)
    members = list(element.iter()) if place.whole else [element, *leaves]
    values = [value for member in members for value in member.attrib.values()]
    texts = element.itertext() if place.whole else (text or "" for m in members for text in (m.text, m.tail))
    tags = dict.fromkeys(name for member in members for name in (member.tag, *member.attrib))
    return "\n".join((*filter(None, map(str.strip, texts)), *values, " ".join(map(_local, tags))))


def _pruned(element: Element, focus: Focus, room: int, depth: int = 0) -> str:
    if len(whole := _written(element, room)) <= room:
        return whole
    opening, closing = clip(_opening(element), max(room, 400)) + ">", f"</{_local(element.tag)}>"
    if _is_text(element) or depth >= _MAX_DEPTH:
        return opening + excerpt(_text(element), focus, max(room - len(opening), 80)) + closing
    seen: Counter[str] = Counter()
    children = []
    for child in element[: 2 * _RECORD_ELEMENTS]:
        written = _written(child, 20_000)
        seen[child.tag] += 1
        # The fiftieth translation says less than the first element of another kind.
        rank = -1 if _local(child.tag) in _NAMING else seen[child.tag] - 1
        children.append(Child(len(written), focus.score(written), rank))
    rooms = share_out(children, room - len(opening) - len(closing) - 16)
    shown = "".join(_pruned(element[at], focus, size, depth + 1) for at, size in sorted(rooms.items()))
    left = len(element) - len(rooms)
    return opening + shown + f"<!-- {left:,} more -->" * bool(left) + closing


def _written(element: Element, enough: int, depth: int = 0) -> str:
    """Without layout. Stops soon after `enough` characters."""
    inner = _text(element) if _is_text(element) or depth >= _MAX_DEPTH else ""
    for child in () if inner else element:
        if len(inner) > enough:
            break
        inner += _written(child, enough - len(inner), depth + 1)
    return _opening(element) + (f">{inner}</{_local(element.tag)}>" if inner else "/>")


def _opening(element: Element) -> str:
    attributes = (f' {_local(name)}="{value}"' for name, value in element.attrib.items() if name != _COMMENT)
    comment = element.get(_COMMENT)
    return f"<!--{clip(comment or '', 300)}-->" * bool(comment) + f"<{_local(element.tag)}{''.join(attributes)}"


def _is_text(element: Element) -> bool:
    return not len(element) or bool((element.text or "").strip() or (element[0].tail or "").strip())


def _text(element: Element) -> str:
    return " ".join("".join(element.itertext()).split())


def _lineage(place: _Place) -> list[_Place]:
    return [*_lineage(place.parent), place] if place.parent else [place]


def _step(place: _Place) -> str:
    return f"/{_local(place.element.tag)}" + f"[{place.position}]" * bool(place.position)


def _naming(element: Element) -> str:
    # The name may sit in a first child that only wraps the element's own fields.
    wrapper = element[0][:3] if 0 < len(element) < 4 and len(element.findall(element[0].tag)) == 1 else []
    fields = {_local(child.tag): child.text for child in (*wrapper, *element[:5])}
    for name in _NAMING:
        if value := element.get(name) or fields.get(name):
            return value.strip()
    return ""


def _label(element: Element) -> str:
    return _naming(element) or _local(element.tag)


def _local(name: str) -> str:
    return name.rpartition("}")[2]
