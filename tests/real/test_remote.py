"""An HTTP server reached through `mcp-remote`, as docs/remote.md describes."""

import json
import subprocess

import pytest

from tests.real import programs
from tests.real.material import VOUCHER
from tests.real.session import INJECTED_TOOLS, connect


@pytest.fixture
def url(orders_server):
    with subprocess.Popen([*orders_server, "--http"], stdout=subprocess.PIPE) as server:
        try:
            yield f"http://127.0.0.1:{int(server.stdout.readline())}/mcp"
        finally:
            server.kill()


def test_a_remote_result_is_summarised_and_searched(url, orders_file):
    with connect([programs.PROXY, *programs.npx("mcp-remote"), url]) as session:
        assert session.tools().keys() == {"add", "export_orders", *INJECTED_TOOLS}
        assert session.call("add", a=2, b=3)["structuredContent"] == {"result": 5}

        summary = session.call("export_orders")
        assert len(json.dumps(summary)) < 10_000
        assert VOUCHER in session.search(summary, "refunded voucher")
        assert session.read_back(summary) == orders_file.read_text()
