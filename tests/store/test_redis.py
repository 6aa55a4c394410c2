"""What is particular to Redis: its keys, eviction, passwords, TLS and the URL."""

import subprocess
import sys
import traceback
from urllib.parse import quote

import pytest

from mcp_cache_proxy.store import Damaged, Gone, Unavailable, chunks
from mcp_cache_proxy.store.redis import RedisStore
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.redis_url import check_store_url
from tests.store.material import log_text, noise, put, store_at
from tests.store.servers import RedisServer, make_certificate
from tests.support.wire import proxy, text_of

pytest.importorskip("redis", reason="needs the redis extra")

PASSWORD = "hush/p@ss #1%"


def redis_at(url):
    return RedisStore(check_store_url(url))


def told(url):
    """All that a traceback would show of a failed write."""
    with pytest.raises(UserError) as caught:
        put(redis_at(url))
    return "".join(traceback.format_exception(caught.value.with_traceback(None)))


def test_proxies_that_share_no_files_share_results(server, tmp_path):
    text = log_text(1_300_000)
    with (
        proxy("--store", server.url, "--cache-dir", tmp_path / "one") as one,
        proxy("--store", server.url, "--cache-dir", tmp_path / "other") as other,
    ):
        stored_id = one.store(text)[0]
        assert "needle number 0" in other.search(stored_id, "needle")
        assert other.read_back(stored_id) == text
        assert stored_id in text_of(other.call("list_responses"))
        other.call("delete_response", response_id=stored_id)
        assert "gone" in one.search(stored_id, "needle")
    assert not list(tmp_path.glob("*/responses"))


def test_the_documented_acl_is_enough_and_other_keys_are_left_alone(server):
    admin = server.client()
    commands = "select eval scan unlink exists rename pexpire pttl hset hget hmget hlen hkeys hstrlen"
    admin.execute_command("ACL", "SETUSER", "agent", "on", ">pw", "~mcp-cache:*", *(f"+{c}" for c in commands.split()))
    admin.execute_command("SELECT", 3)
    admin.mset({f"theirs:{number}": "x" for number in range(3000)})
    store = redis_at(f"redis://agent:pw@127.0.0.1:{server.port}/3")
    ids = {put(store) for _ in range(20)}
    put(store, id=min(ids))
    store.attach(min(ids), "a", b"derived")
    assert store.read(min(ids)) == b"payload" and store.attachment(min(ids), "a") == b"derived"
    assert {entry.id for entry in store.entries()} == ids
    assert [admin.pttl(key) > 0 for key in admin.keys("mcp-cache:*")] == [True] * 20
    assert all(map(store.delete, ids))
    assert admin.dbsize() == 3000


@pytest.mark.parametrize("field", ["manifest", "0", "2"])
def test_an_entry_that_lacks_a_part_is_gone(server, field):
    store = redis_at(server.url)
    entry_id = put(store, noise(2_500_000))
    server.client().hdel(f"mcp-cache:entry:{entry_id}", field)
    for action in (store.get, store.read):
        with pytest.raises(Gone):
            action(entry_id)
    assert store.entries() == []
    assert store.read(put(store, id=entry_id)) == b"payload"


@pytest.mark.parametrize(
    ("field", "value", "says"),
    [("0", "x", "damaged"), ("manifest", "{}", "damaged"), ("manifest", '{"format":2}', "Upgrade")],
)
def test_an_altered_entry_gives_an_error(server, field, value, says):
    store = redis_at(server.url)
    entry_id = put(store)
    server.client().hset(f"mcp-cache:entry:{entry_id}", field, value)
    with pytest.raises(Damaged, match=says):
        store.read(entry_id)


def test_a_draft_is_unseen_expires_and_is_not_published_after_an_eviction(server, monkeypatch):
    store, admin, pack = redis_at(server.url), server.client(), chunks.pack

    def evicting(*arguments):
        first, *rest = pack(*arguments)
        yield first
        (draft,) = admin.keys()
        assert admin.pttl(draft) > 0 and store.entries("") == []
        admin.delete(draft)
        yield from rest

    monkeypatch.setattr(chunks, "pack", evicting)
    with pytest.raises(Unavailable, match="is full"):
        put(store, noise(2_500_000))
    assert admin.keys() == []


@pytest.mark.posix
def test_eviction_takes_whole_entries(cache):
    with RedisServer("--maxmemory", "12mb", "--maxmemory-policy", "volatile-lru") as server:
        store = store_at(cache, server.url)
        seeds = {put(store, noise(1_500_000, seed)): seed for seed in range(15)}
        live = {entry.id for entry in store.entries()}
        assert 0 < len(live) < 15
        for entry_id, seed in seeds.items():
            try:
                assert store.read(entry_id) == noise(1_500_000, seed)
                assert entry_id in live
            except Gone:
                pass


@pytest.mark.posix
def test_a_password_works_and_is_never_shown(cache):
    with RedisServer(password=PASSWORD) as server:
        place = f"127.0.0.1:{server.port}"
        store = redis_at(f"redis://:{quote(PASSWORD, safe='')}@{place}")
        assert store.read(put(store)) == b"payload"
        assert "password" in told(f"redis://{place}")
        with proxy("--debug", "--cache-dir", cache, env={"MCP_CACHE_STORE": f"redis://:hush@{place}"}) as client:
            shown = client.store(log_text())[1] + text_of(client.call("list_responses")) + client.stderr
    assert "did not accept the user name and password" in client.stderr
    assert "hush" not in shown
    assert not any(b"hush" in path.read_bytes() for path in cache.rglob("*") if path.is_file())


@pytest.mark.posix
def test_a_server_that_quotes_the_password_is_not_repeated():
    with RedisServer("--rename-command", "AUTH", "") as server:
        assert "hush" not in told(f"redis://:hush@127.0.0.1:{server.port}")


@pytest.mark.parametrize(("names", "matches"), [("IP:127.0.0.1", True), ("DNS:another.invalid", False)])
@pytest.mark.posix
def test_tls_needs_a_trusted_certificate_for_this_host(tmp_path, names, matches):
    certificate = make_certificate(tmp_path, names)
    with RedisServer(password="hush", certificate=certificate) as server:
        url = f"rediss://:hush@127.0.0.1:{server.port}"
        assert "could not be verified" in told(url)
        assert "is missing" in told(f"{url}?ssl_ca_certs={tmp_path}/absent.pem")
        trusting = f"{url}?ssl_ca_certs={certificate[0]}"
        if matches:
            assert redis_at(trusting).read(put(redis_at(trusting), noise(2_500_000))) == noise(2_500_000)
        else:
            assert "could not be verified" in told(trusting)


@pytest.mark.parametrize(
    "url",
    [
        "hush",
        "http://:hush@127.0.0.1",
        "redis://:hush@",
        "redis://hush@127.0.0.1",
        "redis://user:hush/x@127.0.0.1",
        "redis://hush:1#x@127.0.0.1",
        "redis://hush:1?x@127.0.0.1",
        "redis://:[hush]@127.0.0.1:x",
        "redis://:hush@127.0.0.1:99999",
        "redis://:hush@127.0.0.1/first",
        "redis://:hush@127.0.0.1?ssl_ca_certs=ca.pem",
        "rediss://:hush@127.0.0.1?ssl_cert_reqs=none",
    ],
)
def test_a_malformed_url_is_explained_without_being_shown(cache, url):
    with pytest.raises(UserError, match="--store URL is not valid") as caught:
        store_at(cache, url)
    assert "hush" not in "".join(traceback.format_exception(caught.value))


def test_without_the_extra_the_error_names_the_command(cache, monkeypatch):
    monkeypatch.setitem(sys.modules, "redis", None)
    with pytest.raises(UserError, match=r"pipx install --force '\.\[redis\]'"):
        store_at(cache, "redis://127.0.0.1")


def test_nothing_heavy_is_imported_before_it_is_used(server):
    script = f"""
import sys
from mcp_cache_proxy.support.redis_url import check_store_url
check_store_url({server.url!r})
assert not {{"redis", "msgspec", "zstandard"}} & sys.modules.keys()
from mcp_cache_proxy.support.settings import Settings
from mcp_cache_proxy.store import open_store
store = open_store(Settings(store_url={server.url!r}))
store.clean(), store.salt()
assert "redis" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
