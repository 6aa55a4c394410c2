"""XML elements as spans of their text. A tree of objects would take ten times the text's memory."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from xml.parsers import expat

from mcp_cache_proxy.documents.address import ElementPath

MAX_DEPTH = 60
"""What lies deeper is not split."""
NAMING = ("name", "id", "title", "type", "code", "key")

_ENTITY_CHARS = 300
_PARSED_CHARS = 2**18
_NAMING_CHARS = 600

_SKIPPED = r"<!--.*?-->|<!\[CDATA\[.*?\]\]>|<\?.*?\?>"
TOKEN = re.compile(rf"""(?s){_SKIPPED}|</?([^\s/>]++)(?:[^>"']++|"[^"]*+"|'[^']*+')*+>""")
"""Group 1 is the name of a tag, and None for anything else in angle brackets."""
_SKIPPED_START = re.compile("<[!?]")
_NAMING = rf"(?:\w++:)?({'|'.join(NAMING)})"
_ATTRIBUTE = re.compile(rf"""\s{_NAMING}=(["'])(.*?)\2""")
_FIELD = re.compile(rf"<{_NAMING}>([^<]++)</")
_WRAPPER = re.compile(r"<([\w:.-]++)[^<>]*+(?<!/)>\s*+(?=<\w)")
_ENTITY = re.compile(r"&(?P<entity>#?[\w.-]{1,40});")
_REFERENCE = re.compile(r"<!\[CDATA\[([^\0]*?)(?:\]\]>|(?=\0)|\Z)|" + _ENTITY.pattern)


class XmlSource:
    """Well-formed XML. Without a declaration it may be a run of elements."""

    def __init__(self, text: str) -> None:
        """Raises ValueError."""
        self.text = text
        self._entities: dict[str, str] = {}
        start = self._checked()
        self.prolog = text[:start]
        self.has_skipped = _SKIPPED_START.search(text, start) is not None
        self.top = Element(self, None, "", start, start, len(text), len(text))
        """Holds the root."""

    def unescaped(self, markup: str) -> str:
        def meaning(found: re.Match[str]) -> str:
            entity = found["entity"]
            return found[1] if entity is None else self._entities.get(entity) or html.unescape(found[0])

        return (_REFERENCE if "[" in markup and "<![" in markup else _ENTITY).sub(meaning, markup)

    def _checked(self) -> int:
        """Where the first element starts."""
        parser, starts = expat.ParserCreate(), list[int]()
        opening, closing = ("", "") if re.search(r"<\?xml |<!DOCTYPE", self.text[:_PARSED_CHARS]) else ("<r>", "</r>")

        def on_entity(name: str, _: bool, value: str | None, *__: object) -> None:
            if value and ("&" in value or "<" in value or len(value) > _ENTITY_CHARS):
                raise ValueError("entities that may expand without bound")
            self._entities[name] = value or ""

        def on_start(*_: object) -> None:
            starts.append(parser.CurrentByteIndex)
            parser.StartElementHandler = None

        parser.EntityDeclHandler, parser.StartElementHandler = on_entity, on_start
        try:
            parser.Parse(opening)
            for at in range(0, len(self.text), _PARSED_CHARS):
                parser.Parse(self.text[at : at + _PARSED_CHARS])
            parser.Parse(closing, True)
        except expat.ExpatError as error:
            raise ValueError(str(error)) from None
        return len(self.text[: starts[0]].encode()[: starts[0]].decode())


class Element:
    """From `start` to `end`, with its content from `body` to `close`."""

    __slots__ = ("_children", "_names", "body", "close", "end", "number", "parent", "source", "start", "tag")

    def __init__(
        self, source: XmlSource, parent: Element | None, tag: str, start: int, body: int, close: int, end: int
    ) -> None:
        self.source, self.parent, self.tag = source, parent, tag
        self.start, self.body, self.close, self.end = start, body, close, end
        self.number: int | None = None
        """Among the siblings of its tag, from 1, if it has any."""
        self._children: list[Element] | None = None
        self._names: list[str] | None = None

    @property
    def children(self) -> list[Element]:
        if self._children is None:
            children = list(self._split()) if len(self.lineage()) < MAX_DEPTH else []
            alike, seen = Counter([child.tag for child in children]), dict[str, int]()
            for child in children:
                if alike[child.tag] > 1:
                    child.number = seen[child.tag] = seen.get(child.tag, 0) + 1
            self._children = children
        return self._children

    @property
    def is_leaf(self) -> bool:
        text = self.source.text
        first = text.find("<", self.body, self.close)
        return first < 0 or (text[first + 1] in "!?" and not self.children)

    @property
    def opening(self) -> str:
        return self.source.text[self.start : self.body]

    @property
    def address(self) -> ElementPath:
        return ElementPath(tuple((element.tag, element.number) for element in self.lineage()))

    def lineage(self) -> list[Element]:
        """From the root down to this one."""
        return [*self.parent.lineage(), self] if self.parent else []

    @property
    def name(self) -> str:
        return next(iter(self.names), "")

    @property
    def names(self) -> list[str]:
        """From its attributes, and from its first fields, which a first child may wrap."""
        if self._names is None:
            text = self.source.text
            head = text[self.body : min(self.close, self.body + _NAMING_CHARS)].lstrip()
            head = head if any(f"{key}>" in head for key in NAMING) else ""
            wrapper = _WRAPPER.match(head)
            if wrapper and text.count(f"</{wrapper[1]}>", self.body, self.close) == 1:
                head = head[wrapper.end() :]
            fields = _FIELD.findall(head, 0, branch.start() if (branch := _WRAPPER.search(head)) else len(head))
            named = _ATTRIBUTE.findall(text, self.start, min(self.body, self.start + _NAMING_CHARS)) + fields
            named.sort(key=lambda found: NAMING.index(found[0]))
            self._names = [self.source.unescaped(value.strip()) for *_, value in named if value.strip()]
        return self._names

    def _split(self) -> Iterator[Element]:
        source, at = self.source, self.body
        text, search = source.text, TOKEN.search
        while token := search(text, at, self.close):
            tag, (start, at) = token[1], token.span()
            if tag is None:
                continue
            body = close = at
            if text[at - 2] != "/":
                close = _closing_tag(source, tag, at)
                at = text.find(">", close) + 1
            yield Element(source, self, tag, start, body, close, at)


def _closing_tag(source: XmlSource, tag: str, at: int) -> int:
    """Where the element whose content starts here is closed. Only tags of its name are looked at."""
    text, opening, closing = source.text, "<" + tag, "</" + tag
    depth, close = 1, -1
    while True:
        if close < at:
            close = text.find(closing, at)
        skipped = source.has_skipped and _SKIPPED_START.search(text, at, close)
        stop = skipped.start() if skipped else close
        while (at := text.find(opening, at, stop)) >= 0 and (token := TOKEN.match(text, at)):
            at = token.end()
            if token[1] == tag and text[at - 2] != "/":
                depth += 1
        if skipped and (token := TOKEN.match(text, stop)):
            at = token.end()
            continue
        at = close + len(closing)
        if text[at] in "> \t\r\n" and not (depth := depth - 1):
            return close
