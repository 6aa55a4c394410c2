"""A tool result, decoded: its text, and all that a client would count."""

from functools import cached_property
from typing import Any

from msgspec import Raw, Struct

from mcp_cache_proxy.support import jsontext
from mcp_cache_proxy.support.jsontext import Json

Path = tuple[str, ...]
"""The keys that lead from a message to the tool result in it."""

ERROR_PATH = ("error",)


class _Fields(Struct, rename={"structured": "structuredContent", "is_error": "isError", "meta": "_meta"}):
    content: list[Any]
    structured: Any = None
    is_error: Any = None
    meta: Any = None
    resultType: Any = None


class Result:
    def __init__(self, data: jsontext.Buffer, path: Path = ("result",)) -> None:
        """Decode the JSON found at `path`. A JSON-RPC error counts as a failed result. Raises ValueError."""
        self.error_code = None
        if path == ERROR_PATH:
            error = jsontext.loads(data, dict)
            self.error_code = error.get("code")
            fields = _Fields([{"type": "text", "text": str(error.get("message"))}], error.get("data"), True)
        else:
            fields = jsontext.loads(data, _Fields)
        self.size_bytes = len(data)
        self.blocks: list[Json] = [block for block in fields.content if isinstance(block, dict)]
        self.block_texts = [text for block in self.blocks if (text := text_of(block)) is not None]
        self.structured = fields.structured
        self.is_error = fields.is_error
        self.result_type = fields.resultType
        self.meta: Json = fields.meta if isinstance(fields.meta, dict) else {}

    @classmethod
    def in_line(cls, line: jsontext.Buffer, path: Path) -> Result:
        for key in path:
            line = jsontext.loads(line, dict[str, Raw])[key]
        return cls(line, path)

    @property
    def counted(self) -> list[str]:
        """Every text that a client may put before the model."""
        return self.block_texts + ([] if self.structured is None else [jsontext.dumps(self.structured)])

    @cached_property
    def texts(self) -> list[str]:
        """The parts of the result's text: its blocks, then `structuredContent` unless it repeats them."""
        return self.block_texts if _repeats(self.structured, self.block_texts) else self.counted

    @property
    def images(self) -> list[Json]:
        return [block for block in self.blocks if is_image(block)]


def text_of(block: Json) -> str | None:
    holder = block.get("resource") if block.get("type") == "resource" else block
    text = holder.get("text") if isinstance(holder, dict) else None
    return text if isinstance(text, str) else None


def is_image(block: Json) -> bool:
    return block.get("type") == "image" and isinstance(block.get("data"), str)


def _repeats(structured: object, texts: list[str]) -> bool:
    if structured is None:
        return True
    # SDKs wrap a value that is no object as {"result": …} or {"content": …}, and send a list one block an item.
    inner = next(iter(structured.values())) if isinstance(structured, dict) and len(structured) == 1 else structured
    if inner in texts or inner == texts or inner == [{"type": "text", "text": text} for text in texts]:
        return True
    values = [_parsed(text) for text in texts]
    return structured in values or inner == values or (inner is not None and inner in values)


def _parsed(text: str) -> object:
    try:
        return jsontext.loads(text.encode(), object) if text[:200].lstrip().startswith(("{", "[")) else text
    except ValueError:
        return text
