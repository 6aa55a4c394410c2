"""`--reuse`: three stages next to the server."""

from typing import TYPE_CHECKING

from mcp_cache_proxy.relay.chain import Stage
from mcp_cache_proxy.relay.stages.reuse.order import Order
from mcp_cache_proxy.relay.stages.reuse.replays import Replays
from mcp_cache_proxy.relay.stages.reuse.watch import WriteWatch

if TYPE_CHECKING:
    from mcp_cache_proxy.relay.session import Session


def reuse_stages(session: Session) -> list[Stage]:
    order = Order(session)
    replays = Replays(session, order)
    return [WriteWatch(session, replays), replays, order]
