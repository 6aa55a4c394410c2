"""Reading a line's envelope, and writing lines that every client accepts."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import msgspec
from msgspec import Raw

from mcp_cache_proxy.protocol.result import Path
from mcp_cache_proxy.support import jsontext
from mcp_cache_proxy.support.jsontext import Buffer, Json

RequestId = int | float | str

CANCELLED = "notifications/cancelled"

MARK = "mcp-cache/"
"""The prefix of our `_meta` keys. A proxy further out leaves alone what carries one."""

SPEC_META = "io.modelcontextprotocol/"
"""The prefix of the protocol's own `_meta` keys."""

CAUSES_TRAFFIC = ("progressToken", SPEC_META + "logLevel")
"""The `_meta` keys that make a server write to the client before it replies."""

_ENVELOPE_KEYS = ("jsonrpc", "id", "method", "params", "result", "error")
_LONGEST_TASK_BYTES = 100_000
"""A longer result is a tool's own, and is not searched for a task."""
_TOKEN = rb"""(?sx)
    " [^"\\]*+ (?: \\. [^"\\]*+ )*+ "  # A string,
    | [][{},]                          # or what gives JSON its structure.
"""


class Message(msgspec.Struct, gc=False):
    """The payloads are views into the line, not yet decoded; absent ones are empty."""

    id: RequestId | None = None
    method: str | None = None
    params: Raw = Raw()
    result: Raw = Raw()
    error: Raw = Raw()


class Params(msgspec.Struct, rename="camel"):
    """The parameters that we look at, of any method."""

    name: Any = None
    arguments: Raw = Raw()
    cursor: Any = None
    task_id: Any = None
    client_info: Any = None
    input_responses: Raw = Raw()
    request_state: Raw = Raw()
    meta: Any = msgspec.field(default=None, name="_meta")


def parse(line: Buffer) -> Message | None:
    """None for what is not one JSON-RPC message, such as a banner or a batch."""
    try:
        message = jsontext.loads(line, Message)
    except ValueError:
        return None
    if message.error and message.result == Raw(b"null"):  # Some servers write both members.
        message.result = Raw()
    return message


def params_of(message: Message) -> Params:
    try:
        return jsontext.loads(message.params, Params) if message.params else Params()
    except ValueError:
        return Params()


def params_in(line: Buffer) -> Params:
    return params_of(parse(line) or Message())


def fields_of(value: Buffer) -> dict[str, Raw]:
    """The members of a JSON object, each still encoded. Anything else has none."""
    try:
        return jsontext.loads(value, dict[str, Raw])
    except ValueError:
        return {}


def is_object(value: Raw) -> bool:
    return bytes(memoryview(value)[:1]) == b"{"


def dig(value: object, *keys: str) -> Any:
    """The value under these keys, or None. Encoded objects are opened only as far as needed."""
    for key in keys:
        value = fields_of(value) if isinstance(value, Raw) else value
        value = value.get(key) if isinstance(value, dict) else None
    try:
        return jsontext.loads(value, object) if isinstance(value, Raw) else value
    except ValueError:  # Such as a number too large for a float.
        return None


def is_marked(meta: object) -> bool:
    return isinstance(meta, dict) and any(key.startswith(MARK) for key in meta)


def encode(message: Json) -> bytes:
    return (jsontext.dumps({"jsonrpc": "2.0"} | message) + "\n").encode()


def reply(request_id: RequestId, result: Json, modern: bool) -> bytes:
    return encode({"id": request_id, "result": {"resultType": "complete"} | result if modern else result})


def own_result(blocks: Sequence[str | Json], failed: bool) -> Json:
    """The result of one of our tools."""
    content = [{"type": "text", "text": block} if isinstance(block, str) else block for block in blocks]
    return {"content": content, "isError": failed, "_meta": {MARK + "reply": 1}}


def error_reply(request_id: RequestId, code: int, text: str) -> bytes:
    return encode({"id": request_id, "error": {"code": code, "message": text}})


def cancellation(request_id: RequestId) -> bytes:
    return encode({"method": CANCELLED, "params": {"requestId": request_id}})


def replace_at(line: Buffer, path: Path, value: object) -> bytes:
    """The same message with another value at `path`. All other values keep their spelling."""

    def rebuilt(node: Buffer, keys: Path) -> Json:
        fields = fields_of(node)
        return fields | {keys[0]: rebuilt(fields[keys[0]], keys[1:]) if keys[1:] else value}

    message = rebuilt(line, path)
    return encode({key: field for key, field in message.items() if key in _ENVELOPE_KEYS and field != Raw(b"null")})


def task_in(result: Raw) -> tuple[str, object] | None:
    """The id and the status of the task that a tool call's result announces, in either revision."""
    if len(result) > _LONGEST_TASK_BYTES or b'"taskId"' not in bytes(result):
        return None
    fields = fields_of(result)
    task = fields_of(fields["task"]) if "task" in fields else fields
    is_task = "task" in fields or dig(fields, "resultType") == "task"
    return (task_id, dig(task, "status")) if is_task and isinstance(task_id := dig(task, "taskId"), str) else None


def without_argument(line: Buffer, name: str) -> bytes:
    """A tool call that has this argument, without it. It is cut out, since parsing may repair the other values."""
    text, start = bytes(line), 0
    for key in ("params", "arguments"):
        start = [member for member in _members(text, start) if member.name == key][-1].value_start
    members = list(_members(text, start))
    kept = (text[member.start : member.end] for member in members if member.name != name)
    return text[: members[0].start] + b",".join(kept) + text[members[-1].end :]


class _Member(NamedTuple):
    name: str
    start: int
    value_start: int
    end: int


def _members(text: bytes, start: int) -> Iterator[_Member]:
    """Where the members stand of the first object from `start` on."""
    depth, key = 0, None
    for token in re.compile(_TOKEN).finditer(text, start):
        kind = chr(text[token.start()])
        if kind in "{[":
            depth += 1
        elif kind in "}]":
            depth -= 1
        if key is None and kind == '"':
            key = token
        elif key and (depth == 0 or (depth == 1 and kind == ",")):
            yield _Member(jsontext.loads(key[0], str), key.start(), key.end(), token.start())
            key = None
        if depth == 0:
            return
