"""Small changes to a config's text, in pairs that undo each other byte for byte."""

import re
from itertools import pairwise
from typing import NamedTuple

from mcp_cache_proxy.clients.configs.syntax.config_text import Field


class Splice(NamedTuple):
    start: int
    end: int
    text: str = ""


def apply(text: str, splices: list[Splice]) -> str:
    for splice in sorted(splices, reverse=True):
        text = text[: splice.start] + splice.text + text[splice.end :]
    return text


def is_bracketed(text: str, array: Field) -> bool:
    """False for YAML's list of dashed lines."""
    return not (array.items and _line_before(text, array.items[0].start).strip() == "-")


def prepend_items(text: str, array: Field, words: list[str]) -> Splice:
    """Put `words` at the head of a list, laid out like its first item."""
    if not array.items:
        inside = text.index("[", array.value.start) + 1
        return Splice(inside, inside, ", ".join(words))
    first = array.items[0].start
    indent = _line_before(text, first)
    if not is_bracketed(text, array):
        gap = _line_end(text, first) + indent
    elif not indent.strip():
        gap = "," + _line_end(text, first) + indent
    else:
        gap = ", "
    return Splice(first, first, "".join(word + gap for word in words))


def remove_items(text: str, array: Field, count: int) -> list[Splice]:
    """Take the first `count` items out of a list, and leave any comments among them."""
    items = array.items[:count]
    emptied = count == len(array.items)
    if not is_bracketed(text, array):
        lines = [Splice(_end_of_line_above(text, item.start), item.end) for item in items]
        colon = text.index(":", array.key.end) + 1
        return [*lines, Splice(colon, colon, " []")] if emptied else lines
    splices = [Splice(item.start, _past(r"\s*,\s*", text, item.end)) for item in items]
    opening, closing = text[array.value.start : items[0].start], text[splices[-1].end : array.value.end]
    if emptied and re.fullmatch(r"\[\s+", opening) and closing.strip() == "]" and _adjoin(splices):
        return [Splice(*array.value, "[]")]  # The client has laid the list out anew.
    return splices


def add_list_after(text: str, field: Field, old_key: str, new_key: str, words: list[str]) -> Splice:
    """Add a list right after `field`, whose key `old_key` shows how keys are written here.

    The spaces inside its brackets mark it for `was_added`.
    """
    head, _, tail = text[field.key.start : field.key.end].rpartition(old_key)
    assign = text[field.key.end : field.value.start]
    if not re.fullmatch(r"[ \t]*[:=][ \t]*", assign):
        assign = ": "
    end = field.value.end
    return Splice(end, end, f"{gap_after(text, field)}{head}{new_key}{tail}{assign}[ {', '.join(words)} ]")


def gap_after(text: str, field: Field) -> str:
    """What parts `field` from a new one after it."""
    before = _line_before(text, field.key.start)
    if field.in_braces and before.strip():
        return ", "
    return ("," if field.in_braces else "") + _line_end(text, field.key.start) + re.sub(r"\S", " ", before)


def cut_field(text: str, field: Field) -> list[Splice]:
    """Take out a field that has neighbours, with what parts it from them."""
    start, end = field.key.start, field.value.end
    if not field.in_braces:
        if _line_before(text, start).strip():  # It shares the line with YAML's dash.
            return [Splice(start, _past(r"\s*", text, end))]
        return [Splice(_end_of_line_above(text, start), end)]
    if (following := _past(r"\s*,\s*", text, end)) > end:
        return [Splice(start, following)]
    above = text[:start].rstrip()
    comma = above.rfind(",")
    return [Splice(comma, comma + 1), Splice(len(above), end)]


def was_added(text: str, array: Field) -> bool:
    return text[array.value.start : array.items[0].start] == "[ "


def remove_field(text: str, field: Field, neighbour: Field) -> Splice | None:
    """Take out a list that holds no comment, if it follows `neighbour` or has a comma of its own."""
    edges = [field.value.start, *(edge for item in field.items for edge in item), field.value.end]
    gaps = (text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    if not all(re.fullmatch(r"[\s,\[\]]*", gap) for gap in gaps):
        return None
    if _past(r"\s*,?\s*", text, neighbour.value.end) == field.key.start:
        return Splice(neighbour.value.end, field.value.end)
    end = _past(r"\s*,\s*", text, field.value.end)
    return Splice(field.key.start, end) if end > field.value.end else None


def _adjoin(splices: list[Splice]) -> bool:
    return all(left.end == right.start for left, right in pairwise(splices))


def _past(pattern: str, text: str, position: int) -> int:
    match = re.compile(pattern).match(text, position)
    return match.end() if match else position


def _line_before(text: str, position: int) -> str:
    return text[max(text.rfind("\n", 0, position), text.rfind("\r", 0, position)) + 1 : position]


def _end_of_line_above(text: str, position: int) -> int:
    return position - len(_line_before(text, position)) - len(_line_end(text, position))


def _line_end(text: str, position: int) -> str:
    """The line end just above `position`; on the first line, the one below."""
    line_start = position - len(_line_before(text, position))
    match = re.compile(r"\r\n|\r(?!\n)|\n").search(text, max(line_start - 1, 0))
    if match is None:
        return "\n"
    return "\r\n" if text.endswith("\r\n", 0, match.end()) else match[0]
