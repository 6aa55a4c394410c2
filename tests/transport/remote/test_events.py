import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mcp_cache_proxy.transport.remote import events
from mcp_cache_proxy.transport.remote.events import EventReader
from mcp_cache_proxy.transport.remote.failures import RemoteError

LINES = [
    *(b"\xef\xbb\xbfid: 1", b"retry: 250", b"data:", b"", b": keep-alive", b""),
    *(b"event: endpoint", b"data: /messages", b""),
    *(b"data:{", b'data:  "a": "\xff\xe2\x80\xa8\x0b"}', b"id: 2", b"retry: soon", b""),
    *(b"id: 3", b"data: cut off"),
]


@settings(derandomize=True, database=None, deadline=None)
@given(st.sampled_from([b"\n", b"\r", b"\r\n"]), st.sets(st.integers(1, 130)))
def test_events_are_the_same_however_lines_end_and_chunks_fall(line_end, cuts):
    stream, reader = line_end.join(LINES), EventReader()
    edges = [0, *sorted(cuts), len(stream)]
    chunks = [stream[start:end] for start, end in itertools.pairwise(edges)]
    assert list(reader.read(chunks)) == [(b"endpoint", b"/messages"), (b"message", b'{\n "a": "\xff\xe2\x80\xa8\x0b"}')]
    assert (reader.last_id, reader.retry_seconds) == (b"2", 0.25)


@pytest.mark.parametrize("chunk", [b"x" * 60, b"data: " + b"x" * 60 + b"\n"])
def test_an_endless_event_is_refused(chunk, monkeypatch):
    monkeypatch.setattr(events, "MAX_LINE_BYTES", 100)
    with pytest.raises(RemoteError, match="larger than the limit"):
        list(EventReader().read([chunk] * 3))
