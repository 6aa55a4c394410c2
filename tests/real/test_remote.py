"""Real servers at a URL: the Python and TypeScript SDKs' over each transport, and Playwright's."""

import json
import re
import subprocess
from urllib.parse import urlsplit

import pytest

from tests.real import programs
from tests.real.browser import playwright_command, serve_page
from tests.real.hosted import hosted
from tests.real.material import VOUCHER, shop_page
from tests.real.session import INJECTED_TOOLS, connect, text_of
from tests.support.wire import Client
from tests.transport.remote.server import MODERN, eventually


@pytest.fixture(autouse=True)
def no_network_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


@pytest.mark.parametrize("transport", ["stream", "json", "sse"])
@pytest.mark.parametrize("sdk", ["python", "typescript"])
def test_a_large_result_is_summarised_and_searched(sdk, transport):
    with hosted(sdk, transport) as url:
        for mode in ("legacy", "auto"):  # The second tries revision 2026-07-28 first.
            with connect([programs.PROXY, url], mode=mode) as session:
                assert session.tools().keys() == {"repeat", "wait", "count_stopped", *INJECTED_TOOLS}
                assert text_of(session.call("repeat", text="é\u2028", times=1)) == "0 é\u2028\n"
                summary = session.call("repeat", text="a line of an export", times=60_000)
                assert len(json.dumps(summary)) < 10_000
                assert "59999 a line" in session.search(summary, "59999")


@pytest.mark.parametrize(
    ("sdk", "transport", "meta"),
    [
        ("python", "stream", {}),
        ("python", "stream", MODERN["_meta"]),
        ("typescript", "stream", {}),
        ("typescript", "sse", {}),
    ],
)
def test_progress_arrives_and_cancelling_stops_the_tool(sdk, transport, meta):
    with hosted(sdk, transport) as url, Client([programs.PROXY, url]) as client:
        if not meta:
            client.start()
        call = client.send("tools/call", {"name": "wait", "_meta": meta | {"progressToken": "p"}})
        assert json.loads(client.read())["method"] == "notifications/progress"
        client.notify("notifications/cancelled", {"requestId": call})
        count = {"name": "count_stopped", "_meta": meta}
        eventually(lambda: text_of(client.request("tools/call", count)["result"]) == "1")


@pytest.mark.parametrize("transport", ["stream", "sse"])
def test_a_restart_of_the_server_goes_unseen(transport):
    with hosted("typescript", transport) as url:
        client = Client([programs.PROXY, url]).start()
    with client, hosted("typescript", transport, str(urlsplit(url).port)):
        assert text_of(client.call("repeat", text="again", times=1)) == "0 again\n"


def test_playwright_on_a_port(tmp_path):
    options = playwright_command(tmp_path)[len(programs.npx("playwright-mcp")) :]
    command = [*programs.npm_program("playwright-mcp"), *options, "--host", "127.0.0.1", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, cwd=tmp_path) as server:
        try:
            origin = next(found[1] for line in server.stderr if (found := re.search(r"Listening on (\S+)", line)))
            with serve_page(shop_page(400), tmp_path) as page, connect([programs.PROXY, f"{origin}/mcp"]) as session:
                session.call("browser_navigate", url=page)
                hits = session.search(session.call("browser_snapshot"), "redeem voucher")
                session.call("browser_click", target=re.search(rf"{VOUCHER}.*?ref=(\w+)", hits)[1])
                assert "Redeemed" in text_of(session.call("browser_evaluate", function="() => document.title"))
            with connect([programs.PROXY, f"{origin}/sse"]) as session:
                assert "browser_snapshot" in session.tools()
        finally:
            server.terminate()
