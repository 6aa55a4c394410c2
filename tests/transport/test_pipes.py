"""A line too long to hold in memory streams through as it is."""

import pytest

from mcp_cache_proxy.transport import pipes


@pytest.mark.parametrize("ending", [b"\nafter\n", b""], ids=["more follows", "input ends"])
def test_a_line_past_the_limit_streams_through_and_its_neighbours_are_handled(ending, tmp_path, monkeypatch):
    monkeypatch.setattr(pipes, "MAX_LINE_BYTES", 1000)
    long, handled = b"x" * 5_000_000, []
    (tmp_path / "in").write_bytes(b"before\n" + long + ending)
    with open(tmp_path / "in", "rb") as source, open(tmp_path / "out", "wb") as sink:
        outlet = pipes.Outlet(sink.fileno())
        pipes.read_lines(
            source.fileno(), lambda line: (handled.append if isinstance(line, bytes) else outlet.write)(line)
        )
    assert handled == [b"before\n", b"after\n"][: 1 + bool(ending)]
    assert (tmp_path / "out").read_bytes() == long + ending[:1]
