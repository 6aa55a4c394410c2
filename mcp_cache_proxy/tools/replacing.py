"""Storing a result, and choosing what the client gets in its place."""

import time
from concurrent.futures import ThreadPoolExecutor

from msgspec import Raw

from mcp_cache_proxy.protocol import messages
from mcp_cache_proxy.protocol.result import ERROR_PATH, Result
from mcp_cache_proxy.store import Entry, StoreError, new_id
from mcp_cache_proxy.support import jsontext, tokens
from mcp_cache_proxy.support.guard import guarded
from mcp_cache_proxy.support.jsontext import Buffer, Json
from mcp_cache_proxy.tools import labels, oversize
from mcp_cache_proxy.tools.arrival import Arrival, Outcome
from mcp_cache_proxy.tools.changes import Change, compare
from mcp_cache_proxy.tools.context import Context
from mcp_cache_proxy.tools.history import Earlier
from mcp_cache_proxy.tools.response import Response
from mcp_cache_proxy.tools.summary import Summary

_NAME_CHARS = 200
_MOST_COMPARED_BYTES = 20_000_000
"""A summary does not wait for a comparison of larger results. `read: changes` makes it."""
_SOUGHT_BYTES = 100
"""Of a payload's start, to find it in its line."""
_META_BYTES = 200_000
_META_SHARE = 200
"""Where the whole result is capped, `_meta` gets one part in so many."""
_INTERNAL_ERROR = -32603


def passes(arrival: Arrival) -> bool:
    """True is final. After False, `replace` may still let the result pass."""
    if (result := arrival.result) is None or not oversize.is_ours_to_change(result):
        return True
    return _query(arrival, result) is None and oversize.fits(arrival, result)


def replace(arrival: Arrival, context: Context) -> Outcome:
    """Raises StoreError."""
    if (result := arrival.result) is None or not oversize.is_ours_to_change(result):
        return Outcome()
    query = _query(arrival, result)
    if query is None and oversize.fits_by_count(arrival, result, context):
        return Outcome()
    entry = _entry(arrival, result, context)
    if arrival.for_script and query is None:
        context.store.put(entry, arrival.line)
        return Outcome(None, entry.id)
    context.responses.make_room(entry.size_bytes)
    response = context.responses.new(entry, result)
    with ThreadPoolExecutor(1) as thread:  # Compression needs no interpreter lock, so it overlaps with the reading.
        storing = thread.submit(context.store.put, entry, arrival.line)
        summary = Summary(arrival, result, response, context)
        # After a replay, "nothing changed" would claim a look that nobody took.
        earlier = None if arrival.note else context.history.add(entry, bytes(arrival.arguments), response.document.main)
        text = summary.overview(_change(earlier, response, context)) if query is None else None
    storing.result()
    context.responses.keep(response)
    if earlier:
        context.responses.attach(entry.id, "earlier", earlier.id.encode())
    if title := response.examined(labels.title_of):
        context.responses.attach(entry.id, "title", title.encode())
    if query is not None:
        text = summary.answer(query)
    if text is None:
        return Outcome(None, entry.id)
    context.count_read(entry, "summary_tokens", text, results=1, result_tokens=entry.tokens)
    if arrival.path == ERROR_PATH:
        replacement = _error(arrival, result, text)
    else:
        replacement = _result(arrival, result, [{"type": "text", "text": text}, *summary.blocks.kept], entry.id)
    return Outcome(messages.replace_at(_envelope(arrival), arrival.path, replacement), entry.id)


def _query(arrival: Arrival, result: Result) -> str | None:
    """A failed call comes back as it would without `find`."""
    return arrival.find if arrival.find and not arrival.find.isspace() and not result.is_error else None


def _envelope(arrival: Arrival) -> Buffer:
    """The line with its payload cut out, if that is most of it, so that it is not parsed once more."""
    line, payload = arrival.line, memoryview(arrival.payload)
    if isinstance(line, Raw) or 2 * len(payload) <= len(line):
        return line
    start = line.find(payload[:_SOUGHT_BYTES])
    return line[:start] + b"{}" + line[start + len(payload) :] if line.startswith(payload, start) else line


def _entry(arrival: Arrival, result: Result, context: Context) -> Entry:
    return Entry(
        id=arrival.response_id or new_id(),
        scope=context.scope,
        server=arrival.server[:_NAME_CHARS],
        tool=arrival.tool[:_NAME_CHARS],
        about=labels.fetched(arrival.arguments),
        path=arrival.path,
        size_bytes=len(arrival.line),
        tokens=tokens.estimate("\n".join(result.texts)),
        created_at=time.time(),
        ttl_seconds=context.settings.ttl_seconds,
    )


def _change(earlier: Earlier | None, response: Response, context: Context) -> Change | None:
    """If the result mostly repeats an earlier one."""
    if not (earlier and earlier.is_alike and response.entry.size_bytes <= _MOST_COMPARED_BYTES):
        return None

    def compared() -> Change | None:
        before = context.responses.open(earlier.id)
        if response.document.main.has_slow_units and before.texts != response.texts:
            return None
        change = compare(before, response)
        return None if change.is_news else change

    try:
        return guarded("leaving out a report of changes", compared, lambda _: None)
    except StoreError:
        return None


def _error(arrival: Arrival, result: Result, text: str) -> Json:
    """Its `data` stays if there is room. It is stored either way."""
    error = {"code": result.error_code if isinstance(result.error_code, int) else _INTERNAL_ERROR, "message": text}
    data = result.structured
    if data is not None and arrival.limits.fits(text, str(data, "utf-8", "replace"), is_error=True):
        error["data"] = data
    return error


def _result(arrival: Arrival, result: Result, content: list[Json], response_id: str) -> Json:
    meta, room = {}, min(_META_BYTES, arrival.limits.result_bytes // _META_SHARE)
    for key, value in sorted(result.meta.items(), key=lambda item: len(jsontext.dumps(item))):
        if value is not None and (room := room - len(jsontext.dumps([key, value]))) >= 0:
            meta[key] = value
    fields = {
        "resultType": result.result_type,
        "content": content,
        "isError": None if result.is_error is None else bool(result.is_error),
        "_meta": meta | {messages.MARK + "id": response_id},
    }
    return {key: value for key, value in fields.items() if value is not None}
