"""A server's tool list: what a definition tells us, and how we change it."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from msgspec import Raw, Struct

from mcp_cache_proxy.protocol.messages import dig, fields_of, is_marked
from mcp_cache_proxy.support import jsontext
from mcp_cache_proxy.support.jsontext import Json

MAX_PAGES = 100
"""Ends a list whose cursors go round in a circle."""

_OPENING_KEYWORDS = ("additionalProperties", "unevaluatedProperties", "patternProperties")
_COMBINING_KEYWORDS = ("allOf", "anyOf", "oneOf")


class Tool(Struct, frozen=True):
    name: str
    exempt: bool = False
    """Its results pass whole: the user said so, or they feed an MCP App."""
    listed: bool = False
    """If not, nothing but the name is known."""
    outdated: bool = False
    """The server has said since that its list changed."""
    nested: bool = False
    """It belongs to another mcp-cache, further in."""
    annotated: bool = False
    read_only: bool = False
    typed: bool = False
    """It has an output schema."""
    max_chars: int | None = None
    arguments: frozenset[str] | None = None
    """None if it has no input schema."""
    all_declared: bool = False
    """Its schema has properties, and does not say that there may be others."""


def definitions_in(result: Raw) -> list[Raw] | None:
    """None for a result that is no tool list."""
    try:
        return jsontext.loads(fields_of(result).get("tools", b""), list[Raw])
    except ValueError:
        return None


def matches(name: str, globs: Iterable[str]) -> bool:
    return any(fnmatchcase(name, glob) for glob in globs)


def describe(definition: Raw, exempt_globs: Iterable[str]) -> Tool:
    fields = fields_of(definition)
    name, meta, annotations, schema = (dig(fields, key) for key in ("name", "_meta", "annotations", "inputSchema"))
    has_app = dig(meta, "ui", "resourceUri") or dig(meta, "ui/resourceUri")
    max_chars = dig(meta, "anthropic/maxResultSizeChars")
    parts = _parts_of(schema) if isinstance(schema, dict) else []
    declared = [part["properties"] for part in parts if isinstance(part.get("properties"), dict)]
    may_hide = any(_may_hide_arguments(part, is_root=part is schema) for part in parts)
    return Tool(
        name=str(name),
        exempt=bool(has_app) or matches(str(name), exempt_globs),
        listed=True,
        nested=is_marked(meta),
        annotated=bool(annotations),
        read_only=dig(annotations, "readOnlyHint") is True,
        typed="outputSchema" in fields,
        max_chars=int(max_chars) if isinstance(max_chars, int | float) and max_chars >= 1 else None,
        arguments=frozenset().union(*declared) if parts else None,
        all_declared=isinstance(dig(schema, "properties"), dict) and not may_hide,
    )


def redefined(definition: Raw, added: Json, drop_output_schema: bool) -> Raw | Json:
    """With more properties. All else keeps its spelling."""
    if not (added or drop_output_schema):
        return definition
    fields: Json = fields_of(definition)
    if drop_output_schema:
        del fields["outputSchema"]
    if added:
        schema = fields_of(fields["inputSchema"])
        fields["inputSchema"] = schema | {"properties": fields_of(schema.get("properties", b"")) | added}
    return fields


def _parts_of(schema: Json) -> list[Json]:
    """The schema, and those that it combines."""
    parts = [schema]
    for part in parts:
        lists = (part[keyword] for keyword in _COMBINING_KEYWORDS if isinstance(part.get(keyword), list))
        parts += (member for members in lists for member in members if isinstance(member, dict))
    return parts


def _may_hide_arguments(part: Json, is_root: bool) -> bool:
    """Also if it would refuse a property that is added at the root."""
    if not is_root and any(keyword in part for keyword in _OPENING_KEYWORDS):
        return True
    opened = any(part.get(keyword) not in (None, False) for keyword in _OPENING_KEYWORDS)
    return opened or any(keyword in part for keyword in ("$ref", "propertyNames", "maxProperties"))
