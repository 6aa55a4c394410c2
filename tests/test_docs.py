"""The manual says what the code does. With UPDATE_DOCS=1, the examples are rewritten instead of checked."""

import os
import re
import shlex
import textwrap
from collections.abc import Iterable

import pytest

from mcp_cache_proxy.cli import SUBCOMMANDS
from mcp_cache_proxy.cli.proxy import proxy as proxy_command
from mcp_cache_proxy.documents import part, sections
from mcp_cache_proxy.formats import looks, registry
from mcp_cache_proxy.formats.unwrap import document_of
from mcp_cache_proxy.support import wording
from mcp_cache_proxy.support.limits import CLIENTS, NO_CAP
from mcp_cache_proxy.tools.outline import describe
from tests.support.fixtures import ROOT
from tests.support.wire import cli, proxy

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text()


def shown(found):
    if found["command"]:
        output = cli(*shlex.split(found["command"])).stdout.decode()
    elif found["file"]:
        output = describe(document_of([(ROOT / found["file"]).read_text()]), 680) + "\n"
    else:  # Its last step. The id is random.
        step = re.search(r"(?s)\n4\. .*?\n\n(.*?\n)\n", cli("demo").stdout.decode())[1]
        output = re.sub(r"resp_\w+", "resp_5be1c0a97d32", textwrap.dedent(step))
    return f"{found['opening']}{output}```"


EXAMPLE = r"```console\n\$ mcp-cache (?P<command>.*)\n|<!-- (?:demo|outline of (?P<file>\S+)) -->\n```text\n"


@pytest.mark.parametrize(
    "path", [path for path in PAGES if re.search(EXAMPLE, path.read_text())], ids=lambda path: path.name
)
def test_examples_are_real(path, monkeypatch):
    monkeypatch.chdir(ROOT)
    real, count = re.subn(rf"(?P<opening>{EXAMPLE})(?s:.*?)```", shown, path.read_text())
    if os.environ.get("UPDATE_DOCS"):
        path.write_text(real)
    assert count
    assert path.read_text() == real


def test_every_option_and_command_is_documented():
    options, commands = page("options").split("## Limits")[0], page("options").split("## Commands")[1]
    flags = {flag for p in proxy_command.params if not getattr(p, "hidden", True) for flag in p.opts + p.secondary_opts}
    assert set(re.findall(r"`(--[a-z-]+)", options)) == flags | {"--help"}
    first_cells = " ".join(re.findall(r"(?m)^\| (`.*?`) \|", commands))
    assert set(re.findall(r"`([a-z]+)", first_cells)) == set(SUBCOMMANDS)


@pytest.mark.parametrize("limits", CLIENTS.values(), ids=CLIENTS)
def test_each_clients_limits_are_documented(limits):
    row = re.search(rf"(?m)^\| `{limits.client}` \|(.*?\|.*?)\|", page("options"))[1]
    chars = (limits.chars, limits.block_chars, limits.lone_block_chars, limits.error_chars)
    caps = (limits.tokens, *chars, limits.text_bytes, limits.lines)
    assert set(re.findall(r"\d[\d,]*", row)) == {f"{cap:,}" for cap in caps if cap != NO_CAP}


def test_the_tools_and_their_arguments_are_documented():
    rows = dict(re.findall(r"(?m)^\| `(\w+)` \|(.*?)\|", page("tools")))
    with proxy() as client:
        schemas = {tool["name"]: tool["inputSchema"] for tool in client.tools[2:]}
    assert list(rows) == list(schemas)
    for name, schema in schemas.items():
        assert re.findall(r"`(\w+)`", rows[name]) == list(schema["properties"])
        assert re.findall(r"`(\w+)`", rows[name].partition("optional")[0]) == schema.get("required", [])


def test_the_format_in_the_architecture_page_works(monkeypatch):
    names = (
        vars(part) | vars(looks) | vars(wording) | {"re": re} | {"Sectioned": sections.Sectioned, "Iterable": Iterable}
    )
    exec(re.search(r"(?s)```python\n(.*?)```", page("architecture"))[1], names)
    monkeypatch.setattr(registry, "FORMATS", (names["Ini"], *registry.FORMATS))
    document = document_of(["[db]\nhost = a\n[mail]\nhost = b\n"])
    assert describe(document, 100) == "Sections: db; mail"
    assert document.main.trail(1) == ("mail",)


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    prose = re.sub(r"(?s)```.*?```", "", path.read_text())
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = (path.parent / file if file else path).read_text()
        titles = [re.sub(r"[^\w -]", "", title).lower() for title in re.findall(r"(?m)^#+ (.*)", target)]
        assert not anchor or anchor in [title.replace(" ", "-") for title in titles], (file, anchor)
