"""A server's reply as the cache sees it: whether it may be kept."""

import re
from enum import Enum, auto

import msgspec

from mcp_cache_proxy.protocol.messages import Message, dig, fields_of, parse
from mcp_cache_proxy.protocol.result import Result
from mcp_cache_proxy.support import jsontext

MIN_BODY_BYTES = 500
"""Shorter bodies are mostly block pages and empty shells, and cheap to ask for again."""
MAX_RESULT_BYTES = 50_000_000

_HEAD_CHARS = 300
_HEAD_BLOCKS = 3
"""A failure is looked for at the start of the first blocks only."""
_BAD_STATUS = r"(?:401|403|429|5\d\d)"
_STATUS_NAME = re.compile(r"(?ix) (?: http | response | error )? _? status (?: _?code )? | http_?code")
_WRAPPERS = ("response", "result", "metadata", "meta", "data", "error")
_STATUS_LINE = re.compile(
    rf"(?ix) \W* (?: HTTP (?:/[\d.]+)? | (?:http[ ])? status (?:[ _]?code)? ) [ :=]+ {_BAD_STATUS} \b"
)
_STATUS_MENTION = re.compile(
    rf"""(?ix)
      \b (?: HTTP (?:/[\d.]+)? | status (?:[ _]?code)? | error ) \W{{1,4}} {_BAD_STATUS} \b
    | \b {_BAD_STATUS} \W{{1,3}}  # And the start of its reason phrase:
      (?: unauthori | forbidden | too[ ]many | internal[ ]server | bad[ ]gateway | service[ ]unavail | gateway[ ]time )
    """
)


class Reusability(Enum):
    KEEP = auto()
    PASS = auto()
    """An answer for those who wait, but not for later."""
    FAILED = auto()
    UNFINISHED = auto()
    """A task or a request for input, which belongs to one caller."""


def judge(line: jsontext.Buffer) -> tuple[Reusability, str]:
    """Also gives the start of a failure's text."""
    reply = parse(line) or Message()
    if not reply.result:
        return Reusability.FAILED, str(dig(reply.error, "message"))[:_HEAD_CHARS]
    fields = fields_of(reply.result)
    if dig(fields, "resultType") not in (None, "complete") or "task" in fields:
        return Reusability.UNFINISHED, ""
    if len(reply.result) > MAX_RESULT_BYTES:
        return Reusability.PASS, ""
    try:
        result = Result(reply.result)
    except ValueError:
        return Reusability.PASS, ""
    texts = result.block_texts[:_HEAD_BLOCKS]
    heads = [text[:_HEAD_CHARS] for text in texts]
    objects = [fields.get("structuredContent", b""), fields.get("_meta", b""), reply.result]
    objects += [text.encode() for text in texts if text[:50].lstrip().startswith("{")]
    if result.is_error or any(map(_reports_failure, objects)) or any(map(_STATUS_LINE.match, heads)):
        return Reusability.FAILED, heads[0] if heads else ""
    # A page about a status reads like one that reports it. Neither is kept, and neither starts a back-off.
    doubtful = any(map(_STATUS_MENTION.search, heads)) or not _is_strict(line)
    return Reusability.PASS if doubtful or _is_short(result) else Reusability.KEEP, ""


def _reports_failure(data: jsontext.Buffer, depth: int = 2) -> bool:
    for name, value in fields_of(data).items():
        if _STATUS_NAME.fullmatch(name) and re.match(rf'"?{_BAD_STATUS}\b'.encode(), value):
            return True
        if depth and name in _WRAPPERS and _reports_failure(value, depth - 1):
            return True
    return False


def _is_short(result: Result) -> bool:
    if result.size_bytes > 20 * MIN_BODY_BYTES:  # Too much to be only the wrapping of a short body.
        return False
    media = (block.get("data") or dig(block, "resource", "blob") or "" for block in result.blocks)
    return sum(len(str(part).encode()) for part in (*result.texts, *media)) < MIN_BODY_BYTES


def _is_strict(line: jsontext.Buffer) -> bool:
    """What had to be repaired could not be given again as the server wrote it."""
    try:
        msgspec.json.decode(line, type=Message)
    except ValueError, RecursionError:
        return False
    return True
