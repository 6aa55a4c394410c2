"""Just under a client's limit, a result is untouched. Just over, it is summarised."""

import json

import pytest

from tests.relay.ends import LARGE, ends, text_result, tool
from tests.support.wire import response_id, text_of
from tests.tools.measures import cheap, count, cut_to_tokens, install_vocabulary, prose


def greet(both, name):
    both.exchange("initialize", {"clientInfo": {"name": name, "version": "1"}}, {})


def passes(both, *texts, name="read", **fields):
    return both.is_untouched("tools/call", {"name": name}, text_result(*texts, **fields))


def boundary(both, size, make=cheap, **fields):
    return passes(both, make(size), **fields), passes(both, make(size + 1), **fields)


@pytest.mark.parametrize(
    ("option", "names", "cap"),
    [
        ("claude-code", ["claude-code", "local-agent-mode-files"], 50_000),
        ("cursor", ["cursor-vscode", "Cursor"], 40_000),
        ("vscode", ["Visual Studio Code", "Visual Studio Code - Insiders"], 8192),
        ("copilot-cli", ["copilot-cli", "github-copilot-developer"], 20_480),
        ("codex", ["codex-mcp-client"], 47_964),
        ("gemini", ["gemini-cli-mcp-client"], 39_959),
        ("opencode", ["opencode"], 51_200),
        ("cline", ["Cline", "@cline/core"], 8000),
    ],
)
def test_a_cap_on_size_is_kept_to_the_character(option, names, cap):
    with ends() as both:
        for name in names:
            greet(both, name)
            assert boundary(both, cap) == (True, False), name
    with ends("--client", option) as both:
        greet(both, "goose")
        assert boundary(both, cap) == (True, False)


@pytest.mark.parametrize(
    ("name", "most"), [("claude-ai", 16_666), ("goose-cli", 20_000), ("Zed", 20_000), ("claude-code", 16_666)]
)
def test_with_the_vocabulary_tokens_are_counted_exactly(name, most, home):
    install_vocabulary(home / ".mcp-cache")
    text = " ".join(f"{number} a" for number in range(100, 999)) * 10
    with ends() as both:
        greet(both, name)
        assert boundary(both, most, lambda size: cut_to_tokens(text, size)) == (True, False)


def test_cursor_takes_more_tokens_than_the_others(home):
    install_vocabulary(home / ".mcp-cache")
    with ends("--client", "cursor") as both:
        assert boundary(both, 30_000, lambda size: ("1a" * size)[:size]) == (True, False)


def test_text_that_spells_a_special_token_is_counted(home):
    install_vocabulary(home / ".mcp-cache")
    with ends("--max-tokens", "1000") as both:
        assert passes(both, cut_to_tokens("<|endoftext|> " + prose(200), 1000))


def test_without_the_vocabulary_the_estimate_decides():
    with ends() as both:
        assert passes(both, cut_to_tokens(prose(3000), 12_000))
        assert not passes(both, cut_to_tokens(prose(3000), 20_001))


def test_bytes_characters_and_lines_are_each_counted_as_the_client_does():
    with ends() as both:
        greet(both, "copilot-cli")
        assert boundary(both, 20_480 - 2000, lambda size: "é" * 1000 + cheap(size)) == (True, False)
        greet(both, "Cline")
        assert boundary(both, 8000, lambda size: "é" * size) == (True, False)
        assert boundary(both, 4000, lambda size: "😀" * size) == (True, False)
        greet(both, "opencode")
        assert boundary(both, 2000, lambda size: "\n".join("a" * size)) == (True, False)
        assert boundary(both, 2000, lambda size: "\n" * (size - 1)) == (True, False)
        greet(both, "claude-code")
        assert boundary(both, 11_024, isError=True) == (True, False)


def test_blocks_count_together_unless_the_cap_is_for_each():
    with ends() as both:
        greet(both, "Visual Studio Code")
        assert passes(both, *[cheap(8192)] * 3)
        assert not passes(both, "short", cheap(8193))
        greet(both, "Cursor")
        assert passes(both, *[cheap(9990)] * 4)
        assert not passes(both, *[cheap(10_001)] * 4)


def test_embedded_resources_and_structured_content_count():
    resource = {"type": "resource", "resource": {"uri": "file:///notes", "text": cheap(8001)}}
    with ends("--client", "cline") as both:
        assert not both.is_untouched("tools/call", {"name": "read"}, {"content": [resource]})
        assert passes(both, cheap(3000), structuredContent={"result": cheap(3000)})
        assert not passes(both, cheap(5000), structuredContent={"result": cheap(5000)})
        for value in ({"a": cheap(9000)}, [cheap(9000)], cheap(9000)):
            assert not passes(both, structuredContent=value)


def test_max_tokens_replaces_the_clients_limits_in_both_directions():
    with ends("--client", "cline", "--max-tokens", "100000") as both:
        assert passes(both, LARGE)
        assert not passes(both, LARGE * 3)
    with ends("--client", "cursor", "--max-tokens", "500") as both:
        assert passes(both, cut_to_tokens(prose(100), 250))
        assert not passes(both, cut_to_tokens(prose(100), 501))


def test_max_bytes_holds_whatever_the_tokens():
    with ends("--client", "codex", "--max-tokens", "9000000") as both:
        assert boundary(both, 900_000) == (True, False)
    with ends("--client", "codex", "--max-bytes", "5KB") as both:
        assert boundary(both, 5000) == (True, False)


@pytest.mark.parametrize(("client", "fits"), [("claude-desktop", False), ("generic", False), ("codex", True)])
def test_the_whole_result_counts_only_where_the_client_caps_it(client, fits):
    sound = {"content": [{"type": "audio", "mimeType": "audio/wav", "data": "AAAA" * 250_000}]}
    with ends("--client", client) as both:
        result = both.exchange("tools/call", {"name": "read"}, sound)
        assert (result == sound) == fits
        assert fits or len(json.dumps(result)) < 900_000


DENSE = "1a" * 10_000


@pytest.mark.parametrize(
    ("value", "options", "text", "fits"),
    [
        ("60000", [], DENSE, True),
        ("60000", [], cheap(50_001), False),
        ("1000", [], cheap(9000), False),
        ("1000", ["--max-tokens", "9000"], cheap(9000), True),
        ("1000", ["--client", "codex"], cheap(9000), True),
        ("plenty", [], DENSE, False),
        ("0", [], cheap(9000), True),
    ],
    ids=["raised", "characters stay", "lowered", "flag wins", "other client", "no number", "zero"],
)
def test_claude_codes_own_variable_is_honoured(value, options, text, fits):
    assert count(DENSE) == 20_000
    with ends(*options, env={"MAX_MCP_OUTPUT_TOKENS": value}) as both:
        greet(both, "claude-code")
        assert passes(both, text) == fits


def declaring(name, size):
    return tool(name, _meta={"anthropic/maxResultSizeChars": size})


def test_a_tools_declared_size_is_honoured_for_claude_code_alone():
    with ends() as both:
        greet(both, "claude-code")
        both.list_tools(declaring("big", 200_000), declaring("vast", 10**9), declaring("tiny", 2000))
        for name, size in (("big", 200_000), ("vast", 500_000), ("tiny", 2000), ("other", 50_000)):
            assert boundary(both, size, name=name) == (True, False), name
        assert passes(both, DENSE * 10, name="big")
        summary = both.exchange("tools/call", {"name": "tiny"}, text_result(LARGE))
        assert response_id(summary)
        assert len(text_of(summary)) <= 2000
        greet(both, "Cursor")
        assert not passes(both, cheap(60_000), name="big")


def test_max_tokens_overrides_a_tools_declared_size():
    with ends("--client", "claude-code", "--max-tokens", "5000") as both:
        both.list_tools(declaring("big", 200_000))
        assert not passes(both, cheap(60_000), name="big")
