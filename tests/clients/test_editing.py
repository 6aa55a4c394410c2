"""Wrapping changes only the command line, and unwrapping gives the text back, however a file is laid out."""

import json
import re
import tomllib
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from mcp_cache_proxy.clients.configs import syntax
from mcp_cache_proxy.clients.configs.files import ConfigFile
from mcp_cache_proxy.clients.configs.locations import Location
from mcp_cache_proxy.clients.configs.plans import Grammar, Wrapping, plan_unwrap, plan_wrap
from mcp_cache_proxy.clients.configs.servers import find_servers

FIXTURES = sorted((Path(__file__).parents[2] / "fixtures/configs").glob("[!.]*"))
PROXY = "bin/mcp-cache"


def after_options(args):
    while args and args[0].startswith("--"):
        if args[0] == "--":
            return args[1:]
        args = args[2:]
    return args


GRAMMAR = Grammar(after_options, {"stats"})


def opened(name, text):
    path = Path(name)
    return Location(path, None), ConfigFile(path, b"", syntax.parse(path, text)), (), GRAMMAR


def wrapped(name, text, options=(), proxy=PROXY):
    plan = plan_wrap(*opened(name, text), Wrapping(proxy, list(options)))
    assert not plan.refusals
    return plan.config.text


def unwrapped(name, text):
    plan = plan_unwrap(*opened(name, text))
    assert not plan.refusals
    return plan.config.text


def commands(name, text):
    return [server.argv for server in find_servers(syntax.parse(Path(name), text).data) if not server.remote]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("options", [(), ("--max-tokens", "9000", "--exempt", "*")])
@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.name)
def test_every_clients_config_goes_there_and_back(fixture, options, line_end):
    original = fixture.read_text(encoding="utf-8").replace("\n", line_end)
    text = wrapped(fixture.name, original, options)
    before, after = commands(fixture.name, original), commands(fixture.name, text)

    assert before
    assert [tuple(word for word in argv if word != "--") for argv in after] == [
        (PROXY, *options, *(("--tools", "minimal") if number else ()), *argv) for number, argv in enumerate(before)
    ]
    assert text.count("\n") == text.count(line_end)
    assert wrapped(fixture.name, text, options) == wrapped(fixture.name, text) == text
    assert unwrapped(fixture.name, text) == original


LAYOUTS = [
    (
        "a.json",
        '{"servers": {"s": {\n\t"command": "npx", // why\n\t"args": [\n\t\t"x",\n\t],\n}}}',
        '{"servers": {"s": {\n\t"command": "bin/mcp-cache", // why\n\t"args": [\n\t\t"npx",\n\t\t"x",\n\t],\n}}}',
    ),
    (
        "a.json",
        '{"servers": {"s": {\n  "command": "a\\/b"\n}}}',
        '{"servers": {"s": {\n  "command": "bin/mcp-cache",\n  "args": [ "a\\/b" ]\n}}}',
    ),
    (
        "a.json",
        '{"servers":{"s":{"command":"stats"}}}',
        '{"servers":{"s":{"command":"bin/mcp-cache", "args":[ "--", "stats" ]}}}',
    ),
    (
        "a.json",
        '{"servers":{"s":{"command":"stats","args":[ /* none */ ]}}}',
        '{"servers":{"s":{"command":"bin/mcp-cache","args":["--", "stats" /* none */ ]}}}',
    ),
    (
        "a.json",
        '{"servers":{"s":{"command":"old","command":"new","args":[80]}}}',
        '{"servers":{"s":{"command":"old","command":"bin/mcp-cache","args":["new", 80]}}}',
    ),
    (
        "a.toml",
        "[mcp_servers]\n  s.command='é\\x' # why",
        "[mcp_servers]\n  s.command='bin/mcp-cache'\n  s.args=[ 'é\\x' ] # why",
    ),
    (
        "a.yaml",
        "mcpServers:\n- command: npx\n  args:\n    - x # why\n",
        "mcpServers:\n- command: bin/mcp-cache\n  args:\n    - npx\n    - x # why\n",
    ),
    (
        "a.yaml",
        "mcpServers:\n- command: a,b\n  name: s\n",
        'mcpServers:\n- command: bin/mcp-cache\n  args: [ "a,b" ]\n  name: s\n',
    ),
    (
        "a.yaml",
        "base: &b {type: stdio}\nextensions:\n  s: {<<: *b, cmd: x, args: [y]}\n",
        "base: &b {type: stdio}\nextensions:\n  s: {<<: *b, cmd: bin/mcp-cache, args: [x, y]}\n",
    ),
]


@pytest.mark.parametrize(("name", "original", "expected"), LAYOUTS)
def test_new_words_follow_the_files_layout(name, original, expected):
    assert wrapped(name, original) == expected
    assert unwrapped(name, expected) == original


@pytest.mark.parametrize(
    ("name", "edited", "expected"),
    [
        (
            "a.json",
            '{"servers": {"s": {"command": "mcp-cache", "args": [ "x", "--added" ]}}}',
            '{"servers": {"s": {"command": "x", "args": [ "--added" ]}}}',
        ),
        (
            "a.json",
            '{"servers": {"s": {"command": "mcp-cache", "args": [ "x" /* mine */ ]}}}',
            '{"servers": {"s": {"command": "x", "args": [  /* mine */ ]}}}',
        ),
        (
            "a.toml",
            '[mcp_servers.s]\ncommand = "mcp-cache"\nargs = [\n  "--ttl", "5m", # mine\n  "x",\n  "y"]',
            '[mcp_servers.s]\ncommand = "x"\nargs = [\n  # mine\n  "y"]',
        ),
        (
            "a.yaml",
            "extensions:\n  s:\n    cmd: mcp-cache\n    args:\n    - x\n    type: stdio\n",
            "extensions:\n  s:\n    cmd: x\n    args: []\n    type: stdio\n",
        ),
        (
            "a.json",
            '{"servers": {"s": {"command": "uvx", "args": ["--from", "mcp-cache-proxy", "mcp-cache", "x", "y"]}}}',
            '{"servers": {"s": {"command": "x", "args": ["y"]}}}',
        ),
    ],
)
def test_unwrapping_keeps_what_was_written_by_hand(name, edited, expected):
    assert unwrapped(name, edited) == expected


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("a.json", '{"servers": {"s": {"command": "npx -y server"}}}', "move them to args"),
        ("a.json", '{"servers": {"s": {"command": "npx", "args": "-y server"}}}', "not a list"),
        ("a.json", '{"servers": {"s": {"command": "mcp-cache", "args": ["stats"]}}}', "without a server's command"),
        ("a.yaml", "extensions:\n  s: {cmd: x, args: &a [y]}\n  t: {cmd: z, args: *a}\n", "anchor"),
        ("a.yaml", "extensions:\n  s: &s {cmd: x, args: [y]}\n  t: {<<: *s, args: [z]}\n", "anchor"),
        ("a.yaml", "b: &b {args: [y]}\nextensions:\n  s: {<<: *b, cmd: x}\n", "merge key"),
        ("a.yaml", "extensions:\n  s:\n    cmd: >-\n      x\n", "block scalar"),
        ("a.toml", '[[mcp_servers]]\nname = "s"\ncommand = "x"\n', "cannot be edited"),
    ],
)
def test_an_entry_that_wrapping_would_break_is_refused(name, text, reason):
    plan = plan_wrap(*opened(name, text), Wrapping(PROXY, []))
    assert plan.config.text == text
    assert reason in plan.refusals[0][1]


AWKWARD = ["", "yes", "1e3", "08", "null", "#", "a #b", "a: b", "*", "//", "/*", '"', "'", "\\", "]", ",", "\n", "${x}"]
WORDS = st.sampled_from(AWKWARD) | st.text(st.characters(categories=["L", "N", "P", "S"]), max_size=6)
PROGRAMS = st.sampled_from(["npx", "stats", "C:\\a b\\x.exe", "/é/𝒳", "a,b", "it's", "${x}"])
ENTRIES = st.fixed_dictionaries(
    {"command": PROGRAMS}, optional={"args": st.lists(WORDS, max_size=3), "env": st.just({"command": "]"})}
)
SERVERS = st.dictionaries(st.sampled_from(["a", "b.c", "ü x", "command"]), ENTRIES, min_size=1, max_size=3)


def as_toml(data):
    def value(item):
        return '{ command = "]" }' if isinstance(item, dict) else json.dumps(item, ensure_ascii=False)

    return "".join(
        f"[servers.{value(name)}]\n" + "".join(f"{key} = {value(item)}\n" for key, item in entry.items())
        for name, entry in data["servers"].items()
    )


WRITERS = [
    ("a.json", json.loads, lambda data: json.dumps(data, separators=(",", ":"))),
    ("a.json", json.loads, lambda data: json.dumps(data, indent="\t", sort_keys=True, ensure_ascii=False)),
    ("a.toml", tomllib.loads, as_toml),
    ("a.yaml", yaml.safe_load, yaml.safe_dump),
    (
        "a.yaml",
        yaml.safe_load,
        lambda data: yaml.safe_dump(data, default_flow_style=True, allow_unicode=True, width=999),
    ),
]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(SERVERS, st.sampled_from(WRITERS), WORDS, st.sampled_from([PROXY, "/Users/Zoë O'Neil/mcp-cache"]))
def test_any_word_stays_text_and_any_config_comes_back(servers, writer, word, proxy):
    name, load, dump = writer
    original = dump({"servers": servers})
    text = wrapped(name, original, ["--exempt", word], proxy)

    for key, entry in load(text)["servers"].items():
        assert entry["command"] == proxy
        assert entry["args"][:2] == ["--exempt", word]
        assert after_options(entry["args"]) == [servers[key]["command"], *servers[key].get("args", [])]
    assert unwrapped(name, text) == original


@pytest.mark.parametrize("sort_keys", [False, True])
def test_unwrapping_survives_a_client_that_rewrites_the_file(sort_keys):
    data = {"servers": {"none": {"command": "a"}, "empty": {"command": "b", "args": []}}}
    rewritten = json.dumps(json.loads(wrapped("a.json", json.dumps(data))), indent=2, sort_keys=sort_keys)
    assert unwrapped("a.json", rewritten) == json.dumps(data, indent=2, sort_keys=sort_keys)


def test_each_snippet_in_the_manual_is_a_wrapped_server():
    manual = (Path(__file__).parents[2] / "docs/clients.md").read_text(encoding="utf-8")
    by_hand = manual.split("## By hand")[1].split("\n## ")[0]
    snippets = re.findall(r"```(\w+)\n(.*?)```", by_hand, re.DOTALL)
    assert snippets
    for language, text in snippets:
        name = f"a.{language}"
        assert commands(name, unwrapped(name, text)) == [("npx", "-y", "@playwright/mcp")]
        assert commands(name, text)[0][0] == "mcp-cache"
