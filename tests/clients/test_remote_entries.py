"""A URL entry becomes one that starts the proxy with the same connection, and comes back byte for byte."""

import base64
import json
import tomllib
from pathlib import Path

import pytest
import yaml

from mcp_cache_proxy.clients.configs import syntax
from mcp_cache_proxy.clients.configs.files import ConfigFile
from mcp_cache_proxy.clients.configs.locations import Location
from mcp_cache_proxy.clients.configs.plans import Grammar, Wrapping, plan_unwrap, plan_wrap
from mcp_cache_proxy.clients.configs.servers import find_servers

URL = "https://far.example/mcp"
GRAMMAR = Grammar(lambda args: args[-1:], ())
BEARER = {"MCP_CACHE_HEADER": "Authorization: Bearer from-the-shell"}


@pytest.fixture(autouse=True)
def token(monkeypatch):
    monkeypatch.setenv("TOKEN", "from-the-shell")
    monkeypatch.delenv("UNSET", raising=False)


def opened(name, text, client=None):
    return Location(Path(name), client), ConfigFile(Path(name), b"", syntax.parse(Path(name), text)), (), GRAMMAR


def converted(name, text, client=None):
    return plan_wrap(*opened(name, text, client), Wrapping("mcp-cache", [], remote=True))


def restored(name, text):
    plan = plan_unwrap(*opened(name, text))
    assert not plan.refusals
    return plan.config.text


def entry(section="mcpServers", **fields):
    return json.dumps({section: {"far": fields}}, indent=2)


ENTRIES = {
    "Claude Code": (
        "a.json",
        entry(type="sse", url=URL, headers={"Authorization": "Bearer ${TOKEN}", "X-Team": "${UNSET:-a$b}"}),
        {"MCP_CACHE_HEADER": "Authorization: Bearer from-the-shell\nX-Team: a$b"},
    ),
    "Gemini CLI": (
        "a.json",
        entry(timeout=5000, oauth={"clientId": "me", "clientSecret": "SECRET", "scopes": ["a", "b"]}, httpUrl=URL),
        {"MCP_CACHE_CLIENT_ID": "me", "MCP_CACHE_CLIENT_SECRET": "SECRET", "MCP_CACHE_SCOPE": "a b"},
    ),
    "Copilot CLI": (
        "a.json",
        entry(tools=["*"], type="http", url=URL, headers={"Authorization": "Bearer $TOKEN"}, auth={"redirectPort": 81}),
        BEARER | {"MCP_CACHE_CALLBACK_PORT": "81"},
    ),
    "opencode": (
        "a.json",
        entry("mcp", type="remote", url=URL, headers={"Authorization": "Bearer {env:TOKEN}"}, oauth=False),
        BEARER,
    ),
    "VS Code": (
        "a.json",
        '{"servers": {"far": {\n\t"url": "https://far.example/mcp", // hosted\n\t"headers": {\n\t\t// mine, ours\n'
        '\t\t"Authorization": "Bearer ${env:TOKEN}",\n\t},\n\t"type": "http",\n}}}',
        BEARER,
    ),
    "Cline": ("a.json", entry(transport={"type": "streamableHttp", "url": URL}), {}),
    "Codex": (
        "a.toml",
        f"[mcp_servers.far]\nbearer_token_env_var = 'TOKEN'\nurl = '{URL}' # hosted\nenabled = true\n\n"
        "[other]\na = 1\n\n[mcp_servers.far.http_headers]\nX-Key = 'SECRET'\n\n"
        "[mcp_servers.far.oauth]\nclient_id = 'me'\n",
        {
            "MCP_CACHE_HEADER": "X-Key: SECRET",
            "MCP_CACHE_HEADER_TEMPLATE": "Authorization: Bearer ${TOKEN}",
            "MCP_CACHE_CLIENT_ID": "me",
        },
    ),
    "goose": (
        "a.yaml",
        f"extensions:\n  far:\n    enabled: true\n    envs: {{}}\n    headers:\n      X-Key: SECRET\n\n"
        f"    type: streamable_http\n    uri: {URL}\n",
        {"MCP_CACHE_HEADER": "X-Key: SECRET"},
    ),
    "Continue": ("a.yaml", f"mcpServers:\n  - type: sse\n    name: far\n    url: {URL}\n", {}),
}
LOADERS = {"a.toml": tomllib.loads, "a.yaml": yaml.safe_load}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("client", ENTRIES)
def test_each_clients_entry_goes_there_and_back(client, line_end):
    name, original, variables = ENTRIES[client]
    original = original.replace("\n", line_end)
    plan = converted(name, original, client)
    assert not plan.refusals
    text = plan.config.text

    assert plan.changes[0].connection == (URL, variables)
    assert [server.argv for server in find_servers(LOADERS.get(name, lambda _: plan.config.data)(text))] == [
        ("mcp-cache", URL)
    ]
    assert "from-the-shell" not in text
    assert text.replace("_SECRET", "").count("SECRET") == original.count("SECRET")
    assert converted(name, text, client).config.text == text
    assert restored(name, text) == original


def test_codex_is_told_to_pass_its_variable_on():
    far = tomllib.loads(converted(*ENTRIES["Codex"][:2]).config.text)["mcp_servers"]["far"]
    assert far["env_vars"] == ["TOKEN"]
    assert far["env"]["MCP_CACHE_HEADER_TEMPLATE"] == "Authorization: Bearer ${TOKEN}"


def test_edits_made_since_are_kept_and_an_old_secret_is_gone():
    data = json.loads(converted("a.json", entry(type="sse", url=URL, headers={"X-Key": "SECRET"})).config.text)
    far = data["mcpServers"]["far"]
    assert b"SECRET" not in base64.urlsafe_b64decode(far["env"]["MCP_CACHE_UNWRAP"])
    far["env"]["MCP_CACHE_HEADER"], far["timeout"] = "X-Key: newer", 9
    assert json.loads(restored("a.json", json.dumps(data))) == json.loads(
        entry(type="sse", url=URL, headers={"X-Key": "newer"}, timeout=9)
    )


def test_an_entry_converted_by_hand_becomes_a_url_entry():
    by_hand = entry(command="mcp-cache", args=[URL], env={"MCP_CACHE_HEADER": "X-Key: k"})
    assert json.loads(restored("a.json", by_hand)) == json.loads(entry(type="http", url=URL, headers={"X-Key": "k"}))


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"url": f"{URL}?apiKey=1"}, "secret"),
        ({"url": "https://me:pw@far.example"}, "secret"),
        ({"url": f"https://far.example/s/{'a1' * 20}/mcp"}, "secret"),
        ({"url": "ws://far.example"}, "http://"),
        ({"url": URL, "headersHelper": "get-headers"}, "headersHelper"),
        ({"url": URL, "headers": {"A": "${UNSET}"}}, "UNSET"),
        ({"url": URL, "headers": {"A": "${input:key}"}}, "${input:key}"),
        ({"url": URL, "headers": {"A": "b\nC: d"}}, "control character"),
        ({"url": URL, "disabled": True}, "turned off"),
    ],
)
def test_an_entry_that_cannot_be_converted_is_left_with_the_reason(fields, reason):
    plan = converted("a.json", entry(**fields))
    assert plan.config.text == entry(**fields)
    assert reason in plan.refusals[0][1]
