"""A tool result on its way to the client. Light enough for the relay to import at its start."""

from functools import cached_property
from typing import NamedTuple

from msgspec import Raw, Struct

from mcp_cache_proxy.protocol.result import Path, Result
from mcp_cache_proxy.support.jsontext import Buffer
from mcp_cache_proxy.support.limits import Limits


class Arrival(Struct, frozen=True, kw_only=True, dict=True):
    line: Buffer
    """The server's whole message, which is what is stored."""
    path: Path = ("result",)
    payload: Raw = Raw()
    """What stands at `path`, if the caller has it already."""
    limits: Limits
    server: str = ""
    tool: str = ""
    arguments: Buffer = b""
    """The call's arguments as JSON. Only what names the thing that was fetched is kept of them."""
    find: str | None = None
    response_id: str | None = None
    """Set for a task's result, which may arrive many times and is stored once."""
    note: str = ""
    """Set for a result that is given again, to say how old it is. It is no part of `line`."""
    for_script: bool = False
    """A script takes the result whole, however large."""

    @cached_property
    def result(self) -> Result | None:
        """None for what is no tool result."""
        try:
            return Result(self.payload, self.path) if self.payload else Result.in_line(self.line, self.path)
        except ValueError, KeyError:
            return None


class Outcome(NamedTuple):
    line: bytes | None = None
    """What the client gets instead, with any note in it. None if the server's own line is to be sent."""
    response_id: str | None = None
    """Set if the result was stored."""
