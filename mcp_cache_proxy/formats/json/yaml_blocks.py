"""The structure of YAML as its indentation shows it, which takes a fraction of a parser's time."""

import re
from itertools import pairwise
from typing import NamedTuple

from mcp_cache_proxy.support.wording import clip

_NAME_CHARS = 90
_NAMING_CHARS = 400
"""How far into an item its name is looked for."""

_CONTENT = re.compile(r"(?m)^ *+(?=[^\s#%])")
_KEY = re.compile(r"""(?:"([^"\n]*+)"|'([^'\n]*+)'|([^\s"'\[{#&*!|>][^\n]{0,300}?)) *+:(?= |\n|\Z)""")
_OPENS_BLOCK = re.compile(r" *+(?:[&!]\S*+ *+){0,2}+(?:#[^\n]*+)?\n")
_VALUE = r""": +["']?([^\n"'#|>&][^\n"']{0,200}+)"""


class Block(NamedTuple):
    """The entries of a mapping, or the items of a list."""

    bounds: list[int]
    """Where each starts, which is the start of its line unless a dash comes before, and where the last ends."""
    column: int
    is_list: bool


def documents(text: str) -> list[tuple[int, int]]:
    """The spans of those that are not empty, without the lines that part them."""
    marks = [found.span() for found in re.finditer(r"\n---(?: [^\n]*+)?(?![^\n])", text)]
    first = re.match(r"---(?: [^\n]*+)?(?![^\n])", text)
    marks = [(0, first.end() if first else -1), *marks, (len(text), 0)]
    spans = ((start + 1, min(end + 1, len(text))) for (_, start), (end, _) in pairwise(marks))
    return [span for span in spans if _CONTENT.search(text, *span)]


def block_in(text: str, start: int, end: int) -> Block | None:
    """The block that starts on the first line with content."""
    first = _CONTENT.search(text, start, end)
    return first and _block(text, first.start(), first.end(), end)


def block_under(text: str, block: Block, number: int) -> Block | None:
    """The value of an entry or item, unless that is a scalar or in brackets."""
    at, end = content_start(text, block, number), block.bounds[number + 1]
    if block.is_list:
        at += 1
    elif key := _KEY.match(text, at, end):
        at = key.end()
    if opening := _OPENS_BLOCK.match(text, at, end):
        return block_in(text, opening.end(), end)
    if block.is_list and (gap := re.compile(" ++").match(text, at, end)):
        return _block(text, gap.end(), gap.end(), end)
    return None


def content_start(text: str, block: Block, number: int) -> int:
    start = block.bounds[number]
    return start + block.column if not start or text[start - 1] == "\n" else start


def key_of(text: str, block: Block, number: int) -> str:
    key = _KEY.match(text, content_start(text, block, number))
    return key[key.lastindex or 0] if key else ""


def item_names(text: str, block: Block) -> list[str]:
    """Each item's own name, or else its first field, or its position."""
    named = re.compile(rf"(?:\n {{{block.column + 2}}}|\A *- )(?:name|title|label){_VALUE}").search
    names: list[str] = []
    for start, end in pairwise(block.bounds):
        head, name = text[start : min(end, start + _NAMING_CHARS)], ""
        if "metadata:\n" in head or "kind: " in head:
            name = object_name(text[start:end].replace("- ", "  ", 1), block.column + 2)
        if not name and ("name:" in head or "title:" in head or "label:" in head) and (found := named(head)):
            name = found[1]
        name = name or head.partition("\n")[0].lstrip()[2:]
        names.append(clip(name, _NAME_CHARS) if name and name[-1] != ":" else f"[{len(names)}]")
    return names


def object_name(mapping: str, column: int) -> str:
    """As Kubernetes calls it, `Deployment/web`, or as its own field does."""
    margin, mapping = "\n" + " " * column, "\n" + mapping
    kind = re.search(f"{margin}kind{_VALUE}", mapping)
    metadata = re.search(rf"{margin}metadata:({margin} ++)[^\n]*+(?:\1[^\n]*+)*+", mapping)
    name = re.search(f"{metadata[1]}name{_VALUE}", metadata[0]) if metadata else None
    name = name or re.search(f"{margin}name{_VALUE}", mapping)
    return clip(f"{kind[1]}/{name[1]}" if kind else name[1], _NAME_CHARS) if name else ""


def _block(text: str, start: int, content: int, end: int) -> Block | None:
    is_list = text[content : content + 2] in ("- ", "-\n")
    if not (is_list or _KEY.match(text, content, end)):
        return None
    column = content - text.rfind("\n", 0, content) - 1
    # A list may stand as far left as the key that it belongs to.
    sibling = re.compile("\n" + " " * column + (r"-[ \n]" if is_list else r"(?!-[ \n]|\.\.\.\n)[^\s#]"))
    return Block([start, *(found.start() + 1 for found in sibling.finditer(text, content, end)), end], column, is_list)
