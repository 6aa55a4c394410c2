"""YAML as JSON. It is written straight from the parser's events, so that numbers keep their digits."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec
import yaml

from mcp_cache_proxy.support.jsontext import MAX_DEPTH, dumps

_GROWTH, _LEAST_LIMIT_CHARS = 20, 1_000_000
"""Aliases may repeat up to this many times the text's length. A few lines of them can stand for gigabytes."""

# YAML 1.1 would read the node id 12:34 as 754, the code 0123 as 83, and the country NO as false.
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,300}+)(?:\.[0-9]++(?:[eE][-+][0-9]{1,2})?)?")
_WORDS = dict.fromkeys(("", "~", "null", "Null", "NULL"), "null") | {
    word: word.lower() for word in ("true", "True", "TRUE", "false", "False", "FALSE")
}
_STANDARD_TAG = "tag:yaml.org,2002:"
_MERGE_KEY = '"<<"'


def documents_in(text: str, is_excerpt: bool = False) -> Iterator[str]:
    """The JSON of each document that is not empty. In an excerpt, an alias may lack its anchor. Raises ValueError."""
    anchors: dict[str, str] = {}
    spare_chars = max(_GROWTH * len(text), _LEAST_LIMIT_CHARS)
    members: list[str] = []
    opened: list[tuple[Any, list[str]]] = []
    for event in _events(text):
        kind = type(event)
        if kind is yaml.ScalarEvent:
            is_plain = not event.style and event.tag != _STANDARD_TAG + "str"
            json = _plain(event.value) if is_plain else dumps(event.value)
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            if len(opened) >= MAX_DEPTH:
                raise ValueError(f"it is nested more than {MAX_DEPTH} deep")
            opened.append((event, members))
            members = []
            continue
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            json = _object(members) if kind is yaml.MappingEndEvent else f"[{','.join(members)}]"
            event, members = opened.pop()
        elif kind is yaml.AliasEvent:
            if event.anchor not in anchors and not is_excerpt:
                raise ValueError(f"*{event.anchor} has no anchor before it")
            members.append(anchors.get(event.anchor, "null"))
            if (spare_chars := spare_chars - len(members[-1])) < 0:
                raise ValueError(f"its aliases repeat more than {_GROWTH} times its length")
            continue
        else:
            if kind is yaml.DocumentEndEvent and (document := members.pop()) != "null":
                yield document
            continue
        if event.tag and event.tag.startswith("!") and event.tag != "!":
            json = f"{{{dumps(event.tag)}:{json}}}"
        if event.anchor:
            anchors[event.anchor] = json
        members.append(json)


def _events(text: str) -> Iterator[Any]:
    try:
        yield from yaml.parse(text, yaml.CSafeLoader)
    except yaml.YAMLError as error:
        raise ValueError(" ".join(str(error).replace('in "<unicode string>",', "at").split())) from None


def _plain(scalar: str) -> str:
    return _WORDS.get(scalar) or (scalar if _NUMBER.fullmatch(scalar) else dumps(scalar))


def _object(members: list[str]) -> str:
    keys, values = [key if key[0] == '"' else dumps(key) for key in members[::2]], members[1::2]
    if _MERGE_KEY in keys:
        own = dict(zip(keys, values, strict=True))
        merged = _merged(own.pop(_MERGE_KEY)) | own
        keys, values = list(merged), list(merged.values())
    return f"{{{','.join(map(':'.join, zip(keys, values, strict=True)))}}}"


def _merged(json: str) -> dict[str, str]:
    """The fields that `<<` stands for. Of several objects, the first counts most."""
    sources = msgspec.json.decode(json if json[0] == "[" else f"[{json}]", type=list[dict[str, msgspec.Raw] | None])
    return {dumps(key): str(raw, "utf-8") for source in reversed(sources) for key, raw in (source or {}).items()}
