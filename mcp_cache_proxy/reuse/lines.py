"""The lines that the cache writes itself."""

import math

from mcp_cache_proxy.protocol import messages
from mcp_cache_proxy.protocol.messages import RequestId, fields_of
from mcp_cache_proxy.reuse.steps import Call
from mcp_cache_proxy.support.jsontext import Buffer, Json

_CAUSES_TRAFFIC = ("progressToken", "io.modelcontextprotocol/logLevel")


def refresh(line: Buffer, own_id: str) -> bytes:
    """The same call, without what would make the server write to a client that has asked nothing."""
    params: Json = fields_of(fields_of(line)["params"])
    meta = {name: value for name, value in fields_of(params.pop("_meta", b"")).items() if name not in _CAUSES_TRAFFIC}
    return messages.encode({"id": own_id, "method": "tools/call", "params": params | ({"_meta": meta} if meta else {})})


def cancellation(request_id: RequestId) -> bytes:
    return messages.encode({"method": "notifications/cancelled", "params": {"requestId": request_id}})


def refusal(request_id: RequestId, text: str, modern: bool) -> bytes:
    return messages.reply(request_id, {"content": [{"type": "text", "text": text}], "isError": True}, modern)


def back_off(call: Call, failure: str, elapsed_seconds: float, pause_seconds: float) -> bytes:
    text = (
        f"Not called: the same call failed {elapsed_seconds:.0f} s ago, so mcp-cache is backing off for another "
        f"{math.ceil(pause_seconds - elapsed_seconds)} s.{'' if call.exempt else ' To try now, add cache_ttl=0.'}"
    )
    return refusal(call.id, f"{text}\nThe failure began: {failure}" if failure else text, call.modern)
