"""Adding a note of ours to a tool result."""

from msgspec import Raw

from mcp_cache_proxy.protocol.messages import MARK, dig, fields_of, is_object
from mcp_cache_proxy.protocol.result import Result
from mcp_cache_proxy.support import jsontext
from mcp_cache_proxy.support.jsontext import Json

NOTE_KEY = "mcp_cache_note"


def with_note(result: Raw, note: str, keeps_schema: bool, for_script: bool) -> Json:
    """Several clients show `structuredContent` instead of the text, so the note goes into both.

    Another member could break an output schema that the tool still has. A script gets both as they were.
    """
    fields: Json = fields_of(result)
    if for_script:
        return fields | {"_meta": fields_of(fields.get("_meta", b"")) | {MARK + "note": note}}
    blocks: list[object] = [*jsontext.loads(fields["content"], list[Raw])] if dig(fields, "content") else []
    structured = fields.get("structuredContent")
    if isinstance(structured, Raw) and not keeps_schema:
        if is_object(structured):
            fields["structuredContent"] = fields_of(structured) | {NOTE_KEY: note}
        else:  # It has no room for a note, so it becomes text.
            decoded = Result(result)
            blocks += [{"type": "text", "text": text} for text in decoded.texts[len(decoded.block_texts) :]]
            del fields["structuredContent"]
    return fields | {"content": [*blocks, {"type": "text", "text": note}]}
