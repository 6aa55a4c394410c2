"""A tool result, decoded: its blocks, and the text that is stored and searched."""

import binascii
from functools import cached_property
from typing import Any

import msgspec
from msgspec import Raw, Struct

from mcp_cache_proxy.support import jsontext
from mcp_cache_proxy.support.jsontext import Json

type Path = tuple[str, ...]
"""The keys that lead from a message to the tool result in it."""

ERROR_PATH = ("error",)

_FEW_LINKS = 10
"""So many stay blocks. More are the result's data, and become part of its text."""
_HEAD_CHARS = 200
_NULL = Raw(b"null")


class _ResultFields(Struct, rename="camel"):
    content: list[Any] | None = None
    structured_content: Raw = _NULL
    is_error: Any = None
    result_type: Any = None
    meta: Any = msgspec.field(default=None, name="_meta")


class _Error(Struct):
    code: Any = None
    message: Any = None
    data: Raw = _NULL


class Result:
    def __init__(self, data: jsontext.Buffer, path: Path = ("result",)) -> None:
        """Decode the JSON found at `path`. A JSON-RPC error counts as a failed result. Raises ValueError."""
        self.error_code = None
        if path == ERROR_PATH:
            error = jsontext.loads(data, _Error)
            self.error_code = error.code
            fields = _ResultFields([{"type": "text", "text": str(error.message)}], error.data, is_error=True)
        else:
            fields = jsontext.loads(data, _ResultFields)
        self.structured = None if fields.structured_content == _NULL else fields.structured_content
        """`structuredContent`, or an error's `data`, still encoded."""
        if fields.content is None and self.structured is None:
            raise ValueError("no tool result")
        self.size_bytes = len(data)
        self.blocks: list[Json] = [block for block in fields.content or () if isinstance(block, dict)]
        self.is_error = fields.is_error
        self.result_type = fields.result_type
        self.meta: Json = fields.meta if isinstance(fields.meta, dict) else {}
        self.block_texts: list[str] = []
        """Of text blocks and files, then a long list of links."""
        self.uris: dict[int, str] = {}
        """Of the texts that came as resources, by their place among the texts."""
        self.other_blocks: list[Json] = []
        """What the texts do not stand for: pictures, sound, binary files, a few links, words for the user."""
        self._sort_blocks()

    @classmethod
    def in_line(cls, line: jsontext.Buffer, path: Path) -> Result:
        """Raises ValueError or KeyError."""
        for key in path:
            line = jsontext.loads(line, dict[str, Raw])[key]
        return cls(line, path)

    @cached_property
    def texts(self) -> list[str]:
        """The result's text: its blocks, then `structuredContent` unless it repeats them."""
        if self.structured is None or _repeats(self.structured, self.block_texts):
            return self.block_texts
        return [*self.block_texts, _compact(self.structured).decode(errors="replace")]

    def _sort_blocks(self) -> None:
        has_many_links = sum(map(is_link, self.blocks)) > _FEW_LINKS
        links = []
        for block in self.blocks:
            if _is_for_the_user(block):
                self.other_blocks.append(block)
            elif (text := text_of(block)) is not None or (text := _text_in_blob(block)):
                if uri := resource_of(block).get("uri"):
                    self.uris[len(self.block_texts)] = str(uri)
                self.block_texts.append(text)
            elif has_many_links and is_link(block):
                links.append(jsontext.dumps({key: value for key, value in block.items() if key != "type"}))
            else:
                self.other_blocks.append(block)
        if links:
            self.block_texts.append("\n".join(links))


def resource_of(block: Json) -> Json:
    resource = block.get("resource") if block.get("type") == "resource" else None
    return resource if isinstance(resource, dict) else {}


def text_of(block: Json) -> str | None:
    text = (resource_of(block) or block).get("text")
    return text if isinstance(text, str) else None


def is_image(block: Json) -> bool:
    return block.get("type") == "image" and isinstance(block.get("data"), str)


def is_link(block: Json) -> bool:
    return block.get("type") == "resource_link"


def _is_for_the_user(block: Json) -> bool:
    annotations = block.get("annotations")
    return isinstance(annotations, dict) and annotations.get("audience") == ["user"]


def _text_in_blob(block: Json) -> str | None:
    """Servers send any file as a blob, whatever type they give it."""
    if not isinstance(blob := resource_of(block).get("blob"), str):
        return None
    try:
        text = binascii.a2b_base64(blob).decode()
    except ValueError:
        return None
    return None if "\0" in text else text


def _compact(encoded: jsontext.Buffer) -> bytes:
    """Without spacing. Each value keeps its spelling."""
    return msgspec.json.format(encoded, indent=-1)


def _repeats(encoded: Raw, texts: list[str]) -> bool:
    if not texts:
        return False
    if len(texts) == 1 and _is_spelled_alike(encoded, texts[0]):
        return True
    structured = jsontext.loads(encoded, object)
    # SDKs wrap a value that is no object as {"result": …} or {"content": …}, and send a list one block an item.
    inner = next(iter(structured.values())) if isinstance(structured, dict) and len(structured) == 1 else structured
    if inner in texts or inner == texts or inner == [{"type": "text", "text": text} for text in texts]:
        return True
    values = [_parsed(text) for text in texts]
    return structured in values or inner == values or (inner is not None and inner in values)


def _is_spelled_alike(encoded: Raw, text: str) -> bool:
    """The usual case, which is told without building the values."""
    text_start = b"".join(text[:_HEAD_CHARS].encode().split())
    encoded_start = b"".join(bytes(memoryview(encoded)[:_HEAD_CHARS]).split())
    if not (text_start.startswith(encoded_start) or encoded_start.startswith(text_start)):
        return False
    try:
        return _compact(text.encode()) == _compact(encoded)
    except ValueError, RecursionError:
        return False


def _parsed(text: str) -> object:
    try:
        return jsontext.loads(text.encode(), object) if _looks_like_json(text) else text
    except ValueError:
        return text


def _looks_like_json(text: str) -> bool:
    return text[:_HEAD_CHARS].lstrip().startswith(("{", "["))
