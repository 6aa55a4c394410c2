"""Each official client validates what it receives, so each lists, calls, gets a summary and searches it."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.real import programs
from tests.real.material import VOUCHER
from tests.real.session import INJECTED_TOOLS, connect, response_id, text_of

CLIENTS = Path(__file__).with_name("clients")
QUERY = "refunded voucher"


def check_client(client, server, env=None):
    command = [*client, QUERY, programs.PROXY, *server]
    seen = json.loads(subprocess.run(command, env=env, stdout=subprocess.PIPE, check=True, timeout=120).stdout)

    assert {tool["name"] for tool in seen["list"]["tools"]} == {"add", "export_orders", *INJECTED_TOOLS}
    assert seen["small"]["structuredContent"] == {"result": 5}
    assert response_id(seen["summary"])
    assert len(json.dumps(seen["summary"])) < 10_000
    assert VOUCHER in text_of(seen["search"])


def test_python_1(orders_server):
    check_client([programs.python_with_mcp1(), CLIENTS / "python1.py"], orders_server)


def test_typescript(orders_server):
    programs.installed(programs.NODE_MODULES / "@modelcontextprotocol" / "sdk", "the TypeScript SDK")
    env = {**os.environ, "NODE_PATH": str(programs.NODE_MODULES)}
    check_client([programs.node(), CLIENTS / "typescript.cjs"], orders_server, env)


@pytest.mark.parametrize(
    ("mode", "revision"),
    [("legacy", "2025-11-25"), ("auto", "2026-07-28"), ("2026-07-28", "2026-07-28")],
    ids=["initialize", "discover", "no-handshake"],
)
def test_python_2(mode, revision, orders_server, orders_file):
    with connect([programs.PROXY, *orders_server], mode=mode) as session:
        assert session.client.protocol_version == revision
        assert session.tools().keys() == {"add", "export_orders", *INJECTED_TOOLS}
        assert session.call("add", a=2, b=3)["structuredContent"] == {"result": 5}

        summary = session.call("export_orders")
        assert len(json.dumps(summary)) < 10_000
        assert VOUCHER in session.search(summary, QUERY)
        assert VOUCHER in session.search(summary, "$.orders[?search(@.note, 'refunded')].note")
        assert session.read_back(summary) == orders_file.read_text()

        stored = response_id(summary)
        assert stored in text_of(session.call("get_response_info", response_id=stored))
        session.call("refresh_response", response_id=stored)
        assert stored in text_of(session.call("list_responses"))
        session.call("delete_response", response_id=stored)
        assert stored not in text_of(session.call("list_responses"))


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_python_2_accepts_a_summary_before_it_has_listed_the_tools(mode, orders_server):
    with connect([programs.PROXY, *orders_server], mode=mode) as session:
        assert VOUCHER in session.search(session.call("export_orders"), QUERY)
