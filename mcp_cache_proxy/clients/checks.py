"""What `mcp-cache doctor` checks. Each failure names its fix."""

import shlex
import stat
import sys
import time
from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct

from mcp_cache_proxy.clients.configs.survey import ConfigStatus, survey_configs
from mcp_cache_proxy.clients.probe import Refused, Unreachable, through_proxy
from mcp_cache_proxy.protocol.messages import is_marked
from mcp_cache_proxy.search.semantic import model
from mcp_cache_proxy.store import Entry, FileStore, Store, new_id, open_store
from mcp_cache_proxy.support import tokens
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.limits import NO_CAP, Limits
from mcp_cache_proxy.support.settings import Settings
from mcp_cache_proxy.support.units import format_size, plural
from mcp_cache_proxy.transport.remote import Trouble

_URL_FIXES = {
    Trouble.CONNECTION: "check the address, the network and the proxy variables, and that the server runs",
    Trouble.REFUSAL: "check the URL and the headers against the server's documentation",
    Trouble.SIGN_IN: "run that mcp-cache login command",
}
_OTHERS_RIGHTS = stat.S_IRWXG | stat.S_IRWXO


class Finding(Struct):
    subject: str
    state: Literal["ok", "note", "fail"]
    text: str
    fix: str = ""


def of_setup(settings: Settings) -> Iterator[Finding]:
    yield _folder(settings)
    if settings.store_url:
        yield _redis(settings)
    if tokens.has_vocabulary(settings.cache_dir):
        yield Finding("Tokenizer", "ok", "results near a limit are counted exactly.")
    else:
        text = "no vocabulary, so a cautious estimate decides, and some results that would fit are summarised."
        yield Finding("Tokenizer", "note", text, "mcp-cache doctor --download tokenizer")
    yield _semantic(settings)
    configs = survey_configs()
    yield from map(_config, configs)
    if not configs:
        yield Finding("Clients", "note", "no config of a known client was found.", "name one: mcp-cache wrap FILE")


def of_command(arguments: Sequence[str], settings: Settings) -> Iterator[Finding]:
    """`arguments` are the proxy's options and the server's command."""
    try:
        yield from _server(arguments)
    except UserError as error:
        yield Finding("Server", "fail", str(error), "run the command by itself, and check that it serves MCP on stdio")
    yield _limits(settings)


def of_url(url: str, arguments: Sequence[str], settings: Settings) -> Iterator[Finding]:
    """`arguments` are the proxy's options and the URL. No browser is opened."""
    from mcp_cache_proxy.transport.remote.sign_ins import SignIns
    from mcp_cache_proxy.transport.remote.target import Target

    try:
        target = Target(url, settings)
    except UserError as error:
        yield Finding("Address", "fail", str(error), "mend the URL, --header or MCP_CACHE_HEADER")
        return
    if target.headers:
        yield Finding("Headers", "ok", f"{', '.join(target.headers)}.")
    try:
        yield from _server(["--no-browser", *arguments])
    except Unreachable as error:
        yield Finding("Server", "fail", str(error), _URL_FIXES[error.trouble])
    except UserError as error:
        yield Finding("Server", "fail", str(error), _URL_FIXES[Trouble.REFUSAL])
    else:
        if not target.has_own_authorization:
            signed_in = SignIns(settings.cache_dir, target.url, settings.oauth.client_id).current().read().token()
            yield Finding("Sign-in", "ok", "signed in." if signed_in else "none, and the server asked for none.")
    yield _limits(settings)


def _server(arguments: Sequence[str]) -> Iterator[Finding]:
    with through_proxy(arguments, "mcp-cache doctor") as client:
        name, revision = client.greet()
        yield Finding("Server", "ok", f"{name} speaks revision {revision}.")
        try:
            tools = client.tools()
        except Refused:
            yield Finding("Tools", "note", "the server has none, so the proxy has nothing to do.")
        else:
            for label, ours in (("Tools", False), ("Added", True)):
                names = [str(tool.get("name")) for tool in tools if is_marked(tool.get("_meta")) == ours]
                yield Finding(label, "ok", f"{len(names)}: {', '.join(names)}")
        if client.stray_lines:
            text = f"{plural(client.stray_lines, 'line')} on stdout were no JSON-RPC, which some clients refuse."
            yield Finding("Output", "note", text, "have the server log to stderr")


def _limits(settings: Settings) -> Finding:
    chosen = "" if settings.client else " A known client gets its own when it connects; --client NAME shows them."
    return Finding("Limits", "ok", _in_words(settings.limits()) + chosen)


def _folder(settings: Settings) -> Finding:
    folder = settings.cache_dir
    try:
        store = FileStore(folder, settings.max_disk_bytes)
        _round_trip(store)
    except UserError as error:
        return Finding("Cache folder", "fail", str(error), "make it writable, free some space, or set --cache-dir")
    if sys.platform != "win32" and stat.S_IMODE((folder / "responses").stat().st_mode) & _OTHERS_RIGHTS:
        fix = f"chmod 700 {shlex.quote(str(folder / 'responses'))}"
        return Finding("Cache folder", "fail", f"other users can look into {folder}.", fix)
    used = format_size(sum(entry.stored_bytes for entry in store.entries("")))
    return Finding("Cache folder", "ok", f"{folder} is writable and private; {used} used.")


def _redis(settings: Settings) -> Finding:
    try:
        _round_trip(open_store(settings))
    except UserError as error:
        return Finding("Redis", "fail", str(error), "check that it runs, and the address and password in --store")
    return Finding("Redis", "ok", "an entry was stored, read and deleted.")


def _round_trip(store: Store) -> None:
    # A kept answer, unlike a response, never falls back from Redis to files.
    entry = Entry(
        id=new_id().replace("resp_", "call_"),
        scope="",
        server="doctor",
        tool="",
        size_bytes=2,
        created_at=time.time(),
        ttl_seconds=60,
    )
    store.put(entry, b"{}")
    store.read(entry.id)
    store.delete(entry.id)


def _semantic(settings: Settings) -> Finding:
    try:
        model.find_model(settings.model_dir)
    except UserError as error:
        return Finding(
            "Semantic search",
            "fail" if settings.model_dir else "note",
            f"off. {error}".replace("Semantic search", "It"),
        )
    return Finding("Semantic search", "ok", "the model is there.")


def _config(config: ConfigStatus) -> Finding:
    wrap = f"mcp-cache wrap {shlex.quote(str(config.path))}"
    if config.error:
        return Finding(config.client, "fail", config.error, f"mend {config.path}, then run: {wrap}")
    if lost := [server.name for server in config.servers if server.missing_executable]:
        return Finding(config.client, "fail", f"{', '.join(lost)}: the mcp-cache that it names is gone.", wrap)
    states = {
        state: [s.name for s in config.servers if s.state == state] for state in ("wrapped", "unwrapped", "remote")
    }
    text = "; ".join(f"{state}: {', '.join(names)}" for state, names in states.items() if names) or "no servers"
    if states["unwrapped"]:
        return Finding(config.client, "note", f"{text}.", wrap)
    return Finding(config.client, "ok", f"{text}.")


def _in_words(limits: Limits) -> str:
    caps = {
        "tokens": limits.tokens,
        "characters": limits.chars,
        "characters a block": limits.block_chars,
        "characters in a lone block": limits.lone_block_chars,
        "bytes of text": min(limits.text_bytes, limits.max_bytes),
        "lines": limits.lines,
        "bytes in all": limits.result_bytes,
    }
    return f"{limits.client}: " + ", ".join(f"{cap:,} {unit}" for unit, cap in caps.items() if cap != NO_CAP) + "."
