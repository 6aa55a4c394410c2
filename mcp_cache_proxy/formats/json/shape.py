"""The shape of JSON data: keys, types, lengths and usual values, from a sample of what is large."""

from collections import Counter
from collections.abc import Sequence, Set
from typing import Any

from msgspec import Raw

from mcp_cache_proxy.documents.address import Key
from mcp_cache_proxy.formats.json.nodes import Node
from mcp_cache_proxy.formats.json.values import MAP_KEYS
from mcp_cache_proxy.support.jsontext import dumps
from mcp_cache_proxy.support.wording import clip, listing, stack

_SAMPLE = 60
_SAMPLE_BYTES = 60_000
"""Of large items fewer are read: as many as make up about this much, but at least `_LEAST_SAMPLE`."""
_LEAST_SAMPLE = 12
_WHOLE_BYTES = 20_000
"""A smaller value is read whole."""
_FEW = 4
"""So many keys, usual values or cells of a row are named."""
_MOST_CELLS = 12
_CATEGORIES, _CATEGORY_CHARS = 6, 20
_KEY_CHARS = 40
_VALUE_CHARS, _PREVIEW_CHARS = 130, 50
"""A lone value is shown whole up to the first length, and a longer one cut to the second."""
_ALIKE = 0.7
_MOST_KEYS, _MOST_RECORD_KEYS = 40, 150
_MAX_DEPTH = 6
_ROW = ...
_TYPES = {type(_ROW): "row", str: "str", int: "int", Raw: "num", bool: "bool", type(None): "null"}


class Sample(list[Any]):
    """Some items of a long array."""

    length = 0


class SampledObject(dict[str, Any]):
    """Some members of an object with many."""

    length = 0


def spread[T](items: Sequence[T], count: int = _SAMPLE) -> list[T]:
    return list(items[:: -(-len(items) // count) or 1])


def sample_of(node: Node, depth: int = 0, tables: Set[tuple[Key, ...]] = frozenset()) -> Any:
    """The value, with only some members of whatever has many, and none of the arrays that are `tables`."""
    if node.keys in tables:
        rows = Sample([_ROW])
        rows.length = len(node.members)
        return rows
    holds_a_table = any(keys[: len(node.keys)] == node.keys for keys in tables)
    if (len(node.raw) < _WHOLE_BYTES and not holds_a_table) or node.kind not in (b"[", b"{"):
        return node.value()
    if depth > _MAX_DEPTH:
        return {} if node.kind == b"{" else []
    members = node.members
    count = min(max(_SAMPLE_BYTES * len(members) // len(node.raw), _LEAST_SAMPLE), _SAMPLE)
    if isinstance(members, list):
        picked = spread(range(len(members)), count)
        # The more items there are, the less deep each is read.
        items = Sample(sample_of(node.child(at), depth + 1 + len(picked) // 10, tables) for at in picked)
        items.length = len(members)
        return items
    keys = list(members)
    if len(keys) > _MOST_KEYS:
        keys = keys[:_FEW] + spread(keys, max(count, _MOST_KEYS + 1))
    fields = SampledObject((key, sample_of(node.child(key), depth + 1, tables)) for key in keys)
    fields.length = len(members)
    return fields


def _length(value: list[Any] | dict[str, Any]) -> int:
    return value.length if isinstance(value, Sample | SampledObject) else len(value)


def shape_of(node: Node, room: int, tables: Set[tuple[Key, ...]] = frozenset()) -> str:
    """The deepest description that fits. The columns of `tables` are told elsewhere."""
    value, bulk = sample_of(node, 0, tables), _bulk(node)
    shape, keys = _fitted(value, room), [str(key) for key, _ in bulk.items()] if bulk else []
    if not bulk or all(key in shape for key in keys):
        return shape
    # Its keys are worth more than the values around it. Links come last.
    names = (clip(key, _KEY_CHARS) for key in sorted(keys, key=lambda key: key.endswith("url")))
    return stack(_fitted(value, room // 2), listing(f"Keys of {bulk.address}", names, len(keys), room * 3 // 4, ", "))


def _bulk(node: Node) -> Node | None:
    """The one record that is most of the data, inside an object that wraps it."""
    if node.kind != b"{" or not 0 < len(node.members) <= _MOST_KEYS:
        return None
    largest = node.child(max(node.items(), key=lambda item: len(item[1]))[0])
    if largest.kind != b"{" or 2 * len(largest.raw) < len(node.raw) or len(node.keys) > _MAX_DEPTH:
        return None
    is_record = MAP_KEYS < len(largest.members) <= _MOST_RECORD_KEYS
    has_scalars = is_record and any(memoryview(raw)[0] not in b"[{" for _, raw in largest.items())
    return largest if has_scalars else _bulk(largest)


def _fitted(value: Any, room: int) -> str:
    described = _describe([value], 1, only=True)
    for depth in range(2, _MAX_DEPTH + 1):
        deeper = _describe([value], depth, only=True)
        # A wrapper with one or two keys says nothing, so what it wraps is shown even if cut.
        if deeper == described or (len(deeper) > room and described.count(": ") >= _FEW):
            break
        described = deeper
    return clip(described, room * 4 // 3)


def _describe(values: list[Any], depth: int, only: bool = False, above: Set[str] = frozenset()) -> str:
    """`only` says that the document has one such value, which can then be shown. `above` are the parent's keys."""
    objects = [value for value in values if isinstance(value, dict)]
    arrays = [value for value in values if isinstance(value, list)]
    scalars = [value for value in values if not isinstance(value, dict | list)]
    kinds = [_objects(objects, depth, only)] if objects else []
    if cells := _cells(arrays, depth):
        kinds.append(cells)
    elif arrays:
        items = spread([item for array in arrays for item in spread(array)])
        count = f"{_length(arrays[0]):,} × " if only else ""
        kinds.append(f"[{count}{_items(items, depth, above)}]" if items else "[]")
    if scalars and only:
        spelled = dumps(scalars[0])
        kinds.append(spelled if len(spelled) <= _VALUE_CHARS else clip(spelled, _PREVIEW_CHARS))
    elif scalars:
        kinds.append(_scalars(scalars))
    return "|".join(kinds)


def _cells(arrays: list[list[Any]], depth: int) -> str:
    """Short arrays of one length whose items differ in type are rows: each position has its own type."""
    widths = set(map(len, arrays))
    if len(arrays) < 2 or len(widths) > 1 or widths.pop() > _MOST_CELLS or len(set(map(type, arrays[0]))) < 2:
        return ""
    return f"[{', '.join(_describe(list(column), depth) for column in zip(*arrays, strict=True))}]"


def _items(items: list[Any], depth: int, above: Set[str]) -> str:
    keys = {key for item in items if isinstance(item, dict) for key in item}
    is_tree = len(keys & above) > max(1, _ALIKE * len(keys | above))
    return "{the same keys}" if is_tree else _describe(items, depth)


def _objects(objects: list[dict[str, Any]], depth: int, only: bool) -> str:
    keys = Counter(key for value in objects for key in value)
    if not depth:
        names = [clip(key, _KEY_CHARS) for key in list(keys)[:_FEW]]
        if len(keys) <= _FEW:
            return f"{{{', '.join(names)}}}"
        return f"{{{_length(objects[0]):,} keys: {', '.join(names[:2])}…}}" if only else "{…}"
    members = [member for value in objects for member in spread(list(value.values()))]
    alike = len(keys) > MAP_KEYS and all(isinstance(member, dict) for member in members)
    many = max(len(keys), *map(_length, objects)) > _MOST_KEYS
    if alike or (many and (only or len({type(member) for member in members}) == 1)):
        count = f"{_length(objects[0]):,} " if only else ""
        first = ", ".join(clip(key, _KEY_CHARS) for key in list(keys)[: _FEW - 1])
        return f"{{<{count}keys: {first}…>: {_describe(spread(members), depth - 1)}}}"
    fields = [
        f"{clip(key, _KEY_CHARS)}{'?' if n < len(objects) else ''}: "
        + _describe([value[key] for value in objects if key in value], depth - 1, only, keys.keys())
        for key, n in list(keys.items())[:_MOST_KEYS]
    ]
    return f"{{{', '.join(fields)}{', …' if len(keys) > _MOST_KEYS else ''}}}"


def _scalars(values: list[Any]) -> str:
    kinds = "|".join(dict.fromkeys(_TYPES.get(type(value), "num") for value in values))
    usual = categories(values)
    return f"{kinds}({'|'.join(usual[:_FEW])}…)" if usual else kinds.replace("int|num", "num").replace("num|int", "num")


def categories(values: Sequence[Any]) -> list[str]:
    """The values of a field that takes only a few, most common first."""
    counts = Counter(value for value in values if isinstance(value, str) and value)
    few = 1 < len(counts) <= min(_CATEGORIES, counts.total() // _FEW) and max(map(len, counts)) <= _CATEGORY_CHARS
    return [value for value, _ in counts.most_common()] if few else []
