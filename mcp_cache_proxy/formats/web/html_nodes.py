"""The nodes of parsed HTML, in the roles that a browser would give its elements."""

from collections.abc import Container, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from mcp_cache_proxy.formats.web import nodes
from mcp_cache_proxy.formats.web.nodes import BREAK, FOOTER, HEADING_LEVELS, SPAN, TARGET, TEXT, UNSEEN, VERBATIM, Node
from mcp_cache_proxy.support.wording import one_line

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser, LexborNode

_GROUPS = """
    html head title body header hgroup section div ul ol menu li dl blockquote figure figcaption fieldset legend
    details summary address center thead tbody optgroup
"""
_PLAIN = {
    **dict.fromkeys(_GROUPS.split(), "group"),
    "p": "paragraph",
    "dt": "term",
    "dd": "definition",
    "hr": "separator",
    "caption": "caption",
    "table": "table",
    "tr": "row",
    "main": "main",
    "article": "article",
    "footer": "contentinfo",
}
"""Elements whose attributes tell a reader nothing."""
READ_AT_ONCE = {
    **dict.fromkeys(("script", "style", "template", "noscript"), UNSEEN),
    "pre": VERBATIM,
    "svg": "img",
    "button": "button",
    "option": "option",
    "textarea": "textbox",
}
"""Only their text matters, not the elements in them."""
_TOLD = {
    **{f"h{level}": "heading" for level in HEADING_LEVELS},
    "a": "link",
    "td": "cell",
    "th": "columnheader",
    "tfoot": "rowgroup",
    "img": "img",
    "br": BREAK,
    "form": "form",
    "dialog": "dialog",
    "nav": "navigation",
    "aside": "complementary",
    "search": "search",
    "input": "textbox",
    "select": "combobox",
    "iframe": "iframe",
    "label": TEXT,
    "sup": "superscript",
    **READ_AT_ONCE,
}
_INPUTS = {
    **dict.fromkeys(("submit", "button", "reset", "image", "file"), "button"),
    "checkbox": "checkbox",
    "radio": "radio",
    "hidden": "hidden",
    "range": "slider",
    "number": "spinbutton",
    "search": "searchbox",
}
_ARIA_ROLES = (
    nodes.CONTROLS | nodes.REGIONS | nodes.NOTICES | nodes.TABLES | nodes.CELLS | {"main", "row", "heading", "link"}
)
_FLAGS = ("checked", "selected", "pressed", "expanded", "disabled", "required", "readonly", "invalid")
_NAME_CHARS = 200

type _Attributes = dict[str, str | None]


class Reader:
    def __init__(self, tree: LexborHTMLParser, first_anchor: int = 1) -> None:
        self.elements: list[LexborNode] = []
        """Those that were given an anchor, in its order."""
        self._tree, self._first_anchor = tree, first_anchor
        self._texts: dict[int, str] = {}

    def nodes(self, root: LexborNode, reopened: Container[int] = ()) -> Iterator[Node]:
        """Of an element and all in it, but for the elements that an earlier piece of the page has opened."""
        path: list[LexborNode] = []
        node: LexborNode | None = root
        elements, with_role = self.elements, self._with_role
        while node is not None:
            depth, tag = len(path), node.tag
            child = None
            if tag == "-text":
                yield depth, TEXT, "", "", "", node.text_content or ""
            elif node.mem_id in reopened:
                child = node.first_child
            elif tag in _TOLD or node.mem_id in with_role:
                anchor = self._first_anchor + len(elements)
                elements.append(node)
                yield from self._told(node, tag or "", depth, anchor)
                child = None if tag in READ_AT_ONCE else node.first_child
            elif tag in _PLAIN:
                yield depth, _PLAIN[tag], "", self._first_anchor + len(elements), "", ""
                elements.append(node)
                child = node.first_child
            elif (child := node.first_child) is not None:
                yield depth, SPAN, "", "", "", ""
            if child is not None:
                path.append(node)
                node = child
                continue
            while path and (following := node.next) is None:
                node = path.pop()
            node = following if path else None

    def _told(self, node: LexborNode, tag: str, depth: int, anchor: int) -> Iterator[Node]:
        """An element whose attributes or text say what it is."""
        attributes = node.attributes
        role = _role(tag, attributes)
        name = state = text = ""
        if role == "link":
            if (target := attributes.get("href")) is None and tag == "a":
                yield depth, SPAN, "", "", "", ""
                return
            yield depth, role, attributes.get("aria-label") or attributes.get("title") or "", anchor, "", ""
            yield depth + 1, TARGET, "", "", "", "".join((target or "").split())
            return
        if role in nodes.CELLS:
            state = "".join(
                f" [{key}={span.strip()}]" for key in ("colspan", "rowspan") if (span := attributes.get(key))
            )
        elif role == "heading":
            state = f" [level={attributes.get('aria-level') or tag.removeprefix('h')}]"
        elif role in nodes.CONTROLS:
            name, state, text = self._control(node, tag, role, attributes)
        elif tag in READ_AT_ONCE:
            text = f" {node.text(separator=' ')} " if tag == "svg" else node.text() or node.inner_html or ""
        elif tag == "sup":  # 2^10 is not 210.
            first = node.first_child
            text = "^" if first and (first.text_content or "")[:1].isdigit() else ""
        elif role in nodes.PHRASES or role == BREAK:
            text = f" {alternative} " if (alternative := attributes.get("alt")) else " "
        elif role == "iframe":
            name, text = "iframe", f" {attributes.get('title') or attributes.get('src') or ''}"
        elif tag == "tfoot":
            state = FOOTER
        elif role not in ("group", "row"):
            name = self._label(attributes) or (role in nodes.REGIONS and attributes.get("id")) or ""
            if tag == "form":
                text = " ".join(f'{key}="{told}"' for key in ("action", "method") if (told := attributes.get(key)))
                text = f"{one_line(text, _NAME_CHARS)} " if text else ""
        yield depth, role, name, anchor, state, text

    def _control(self, node: LexborNode, tag: str, role: str, attributes: _Attributes) -> tuple[str, str, str]:
        """Its name, state and text."""
        states = [flag for flag in _FLAGS if flag in attributes or attributes.get(f"aria-{flag}") == "true"]
        if "invalid" in states:
            message = self._named_by(attributes.get("aria-errormessage") or attributes.get("aria-describedby"))
            states += [f'description="{message}"'] if message else []
        name, value = self._label(attributes), attributes.get("value") or ""
        text = node.text(separator=" ") if tag in READ_AT_ONCE else ""
        if tag in ("input", "select", "textarea"):
            hint = attributes.get("placeholder") or ""
            name = name or self._label_around(node, attributes) or hint
            states += [f'placeholder="{one_line(hint, _NAME_CHARS)}"'] if hint not in name else []
            if field := attributes.get("name") or attributes.get("id"):
                states.insert(0, f"name={one_line(field, _NAME_CHARS)}")
            if role in nodes.TICKS:
                states += [f"value={one_line(value, _NAME_CHARS)}"] if value else []
            elif tag == "input":
                text = nodes.DOTS if value and (attributes.get("type") or "").lower() == "password" else value
        elif tag == "button" and not name and not text.strip():
            picture = node.css_first("img[alt]")
            name = attributes.get("title") or (picture and picture.attributes["alt"]) or ""
        return " ".join(name.split()), "".join(f" [{state}]" for state in states), text

    def _label(self, attributes: _Attributes) -> str:
        return attributes.get("aria-label") or self._named_by(attributes.get("aria-labelledby"))

    def _named_by(self, ids: str | None) -> str:
        if not ids:
            return ""
        return one_line(" ".join(self._text(self._ids[each]) for each in ids.split() if each in self._ids), _NAME_CHARS)

    def _label_around(self, field: LexborNode, attributes: _Attributes) -> str:
        parent = field.parent
        for label in (self._labels.get(attributes.get("id")), parent, parent and parent.parent):
            if label and label.tag == "label":
                return self._text(label)
        return ""

    def _text(self, label: LexborNode) -> str:
        """Without the options of a list in it. One label may name thousands of controls, so it is read once."""
        if label.mem_id not in self._texts:
            own = (child for child in label.iter(include_text=True) if child.tag not in ("select", "textarea"))
            self._texts[label.mem_id] = one_line("".join(child.text() for child in own), _NAME_CHARS)
        return self._texts[label.mem_id]

    @cached_property
    def _with_role(self) -> set[int]:
        return {node.mem_id for node in self._tree.css("[role]")}

    @cached_property
    def _ids(self) -> dict[str | None, LexborNode]:
        return {node.id: node for node in reversed(self._tree.css("[id]"))}

    @cached_property
    def _labels(self) -> dict[str | None, LexborNode]:
        return {target: label for label in self._tree.tags("label") if (target := label.attributes.get("for"))}


def _role(tag: str, attributes: _Attributes) -> str:
    role = attributes.get("role") or ""
    if tag == "input" and role not in nodes.CONTROLS:
        return _INPUTS.get((attributes.get("type") or "").lower(), "textbox")
    if role not in _ARIA_ROLES or READ_AT_ONCE.get(tag) == UNSEEN:
        role = _TOLD.get(tag) or _PLAIN.get(tag, SPAN)
    if role in nodes.DIALOGS or role in nodes.NOTICES:
        is_hidden = (
            (tag == "dialog" and "open" not in attributes)
            or "hidden" in attributes
            or attributes.get("aria-hidden") == "true"
            or "display:none" in (attributes.get("style") or "").replace(" ", "")
        )
        return "region" if is_hidden else role
    return role
