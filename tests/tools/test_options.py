"""Each option of the proxy, as a flag and as a variable."""

import base64
import random
import sys

import pytest

from tests.relay.ends import LARGE, SIX, eventually, names
from tests.support.wire import SERVER, cli, proxy, text_of
from tests.tools.measures import cheap


def is_summarised(client, text):
    return text_of(client.call("read", text=text)) != text


def first_chunk(client):
    return client.call("get_chunk", response_id=client.store(LARGE)[0], chunk_number=0)["content"][1]["text"]


def is_evicted(client):
    noise = [base64.b64encode(random.Random(seed).randbytes(90_000)).decode() for seed in range(3)]
    stored = [client.store(text)[0] for text in noise]
    return any(client.call("refresh_response", response_id=each)["isError"] for each in stored)


def lifetime(client):
    return text_of(client.call("refresh_response", response_id=client.store(LARGE)[0]))


EFFECTS = {
    "client": ("cline", "codex", lambda client, _: is_summarised(client, cheap(9000))),
    "max-tokens": ("1000", "9000", lambda client, _: is_summarised(client, cheap(9000))),
    "max-bytes": ("8KB", "1MB", lambda client, _: is_summarised(client, cheap(9000))),
    "ttl": ("7m", "2h", lambda client, _: "7 min" in lifetime(client)),
    "cache-dir": ("~/a b/c", "~/other", lambda client, home: client.store(LARGE) and (home / "a b/c").is_dir()),
    "max-disk": ("250KB", "1GB", lambda client, _: is_evicted(client)),
    "chunk-size": ("777", "5000", lambda client, _: first_chunk(client) == LARGE[:777]),
    "exempt": ("re*", "write", lambda client, _: not is_summarised(client, LARGE)),
    "tools": ("minimal", "all", lambda client, _: names(client.tools)[2:] == SIX[:2]),
}


@pytest.mark.parametrize("option", EFFECTS)
@pytest.mark.parametrize("given_as", ["variable", "flag over variable"])
def test_an_option_takes_effect(option, given_as, home):
    value, other_value, has_effect = EFFECTS[option]
    variable = "MCP_CACHE_" + option.upper().replace("-", "_")
    flags = [] if given_as == "variable" else [f"--{option}", value]
    with proxy(*flags, env={variable: other_value if flags else value}) as client:
        assert has_effect(client, home)


def test_empty_variables_leave_the_defaults(home):
    with proxy(env={"MCP_CACHE_" + option.upper().replace("-", "_"): "" for option in EFFECTS}) as client:
        assert [option for option, (_, _, has_effect) in EFFECTS.items() if has_effect(client, home)] == []
        assert (home / ".mcp-cache").is_dir()
        assert client.stderr == ""


@pytest.mark.parametrize(
    ("flags", "value", "plain"), [([], "false", True), (["--no-compression"], "true", True), ([], "", False)]
)
def test_compression_can_be_turned_off(flags, value, plain, home):
    with proxy(*flags, env={"MCP_CACHE_COMPRESSION": value}) as client:
        stored, _ = client.store(LARGE)
        size = sum(file.stat().st_size for file in next(home.rglob(stored)).iterdir())
        assert (size > len(LARGE)) == plain


@pytest.mark.parametrize(("flags", "env"), [(["--debug"], {}), ([], {"MCP_CACHE_DEBUG": "1"})])
def test_debug_logs_decisions_but_no_payload_or_argument(flags, env):
    with proxy(*flags, server=[*SERVER, "[]", "--key=marzipan"], env=env | {"SHOP_KEY": "marzipan"}) as client:
        client.search(client.store(LARGE)[0], "walrus")
        assert eventually(lambda: "query_response" in client.stderr)
        assert [word for word in ("marzipan", "walrus", "ledger") if word in client.stderr] == []


@pytest.mark.parametrize(
    "words",
    [["--ttl", "soon"], ["--max-bytes", "0"], ["--max-tokens", "-5"], ["--client", "nobody"], ["--colour"]],
    ids=" ".join,
)
def test_a_bad_option_gets_one_line_and_starts_nothing(words, tmp_path):
    done = cli(*words, "touch", tmp_path / "started", stdin=b"")
    assert (done.returncode, done.stdout, done.stderr.count(b"\n")) == (2, b"", 1)
    assert words[0].encode() in done.stderr
    assert not (tmp_path / "started").exists()


def test_two_hyphens_run_a_server_named_like_a_subcommand(tmp_path):
    (tmp_path / "list").write_text(f"#!{sys.executable}\nprint('the server')\n")
    (tmp_path / "list").chmod(0o700)
    assert cli("--", "list", stdin=b"", env={"PATH": str(tmp_path)}).stdout == b"the server\n"
