"""HTML pages and fragments."""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import TYPE_CHECKING

from mcp_cache_proxy.documents.address import Address, parse
from mcp_cache_proxy.documents.part import Example
from mcp_cache_proxy.documents.sections import aside
from mcp_cache_proxy.formats.looks import HEAD_CHARS
from mcp_cache_proxy.formats.text.markdown import headings_outline
from mcp_cache_proxy.formats.web.page import TERM_LEVEL, Page, Writer
from mcp_cache_proxy.support.units import plural
from mcp_cache_proxy.support.wording import clip, listing, one_line, stack

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

MAX_DEPTH = 2000
"""Parsing takes time in the square of the depth, so a deeper page is read as plain text."""

_LEVELS = {f"h{level}": level for level in range(1, 7)} | {"dt": TERM_LEVEL}
_REGIONS = frozenset(("form", "dialog", "nav", "article", "aside", "footer"))
_BLOCKS = frozenset(
    [
        "html",
        "head",
        "title",
        "body",
        "main",
        "header",
        "section",
        "div",
        "p",
        "ul",
        "ol",
        "li",
        "dl",
        "dd",
        "table",
        "caption",
        "tr",
        "blockquote",
        "figure",
        "figcaption",
        "fieldset",
        "legend",
        "details",
        "summary",
        "address",
        "hr",
        "br",
        "center",
    ]
) | {*_LEVELS, *_REGIONS}
_UNSEEN = frozenset(("script", "style", "template", "noscript"))
_CONTROLS = frozenset(("input", "select", "textarea", "button", "meta", "iframe"))
_TELLING = ("id", "name", "type", "action", "method", "value", "placeholder", "aria-label", "content", "src")
_OPENING = r"(?im)^[ \t\ufeff]*<(?:(!doctype html|html|head|body)|div|section|main|table|ul|article|p|h1|form|nav)[\s>]"
_UNSEEN_TRAIL = "not shown on the page"


class Html(Page["LexborNode"]):
    name = "HTML"

    def __init__(self, text: str) -> None:
        from selectolax.lexbor import LexborHTMLParser

        super().__init__(text)
        if _may_be_deep(text) and _depth(text) > MAX_DEPTH:
            raise ValueError("nested too deeply")
        self.tree = LexborHTMLParser(text)
        self._steps: dict[int, str] = {}

    @classmethod
    def start_in(cls, text: str) -> int | None:
        head = text[:HEAD_CHARS]
        first = re.search(_OPENING, head[:1500])
        if not first or re.search(r"(?m)^(?:```|import |export |def |function )", head[: first.start()]):
            return None
        if first[1]:
            return first.start()
        bare = "<" not in head[: first.start()] and not re.search(r"\n#+ ", head)
        return first.start() if bare and text[-200:].rstrip().endswith(">") else None

    def write(self, writer: Writer[LexborNode]) -> None:
        words, starts, unseen = writer.words, writer.block_starts, []
        blocks = [root := self.tree.root]
        assert root
        path: list[tuple[LexborNode, str]] = []
        node: LexborNode | None = root
        while node is not None or path:
            if node is None:
                node, tag = path.pop()
                if tag in _BLOCKS:
                    blocks.pop()
                    if words:
                        writer.end_line(node, _LEVELS.get(tag, 0))
                    starts.pop()
                    if tag in _REGIONS:
                        writer.leave()
                elif tag in ("button", "select", "textarea"):
                    words.append(f"</{tag}> ")
                elif tag == "a" and (target := node.attrs.get("href")):
                    words.append(aside(f"({clip(''.join(target.split()), 300)})"))
            elif (tag := node.tag or "") == "-text":
                words.append(node.text_content or "")
            elif tag in _UNSEEN:
                unseen.append(node)
            elif tag == "pre":
                writer.end_line(blocks[-1] or root)
                for line in node.text().strip("\n").split("\n"):
                    writer.add_line(line, node)
            elif tag != "svg":
                if tag in _BLOCKS:
                    if words:
                        writer.end_line(blocks[-1] or root)
                    blocks.append(node)
                    starts.append(writer.length)
                    if tag == "hr":
                        writer.rule()
                    elif tag in _REGIONS:
                        writer.enter(_short_name(node))
                        words.append(start_tag(node) if tag in ("form", "dialog") else "")
                elif tag == "img":
                    words.append(f" {node.attrs.get('alt') or ''} ")
                elif tag in _CONTROLS:
                    words.append(" " + start_tag(node))
                elif tag in ("td", "th", "option", "label"):
                    words.append(" " if tag == "label" or node.prev is None else " | ")
                path.append((node, tag))
                node = node.first_child
                continue
            node = node.next
        for node in unseen:
            writer.reset(_UNSEEN_TRAIL)
            writer.add_line(" ".join((node.text() or node.html or "").split()), node)

    def locator(self, line: int) -> Address:
        return parse(self.selector(self.written.anchors[line]))[-1]

    def selector(self, node: LexborNode) -> str:
        """A CSS selector for the element, from the nearest ancestor with an id."""
        steps = []
        for element in _upward(node):
            if element.tag in ("body", "head", "html") or _id(element) or element.parent is None:
                steps.append(_short_name(element))
                break
            if element.mem_id not in self._steps:
                self._steps |= _steps(element.parent)
            steps.append(self._steps[element.mem_id])
        return ">".join(reversed(steps))

    def weight(self, index: int) -> float:
        trail = self.trail(index)
        if trail[-1:] == (_UNSEEN_TRAIL,):
            return 0
        return 0.5 if any(re.match(r"nav\b", name) for name in trail) else super().weight(index)

    def outline(self, room: int) -> str:
        select = self.tree.css
        counts = {"link": "a[href]", "table": "table", "image": "img", "script": "script"}
        headings = [(_LEVELS[node.tag or ""], node.text()) for node in select("h1,h2,h3,h4,h5,h6")]
        forms = select("form")
        kinds: dict[str, list[str]] = {}
        for form in map(_form, forms[:250] + forms[250:][-250:]):
            kinds.setdefault(re.sub(r"\d+", "", form), []).append(form)
        title = self.tree.css_first("title")
        return stack(
            f"Title: {one_line(title.text(), 150)}" if title else "",
            ", ".join(plural(n, noun) for noun, query in counts.items() if (n := len(select(query)))),
            headings_outline(headings, room // 2),
            listing(
                plural(len(forms), "form"),
                (alike[0] + " and more like it" * (len(alike) > 1) for alike in sorted(kinds.values(), key=len)),
                len(kinds),
                room * 2 // 5,
            ),
            "" if headings else f"Starts: {one_line(self.body, room // 3)}".replace("\x02", "").replace("\x03", ""),
        )

    def example(self) -> Example:
        query = next((query for query in ("form", "h2", "table", "a[href]") if self.tree.css_first(query)), "body")
        return Example("Select elements", query, "css")


def start_tag(node: LexborNode) -> str:
    """The tag with only the attributes that say what it is for."""
    attributes = node.attributes
    names = (*_TELLING, "class") if node.tag in _REGIONS else _TELLING
    told = (f' {name}="{one_line(value, 120)}"' for name in names if (value := attributes.get(name)))
    flags = (f" {name}" for name in ("checked", "disabled", "required") if name in attributes)
    return f"<{node.tag}{''.join((*told, *flags))}>"


def _upward(node: LexborNode | None) -> Iterator[LexborNode]:
    while node is not None:
        yield node
        node = node.parent


def _steps(parent: LexborNode) -> dict[int, str]:
    """How a selector names each child."""
    alike: dict[str, list[int]] = {}
    for child in parent.iter():
        alike.setdefault(child.tag or "", []).append(child.mem_id)
    return {
        child: name if len(children) == 1 else f"{name}:nth-of-type({position})"
        for name, children in ((re.sub(r"([^\w-])", r"\\\1", tag), children) for tag, children in alike.items())
        for position, child in enumerate(children, 1)
    }


def _id(node: LexborNode) -> str:
    name = node.id or ""
    if re.fullmatch(r"[A-Za-z_][\w-]{0,80}", name):
        return f"#{name}"
    return f'[id="{name}"]' if re.fullmatch(r"[\w.:-]{1,80}", name) else ""


def _short_name(node: LexborNode) -> str:
    return f"{node.tag}{_id(node)}"


def _form(form: LexborNode) -> str:
    fields = [field.attrs.get("name") or field.id for field in form.css("input,select,textarea")]
    action = form.attrs.get("action")
    named = _short_name(form) + (f" → {action}" if action else "")
    return one_line(f"{named} ({', '.join(dict.fromkeys(filter(None, fields)))})", 110)


def _may_be_deep(text: str) -> bool:
    """Whether start tags ever far outnumber end tags. Counting is five times as fast as `_depth`."""

    def surplus(piece: str) -> int:
        return piece.count("<") - 2 * piece.count("</") - sum(map(piece.count, ("<img", "<br", "<input")))

    pieces = (text[start : start + 16_000] for start in range(0, len(text), 16_000))
    return any(opened > MAX_DEPTH for opened in accumulate(map(surplus, pieces), lambda a, b: max(a, 0) + b))


def _depth(text: str) -> int:
    """An upper bound that leaves out the elements which close by themselves."""
    self_closing = "p|li|d[dt]|t[dhr]|tbody|option|a|br|hr|img|input|meta|link|col|area|source|wbr|path|use"
    slashes = re.findall(rf"<(/?)(?!(?:{self_closing})\b)[a-z][^<>]*+(?<!/)>", text, re.IGNORECASE)
    return max(accumulate(-1 if slash else 1 for slash in slashes), default=0)
