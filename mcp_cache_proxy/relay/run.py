"""Starting the proxy, in the order that answers the client soonest."""

import gc
import signal
import sys

from mcp_cache_proxy.relay.session import Session
from mcp_cache_proxy.relay.wires import Wires, log
from mcp_cache_proxy.support import system
from mcp_cache_proxy.support.settings import Settings
from mcp_cache_proxy.transport.upstream import Upstream


def run(upstream: Upstream, settings: Settings) -> None:
    """Ends the process, with the server's exit status."""
    wires = _wires(upstream, Session(settings, _new_id, server_name=upstream.name), settings)
    for number in (*system.ENDING_SIGNALS, *system.PASSED_SIGNALS):
        signal.signal(number, lambda number, _: wires.inbox.put(number))
    sys.setswitchinterval(0.001)  # A small line waits this long for a thread that is busy with a large one.
    gc.set_threshold(50_000)  # Splitting a result makes many objects and no garbage.
    wires.start()

    from mcp_cache_proxy.relay.supervisor import supervise

    supervise(wires, settings)


def _wires(server: Upstream, session: Session, settings: Settings) -> Wires:
    if settings.hint_overwrite and not settings.hint_ttl:
        log("--hint-overwrite does nothing without --hint-ttl")
    if settings.reuse:
        from mcp_cache_proxy.relay.reusing import ReusingWires

        return ReusingWires(server, session, settings)
    if settings.reuse_across_runs or settings.revalidate:
        log("--reuse-across-runs and --revalidate do nothing without a --reuse rule")
    return Wires(server, session)


def _new_id() -> str:
    from mcp_cache_proxy.store import new_id

    return new_id()
