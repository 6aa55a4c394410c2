"""What the session asks the relay to do."""

from msgspec import Raw, Struct

from mcp_cache_proxy.protocol.messages import RequestId
from mcp_cache_proxy.protocol.result import Path
from mcp_cache_proxy.support.jsontext import Buffer
from mcp_cache_proxy.support.limits import Limits


class Request(Struct, frozen=True, gc=False):
    """What must be remembered of a client's request until it is answered."""

    method: str
    modern: bool
    client: str
    tool: str = ""
    first_page: bool = True
    task_id: str | None = None
    retry: bool = False
    """It carries the answers to an `input_required` result."""


class ToServer(Struct, frozen=True, gc=False):
    line: Buffer


class ToClient(Struct, frozen=True, gc=False):
    line: Buffer


class Replay(Struct, frozen=True):
    """A result that is given again, as the server wrote it, and the note on its age."""

    result: Raw
    note: str


class Inspect(Struct, frozen=True):
    """Relay the line if the tool result in it keeps the limits; else store it and send a summary."""

    line: Buffer
    path: Path
    result: Raw
    limits: Limits
    tool: str
    response_id: str | None = None
    """Set for a task's result, which may arrive many times and is stored once."""
    replay: Replay | None = None


class RunTool(Struct, frozen=True):
    """Answer a call to one of our tools."""

    request_id: RequestId
    modern: bool
    name: str
    arguments: object
    limits: Limits
    progress_token: object = None


class Log(Struct, frozen=True):
    text: str


class Listed(Struct, frozen=True):
    """Our definitions were added to a tool list, at this cost."""

    definitions: str


Action = ToServer | ToClient | Inspect | RunTool | Log | Listed
