"""The parts of a session: a call, the stages that it passes, and the actions that they ask of the relay."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, Self

from msgspec import Raw, Struct, field

from mcp_cache_proxy.protocol import messages
from mcp_cache_proxy.protocol.listing import Tool
from mcp_cache_proxy.protocol.messages import Message, Params, RequestId
from mcp_cache_proxy.protocol.result import Path
from mcp_cache_proxy.support.cancellation import Cancellation
from mcp_cache_proxy.support.jsontext import Buffer, Json

if TYPE_CHECKING:
    from mcp_cache_proxy.relay.services import Services
    from mcp_cache_proxy.relay.session import Session


class Call(Struct, eq=False):
    """A request of any method, from its arrival until its reply has left."""

    id: RequestId
    method: str
    line: Buffer
    """As the server is to get it."""
    params: Params
    client: str
    tool: str = ""
    """Empty for other methods than `tools/call`."""
    meta: Json = field(default_factory=dict)
    own: bool = False
    """We made it."""
    silent: bool = False
    """The client is to get no reply."""
    find: str | None = None
    sent: bool = False
    answered: bool = False
    cancelled: bool = False
    cancellation: Cancellation | None = None
    """Stops the work that is being done for it."""

    def __post_init__(self) -> None:
        if self.method == "tools/call" and isinstance(self.params.name, str):
            self.tool = self.params.name
        if isinstance(self.params.meta, dict):
            self.meta = self.params.meta

    @property
    def modern(self) -> bool:
        """Whether it is of revision 2026-07-28 or later, where each request describes itself."""
        return messages.SPEC_META + "protocolVersion" in self.meta

    def argument(self, name: str) -> Raw | None:
        """Still encoded. Most calls lack the ones that we look for, which shows without parsing."""
        given = bytes(self.params.arguments)
        return messages.fields_of(given).get(name) if name.encode() in given or b"\\u" in given else None

    def remove_argument(self, name: str) -> None:
        self.line = messages.without_argument(self.line, name)
        self.params = messages.params_in(self.line)


class Reply(Struct, frozen=True, gc=False):
    line: Buffer
    result: Raw = Raw()
    error: Raw = Raw()
    note: str = ""
    """The age of an answer that is given again. It is no part of `line`."""

    @classmethod
    def of(cls, line: Buffer) -> Self:
        message = messages.parse(line) or Message()
        return cls(line, message.result, message.error)

    @classmethod
    def to(cls, call: Call, result: Json) -> Self:
        return cls.of(messages.reply(call.id, result, call.modern))

    @classmethod
    def refusing(cls, call: Call, text: str) -> Self:
        """A failure of the server's tool, as the model is to see it."""
        return cls.to(call, {"content": [{"type": "text", "text": text}], "isError": True})

    def replacing(self, path: Path, value: object) -> Self:
        return self.of(messages.replace_at(self.line, path, value))


class Stage:
    """One feature of the proxy. Each method hands on what it gets, and a stage overrides those that it needs.

    A stage does no I/O and reads no clock. To wait, it keeps the call or the reply, and hands it on later.
    """

    outer: Stage
    """Its neighbour towards the client."""
    inner: Stage
    """Its neighbour towards the server."""

    def __init__(self, session: Session) -> None:
        self.session = session

    def request(self, call: Call) -> None:
        self.inner.request(call)

    def reply(self, call: Call, reply: Reply) -> None:
        self.outer.reply(call, reply)

    def cancel(self, call: Call, line: Buffer) -> None:
        """`line` is the notification, which the server gets if it has got the call."""
        self.inner.cancel(call, line)

    def from_client(self, message: Message | None, line: Buffer) -> None:
        """Any other line: a notification, an answer to the server, or what does not parse."""
        self.inner.from_client(message, line)

    def from_server(self, message: Message, line: Buffer) -> None:
        """A notification or a request of the server's."""
        self.outer.from_server(message, line)

    def added_arguments(self, tool: Tool, call: Call) -> Json:
        """The properties that this stage and the inner ones add to a tool, in the list that `call` asks for."""
        return self.inner.added_arguments(tool, call)

    def needs_definition(self, call: Call) -> bool:
        """Whether this stage or an inner one cannot handle the call without knowing its tool."""
        return self.inner.needs_definition(call)

    def lost_track(self) -> None:
        """A bug made a line pass by the stages."""

    def close(self) -> None:
        """The proxy is about to end."""


class Work[T](Struct, frozen=True):
    """Something that blocks or takes long, for the relay to do outside the session."""

    instead: ClassVar[str]
    """What happens if it fails, for the log."""
    in_place: ClassVar[bool] = False
    """It never waits, and runs in the thread that read the line, so that the line keeps its place in the stream."""
    light: ClassVar[bool] = False
    """It leaves nothing that should soon be saved or let go."""

    @property
    def size_bytes(self) -> int:
        """How much of the server's output it holds in memory."""
        return 0

    def run(self, services: Services) -> T:
        raise NotImplementedError


class ToServer(Struct, frozen=True, gc=False):
    line: Buffer


class ToClient(Struct, frozen=True, gc=False):
    line: Buffer


class ToLog(Struct, frozen=True, gc=False):
    text: str


class Job(Struct, frozen=True):
    """Do the work, and give its outcome to `Session.finished`: None if it failed."""

    work: Work[Any]
    then: Callable[[Any], None]
    cancellation: Cancellation


class Timer(Struct, frozen=True):
    """Give this to `Session.rang` once the time has passed."""

    seconds: float
    then: Callable[[], None]


type Action = ToServer | ToClient | ToLog | Job | Timer
