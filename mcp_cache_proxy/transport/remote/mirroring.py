"""The headers that repeat parts of a request's body, for gateways to route by. Required from 2026-07-28."""

import base64
from collections.abc import Iterator
from typing import Any

from mcp_cache_proxy.protocol import listing, messages
from mcp_cache_proxy.protocol.messages import Message
from mcp_cache_proxy.support import jsontext
from mcp_cache_proxy.support.jsontext import Buffer
from mcp_cache_proxy.support.log import log
from mcp_cache_proxy.transport.remote.exchanges import Exchange
from mcp_cache_proxy.transport.remote.target import HEADER_NAME

_ANNOTATION = "x-mcp-header"
_NAMED_BY = {
    "tools/call": "name",
    "prompts/get": "name",
    "resources/read": "uri",
    "tasks/get": "taskId",
    "tasks/update": "taskId",
    "tasks/cancel": "taskId",
}
_MIRRORED_TYPES = ("string", "integer", "boolean")
_INSTANCE_KEYWORDS = ("const", "default", "enum", "examples")
_SCHEMAS_BY_NAME = ("properties", "patternProperties", "dependentSchemas", "$defs", "definitions")
_ENCODED_START, _ENCODED_END = "=?base64?", "?="

type ArgumentPath = tuple[str, ...]


class Mirror:
    def __init__(self) -> None:
        self._arguments: dict[str, dict[str, ArgumentPath]] = {}
        """For each tool, its headers and where their values are."""

    def headers(self, exchange: Exchange) -> dict[str, str]:
        values: dict[str, Any] = {"MCP-Protocol-Version": exchange.revision, "Mcp-Method": exchange.method}
        if exchange.method in _NAMED_BY:
            values["Mcp-Name"] = name = messages.dig(exchange.params, _NAMED_BY[exchange.method])
            if exchange.method == "tools/call":
                for header, path in self._arguments.get(str(name), {}).items():
                    values[f"Mcp-Param-{header}"] = messages.dig(exchange.params, "arguments", *path)
        return {header: _encoded(value) for header, value in values.items() if isinstance(value, str | int | float)}

    def learn(self, reply: Message, line: Buffer) -> Buffer:
        """Take in a page of tools. The line comes back without those whose annotations a client must reject."""
        if (tools := listing.definitions_in(reply.result)) is None:
            return line
        kept = []
        for tool in tools:
            name = str(messages.dig(tool, "name"))
            try:
                self._arguments[name] = _annotated(messages.dig(tool, "inputSchema"))
                kept.append(tool)
            except ValueError as error:
                log(f"the tool {name} is left out: an {_ANNOTATION} of it {error}")
        return line if len(kept) == len(tools) else messages.replace_at(line, ("result", "tools"), kept)


def _annotated(input_schema: object) -> dict[str, ArgumentPath]:
    """Raises ValueError."""
    paths: dict[str, ArgumentPath] = {}
    for path, schema in _subschemas(input_schema):
        if _ANNOTATION not in schema:
            continue
        header = schema[_ANNOTATION]
        if not path:
            raise ValueError("is not reached through properties alone")
        if not (isinstance(header, str) and HEADER_NAME.fullmatch(header)):
            raise ValueError("is no header name")
        if schema.get("type") not in _MIRRORED_TYPES:
            raise ValueError("is not on a string, an integer or a boolean")
        if header.lower() in paths:
            raise ValueError("occurs twice")
        paths[header.lower()] = path
    return paths


def _subschemas(root: object) -> Iterator[tuple[ArgumentPath | None, jsontext.Json]]:
    """Each with the names of the properties that lead to it, or None if another keyword does."""
    stack: list[tuple[ArgumentPath | None, object]] = [((), root)]
    while stack:
        path, node = stack.pop()
        if isinstance(node, list):
            stack += ((None, item) for item in node)
        elif isinstance(node, dict):
            yield path, node
            for keyword, value in node.items():
                if keyword == "properties" and path is not None and isinstance(value, dict):
                    stack += (((*path, name), schema) for name, schema in value.items())
                elif keyword in _SCHEMAS_BY_NAME and isinstance(value, dict):
                    stack.append((None, list(value.values())))
                elif keyword not in _INSTANCE_KEYWORDS:
                    stack.append((None, value))


def _encoded(value: str | float) -> str:
    text = value if isinstance(value, str) else jsontext.dumps(value).removesuffix(".0")
    looks_encoded = text.startswith(_ENCODED_START) and text.endswith(_ENCODED_END)
    if text.isascii() and text.isprintable() and text == text.strip() and not looks_encoded:
        return text
    return f"{_ENCODED_START}{base64.b64encode(text.encode()).decode()}{_ENCODED_END}"
