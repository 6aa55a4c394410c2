"""The proxy under five real clients, judged by what their model is sent. Each client starts once for each mode."""

import json
import re

import pytest

from tests.real_clients.lab import Lab
from tests.real_clients.model import LAST_ID, Call, Script
from tests.relay.ends import text_result

pytestmark = pytest.mark.posix

ANSWER = "The heron code is 4711."
ID = re.compile(r"resp_[0-9a-f]{12}")
CUT = re.compile(r"<persisted-output>|Output too large|\d+ (tokens|characters|bytes|lines) truncated|full output see")
"""What the clients write where they cut or spill a result."""
ROWS = {"rows": [{"serial_number": number, "note": "fine"} for number in range(5000)]}
PAGE = 9_007_199_254_740_991
"""The largest whole number that a client in JavaScript can pass on."""


def prose(size):
    sentences = (
        f"Part {number} of the report says that there is nothing to note. " for number in range(size // 50 + 1)
    )
    return "".join(sentences)[: size - 1] + "#"


def in_blocks(size, count=400):
    text = prose(size)
    return text_result(*(text[size * number // count : size * (number + 1) // count] for number in range(count)))


SHAPES = {
    "prose": lambda size: text_result(prose(size)),
    "two copies": lambda size: text_result(prose(size), structuredContent={"content": prose(size)}),
    "blocks": in_blocks,
    "error": lambda size: text_result(prose(size), isError=True),
    "lines": lambda size: text_result("\n".join(f"line {number}" for number in range(size))),
}
CAPS = {
    "claude-code": {"prose": 50_000, "two copies": 49_986, "error": 11_024},
    "codex-direct": {"prose": 47_964, "two copies": 47_952, "blocks": 46_791},
    "codex-unknown": {"prose": 11_964},
    "gemini": {"prose": 39_959, "two copies": 39_959, "blocks": 48_737},
    "opencode": {"prose": 51_200, "blocks": 50_402, "lines": 2000},
    "copilot-cli": {"prose": 20_480, "two copies": 10_232, "blocks": 20_480},
}
"""The largest size of each shape that each client shows whole with no proxy, in characters or lines."""
JUST_UNDER = 0.995
PREFIXES = {
    "claude-code": "mcp__lab__",
    "codex-direct": "mcp__lab.",
    "codex-unknown": "mcp__lab.",
    "gemini": "mcp_lab_",
    "opencode": "lab_",
    "copilot-cli": "lab-",
}


def report(size):
    return text_result(f"{prose(size // 2)}\n{ANSWER}\n{prose(size // 2)}")


def is_whole(result, shown):
    return all(block["text"].strip() in shown for block in result["content"])


def is_ours(shown, most_chars=4000):
    return bool(ID.search(shown)) and not CUT.search(shown) and len(shown) < most_chars


@pytest.mark.parametrize("client", CAPS)
def test_a_model_that_calls_tools(client, tmp_path, subtests):
    lab = Lab(client, tmp_path)
    fitting, typed = lab.staged(report(10_000)), lab.staged(text_result(json.dumps(ROWS), structuredContent=ROWS))
    around_caps = {
        (shape, side): SHAPES[shape](size)
        for shape, cap in CAPS[client].items()
        for side, size in (("under", int(cap * JUST_UNDER)), ("over", cap + 1))
    }
    steps = {
        "find": Call("give", fitting | {"find": "heron code", "page": PAGE}),
        "typed find": Call("typed", typed | {"find": "jq: .rows[4321].serial_number + 1"}),
        "summary": Call("give", lab.staged(report(1_000_000))),
        "search": Call("query_response", {"response_id": LAST_ID, "query": "heron code"}),
        "read": Call("get_chunk", {"response_id": LAST_ID, "chunk_number": 0, "count": 100}),
    }
    transcript, shown = lab.run(steps | {key: Call("give", lab.staged(result)) for key, result in around_caps.items()})

    with subtests.test("find reaches the model, is honoured, and never reaches the server"):
        assert '"find"' in json.dumps(transcript.tools[PREFIXES[client] + "give"])
        assert ANSWER in shown["find"]
        assert is_ours(shown["find"])
        assert "4322" in shown["typed find"]
        assert lab.arguments_received()[:2] == [fitting | {"page": PAGE}, typed]
    with subtests.test("a megabyte becomes a summary that can be searched"):
        assert is_ours(shown["summary"])
        assert PREFIXES[client] + "query_response" in transcript.tools
        assert ANSWER in shown["search"]
    with subtests.test("the longest read is not cut"):
        assert "Part 0 of the report" in shown["read"]
        assert not CUT.search(shown["read"])
    for (shape, side), result in around_caps.items():
        with subtests.test(f"{shape} just {side} the cap"):
            assert is_whole(result, shown[shape, side]) if side == "under" else is_ours(shown[shape, side])
    with subtests.test("a stubborn server ends with the client"):
        assert not transcript.survivors


SCRIPTS = {
    "codex": {
        "text": "text((await tools.mcp__lab__give(LINES)).content[0].text.split('\\n').length)",
        "structured": "text((await tools.mcp__lab__typed(TABLE)).structuredContent.rows.length)",
        "types": "text(ALL_TOOLS.filter(tool => /^mcp__lab__(typed|give)$/.test(tool.name)))",
    },
    "opencode-code": {
        "text": "return (await tools.lab.give(LINES)).split('\\n').length",
        "structured": "return (await tools.lab.typed(TABLE)).rows.length",
        "types": "return await tools.$codemode.search({query: 'lab typed give'})",
    },
}


@pytest.mark.parametrize("client", SCRIPTS)
def test_a_model_that_writes_scripts(client, tmp_path, subtests):
    lab = Lab(client, tmp_path)
    lines = json.dumps(lab.staged(SHAPES["lines"](30_000)))
    table = json.dumps(lab.staged(text_result(json.dumps(ROWS), structuredContent=ROWS)))
    large = lab.staged(report(1_000_000))
    steps = {
        name: Script(source.replace("LINES", lines).replace("TABLE", table)) for name, source in SCRIPTS[client].items()
    }
    steps |= {
        "stored": Call("list_responses", {}),
        "find": Call("give", large | {"find": "heron code"}),
        "read": Call("get_chunk", {"response_id": LAST_ID, "chunk_number": 0, "count": 100}),
    }
    transcript, shown = lab.run(steps)

    with subtests.test("a script gets the data and its types"):
        assert "30000" in shown["text"]
        assert "5000" in shown["structured"]
        assert "serial_number" in shown["types"]
    with subtests.test("what is oversized is stored all the same"):
        assert len(set(ID.findall(shown["stored"]))) == 2
    with subtests.test("find reaches the model, is honoured, and never reaches the server"):
        assert re.search(r"\bfind\?", shown["types"])
        assert ANSWER in shown["find"]
        assert is_ours(shown["find"])
        assert lab.arguments_received()[-1] == large
    with subtests.test("the longest read can be printed"):
        assert "Part 0 of the report" in shown["read"]
        assert not CUT.search(shown["read"])
    with subtests.test("a stubborn server ends with the client"):
        assert not transcript.survivors
