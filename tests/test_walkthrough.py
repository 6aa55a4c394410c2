"""The walkthrough's calls go through the real proxy. With UPDATE_DOCS=1, the replies are rewritten, not checked."""

import ast
import json
import os
import re
import sys

import pytest

from tests.benchmarks import material
from tests.real.material import VOUCHER
from tests.support.fixtures import ROOT
from tests.support.wire import proxy, text_of
from tests.transport.remote.server import Server, connect, text_result

PAGE = ROOT / "docs" / "walkthrough.md"
EXAMPLE = re.compile(r"```text\n→ (?P<call>.*)\n(?s:.*?)```\n")
RESPONSE_ID = re.compile(r"resp_[0-9a-f]{12}")
pytestmark = pytest.mark.posix  # A summary spells its shell command in the platform's way.


def play(title, client):
    """Makes the calls of one section, and compares what the page shows. Gives all that was read."""
    page = PAGE.read_text()
    section = re.search(rf"(?s)\n## {title}\n.*?(?=\n## )", page)[0]
    shown_id, stored = RESPONSE_ID.search(section)[0], {}

    def answered(example):
        call = ast.parse(example["call"], mode="eval").body
        arguments = {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}
        reply = text_of(client.call(call.func.id, **arguments | stored))
        if found := RESPONSE_ID.search(reply):
            stored["response_id"] = found[0]
        reply = re.sub(r"(?<=In a shell: ).*mcp-cache'?", "/usr/local/bin/mcp-cache", RESPONSE_ID.sub(shown_id, reply))
        return f"```text\n→ {example['call']}\n\n{reply}\n```\n"

    real = EXAMPLE.sub(answered, section)
    if os.environ.get("UPDATE_DOCS"):
        PAGE.write_text(page.replace(section, real))
    else:
        assert section == real
    return real


def replaying(tool, result, folder):
    """The proxy before a command whose one tool gives this result. It lists no schema, so `find` is asked for."""
    recording = {"server": "recorded", "tool": tool, "result": result}
    (file := folder / "recording.json").write_text(json.dumps(recording))
    return proxy("--find", tool, server=[sys.executable, ROOT / "tests" / "real" / "replay_server.py", file])


def test_a_browser(tmp_path):
    snapshot = text_result((ROOT / "fixtures" / "pages" / "depot-playwright.txt").read_text())
    with replaying("browser_snapshot", snapshot, tmp_path) as client:
        assert "Zip is too short" in play("A browser", client)


def test_a_database(tmp_path):
    rows = material.orders_rows(200_000).text
    refunds = [row["cents"] for row in ast.literal_eval(rows) if row["status"] == "refunded" and row["town"] == "Ashby"]
    with replaying("read_query", text_result(rows), tmp_path) as client:
        assert f"Ashby,{len(refunds)},{sum(refunds)}" in play("A database", client)


def test_a_repository(tmp_path):
    recording = json.loads((ROOT / "fixtures" / "recordings" / "git_diff_unstaged.json").read_text())
    with replaying("git_diff_unstaged", recording["result"], tmp_path) as client:
        assert VOUCHER in play("A repository", client)


def test_a_hosted_server():
    issues = text_result(material.issues(600_000).text)
    env = {"MCP_CACHE_HEADER": "Authorization: Bearer abc123", "no_proxy": "*"}
    with Server() as server:
        server.tools = [{"name": "list_issues", "inputSchema": {"type": "object", "properties": {"project": {}}}}]
        server.handlers["tools/call"] = lambda visit: visit.respond(200, visit.reply(issues))
        with connect(server.url, env=env).start() as client:
            assert '"wanjiru"}' in play("A hosted server", client)
    (call,) = server.seen("tools/call")
    assert call.message["params"]["arguments"] == {"project": "shop"}
    assert call.headers["Authorization"] == "Bearer abc123"
