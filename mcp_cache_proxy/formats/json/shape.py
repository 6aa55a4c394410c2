"""The shape of JSON data: keys, types, lengths and usual values, from a sample of what is large."""

from collections import Counter
from collections.abc import Sequence, Set
from typing import Any

from msgspec import Raw

from mcp_cache_proxy.support.jsontext import dumps
from mcp_cache_proxy.support.wording import clip

SAMPLE = 60
_MOST_KEYS = 40
_MAX_DEPTH = 6
_TYPES = {str: "str", int: "int", Raw: "num", bool: "bool", type(None): "null"}


class Sample(list[Any]):
    """Some items of a long array."""

    length = 0


class SampledObject(dict[str, Any]):
    """Some members of an object with many."""

    length = 0


def spread[T](items: Sequence[T]) -> list[T]:
    return list(items[:: -(-len(items) // SAMPLE) or 1])


def length(value: list[Any] | dict[str, Any]) -> int:
    return value.length if isinstance(value, Sample | SampledObject) else len(value)


def shape(value: object, room: int) -> str:
    """The deepest description that fits."""
    described = _describe([value], 1, only=True)
    for depth in range(2, _MAX_DEPTH + 1):
        deeper = _describe([value], depth, only=True)
        # A wrapper with one or two keys says nothing, so what it wraps is shown even if cut.
        if deeper == described or (len(deeper) > room and described.count(": ") > 3):
            break
        described = deeper
    return clip(described, room * 4 // 3)


def _describe(values: list[Any], depth: int, only: bool = False, above: Set[str] = frozenset()) -> str:
    """`only` says that the document has one such value, which can then be shown. `above` are the parent's keys."""
    objects = [value for value in values if isinstance(value, dict)]
    arrays = [value for value in values if isinstance(value, list)]
    scalars = [value for value in values if not isinstance(value, dict | list)]
    kinds = [_objects(objects, depth, only)] if objects else []
    if arrays:
        items = spread([item for array in arrays for item in spread(array)])
        count = f"{length(arrays[0]):,} × " if only else ""
        kinds.append(f"[{count}{_items(items, depth, above)}]" if items else "[]")
    if scalars:
        kinds.append(clip(dumps(scalars[0]), 130 if len(str(scalars[0])) < 130 else 50) if only else _scalars(scalars))
    return "|".join(kinds)


def _items(items: list[Any], depth: int, above: Set[str]) -> str:
    keys = {key for item in items if isinstance(item, dict) for key in item}
    is_tree = len(keys & above) > max(1, 0.7 * len(keys | above))
    return "{the same keys}" if is_tree else _describe(items, depth)


def _objects(objects: list[dict[str, Any]], depth: int, only: bool) -> str:
    keys = Counter(key for value in objects for key in value)
    if not depth:
        names = ", ".join(clip(key, 24) for key in list(keys)[: 4 if len(keys) <= 4 else 2])
        count = f"{length(objects[0]):,} keys: " if only and len(keys) > 4 else ""
        return f"{{{count}{names}{'…' * (len(keys) > 4)}}}" if only or len(keys) <= 4 else "{…}"
    members = [member for value in objects for member in spread(list(value.values()))]
    alike = len(keys) > 12 and all(isinstance(member, dict) for member in members)
    if alike or (len(keys) > _MOST_KEYS and (only or len({type(member) for member in members}) == 1)):
        count = f"{length(objects[0]):,} " if only else ""
        names = ", ".join(clip(key, 30) for key in list(keys)[:3])
        return f"{{<{count}keys: {names}…>: {_describe(spread(members), depth - 1)}}}"
    fields = [
        f"{clip(key, 40)}{'?' * (n < len(objects))}: "
        + _describe([value[key] for value in objects if key in value], depth - 1, only, keys.keys())
        for key, n in list(keys.items())[:_MOST_KEYS]
    ]
    return f"{{{', '.join(fields + ['…'] * (len(keys) > _MOST_KEYS))}}}"


def _scalars(values: list[Any]) -> str:
    kinds = "|".join(dict.fromkeys(_TYPES.get(type(value), "num") for value in values))
    usual = categories(values)
    return f"{kinds}({'|'.join(usual[:4])}…)" if usual else kinds.replace("int|num", "num").replace("num|int", "num")


def categories(values: list[Any]) -> list[str]:
    """The values of a field that takes only a few, most common first."""
    counts = Counter(value for value in values if isinstance(value, str) and value)
    few = 1 < len(counts) <= min(6, counts.total() // 4) and max(map(len, counts)) <= 20
    return [value for value, _ in counts.most_common()] if few else []
