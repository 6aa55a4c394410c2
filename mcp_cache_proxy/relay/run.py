"""Starting the proxy, in the order that answers the client soonest."""

import gc
import os
import signal
import sys

from mcp_cache_proxy.relay.relay import Relay
from mcp_cache_proxy.relay.session import Session
from mcp_cache_proxy.support import log, system
from mcp_cache_proxy.support.settings import Settings
from mcp_cache_proxy.transport.upstream import Upstream

_SWITCH_SECONDS = 0.001
"""A small line waits this long for a thread that is busy with a large one."""
_OBJECTS_BETWEEN_COLLECTIONS = 50_000
"""Splitting a result makes many objects and no garbage."""
_TOKEN_BYTES = 6


def run(upstream: Upstream, settings: Settings) -> None:
    """Ends the process, with the server's exit status."""
    log.debugging = settings.debug
    if settings.hint_overwrite and not settings.hint_ttl:
        log.log("--hint-overwrite does nothing without --hint-ttl")
    if (settings.reuse_across_runs or settings.revalidate) and not settings.reuse:
        log.log("--reuse-across-runs and --revalidate do nothing without a --reuse rule")
    session = Session(
        settings, lambda: os.urandom(_TOKEN_BYTES).hex(), upstream.name, upstream.account, _opencode_runs_scripts()
    )
    relay = Relay(upstream, session)
    for number in (*system.ENDING_SIGNALS, *system.PASSED_SIGNALS):
        signal.signal(number, lambda number, _: relay.inbox.put(number))
    sys.setswitchinterval(_SWITCH_SECONDS)
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    relay.start()

    from mcp_cache_proxy.relay.supervisor import supervise

    supervise(relay)


def _opencode_runs_scripts() -> bool:
    """Its servers inherit the variables that turn its code mode on. The particular one wins."""
    value = os.environ.get("OPENCODE_EXPERIMENTAL_CODE_MODE", os.environ.get("OPENCODE_EXPERIMENTAL", ""))
    return value.lower() in ("1", "true", "yes", "on", "y")
