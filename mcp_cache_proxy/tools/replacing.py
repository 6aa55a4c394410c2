"""Storing a result, and choosing what the client gets in its place."""

import time
from concurrent.futures import ThreadPoolExecutor

from mcp_cache_proxy.protocol import messages
from mcp_cache_proxy.store import Entry, new_id
from mcp_cache_proxy.support import tokens
from mcp_cache_proxy.tools import oversize
from mcp_cache_proxy.tools.arrival import Arrival, Outcome
from mcp_cache_proxy.tools.context import Context
from mcp_cache_proxy.tools.responses import Response
from mcp_cache_proxy.tools.summary import Summary

_NAME_CHARS = 200


def replace(arrival: Arrival, context: Context) -> Outcome:
    """Raises StoreError."""
    if (result := arrival.result) is None or oversize.passes_by_count(result, arrival.limits, context):
        return Outcome()
    context.responses.make_room(len(arrival.line))
    entry = Entry(
        id=arrival.response_id or new_id(),
        scope=context.scope,
        server=arrival.server[:_NAME_CHARS],
        tool=arrival.tool[:_NAME_CHARS],
        path=arrival.path,
        size_bytes=len(arrival.line),
        tokens=sum(map(tokens.estimate, result.texts)),
        created_at=time.time(),
        ttl_seconds=context.settings.ttl_seconds,
    )
    if arrival.for_script:
        context.store.put(entry, arrival.line)
        return Outcome(None, entry.id)
    response = Response(entry, result, context.workers)
    with ThreadPoolExecutor(1) as thread:  # Compression needs no interpreter lock, so the two overlap.
        stored = thread.submit(context.store.put, entry, arrival.line)
        summary = Summary(response, arrival.limits, context, arrival.note)
    stored.result()
    context.responses.keep(response)
    if summary.change:
        context.history.supersede(summary.change.earlier_id, response)
    context.usage.add(
        entry.server, entry.tool, results=1, result_tokens=entry.tokens, summary_tokens=tokens.estimate(summary.text)
    )
    return Outcome(messages.replace_at(arrival.line, arrival.path, summary.replacement()), entry.id)
