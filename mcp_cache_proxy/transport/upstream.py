"""All that the relay knows of the server, whether that is a child process or a URL."""

from collections.abc import Callable, Iterator
from typing import Protocol

from mcp_cache_proxy.support.jsontext import Buffer

type Line = Buffer | Iterator[Buffer]
"""One message with its line feed. One that is too long to hold comes in pieces, which are passed on unread."""


class Upstream(Protocol):
    """Methods are called from several threads. None raises: a request that cannot be sent gets an error reply."""

    @property
    def name(self) -> str:
        """What to call the server until it has named itself. It is stored and logged, so it holds no secret."""

    def scope(self, salt: bytes) -> str:
        """A salted hash of what tells this server, as this user sees it, from others. Equal between runs."""

    def account(self) -> str:
        """Changes when the user does, as after another sign-in. It goes into each reuse key, so it must not block."""

    def send(self, line: Line) -> None:
        """Blocks while the server takes no more. Once it has ended or the input is closed, the line is dropped."""

    def receive(self, deliver: Callable[[Line], None]) -> None:
        """Hand over the server's lines, one at a time, and return after the last. Called once, in its own thread.

        `deliver` blocks while the client takes no more.
        """

    def close_input(self) -> None:
        """The client has left. The server should answer what it has been sent, and then end."""

    def send_signal(self, number: int) -> None:
        """Pass a signal on, without blocking. One of ENDING_SIGNALS asks the server to end."""

    def kill(self) -> None:
        """End it now, so that `wait` returns. May be repeated, also after the end."""

    def wait(self) -> int:
        """Block until the server has ended and left nothing behind, and give the proxy's exit status. Called once."""
