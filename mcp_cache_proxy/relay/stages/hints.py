"""`--hint-ttl` and `--hint-scope`."""

from typing import TYPE_CHECKING

from mcp_cache_proxy.protocol.hints import Hints
from mcp_cache_proxy.relay.chain import Call, Reply, Stage

if TYPE_CHECKING:
    from mcp_cache_proxy.relay.session import Session


class HintStamps(Stage):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._hints = Hints(session.settings)

    def reply(self, call: Call, reply: Reply) -> None:
        is_retry = call.params.input_responses or call.params.request_state  # Its result depends on the user's input.
        line = reply.line if is_retry else self._hints.stamp(reply.line, call.method, reply.result)
        self.outer.reply(call, reply if line is reply.line else Reply.of(line))
