"""Redis down, frozen, slow or full: results go to files, and nothing is claimed that could not be checked."""

import pytest

from mcp_cache_proxy.store import Gone, Incomplete, Unavailable
from tests.store.material import eventually, log_text, noise, put, store_at
from tests.store.servers import slow_road
from tests.support.wire import proxy, text_of

TEXT = log_text()
CALL = "call_" + "ab" * 16


def is_local(cache, entry_id):
    return (cache / "responses" / entry_id).exists()


def test_a_proxy_rides_out_a_killed_server(server, cache):
    with proxy("--store", server.url, "--cache-dir", cache) as client:
        before = client.store(TEXT)[0]
        server.kill()
        during = [client.store(TEXT)[0] for _ in range(2)]
        assert "needle number 0" in client.search(during[0], "needle")
        refusal = client.call("delete_response", response_id=before)
        assert refusal["isError"] and "may still be stored" in text_of(refusal)
        server.start()
        after = client.store(TEXT)[0]
        assert [is_local(cache, name) for name in (before, *during, after)] == [False, True, True, False]
        assert all(name in text_of(client.call("list_responses")) for name in (*during, after))
        assert client.stderr.count("go to local files") == client.stderr.count("go to Redis again") == 1


def test_a_proxy_rides_out_a_frozen_server(server, cache):
    with proxy("--store", server.url, "--cache-dir", cache) as client:
        before = client.store(TEXT)[0]
        with server.frozen():
            during = client.store(TEXT)[0]
            assert is_local(cache, during) and client.read_back(during) == TEXT
            reply = client.search(before, "needle")
            assert "not answering in time" in reply and "gone" not in reply
        eventually(lambda: "needle number 0" in client.search(before, "needle"))
        assert not is_local(cache, client.store(TEXT)[0])


def test_a_proxy_that_started_without_redis_has_the_scope_of_the_others(server, tmp_path):
    server.kill()
    with proxy("--store", server.url, "--cache-dir", tmp_path / "early") as early:
        early.store(TEXT)
        server.start()
        with proxy("--store", server.url, "--cache-dir", tmp_path / "late") as late:
            ids = [client.store(TEXT)[0] for client in (early, late)]
            assert all(name in text_of(client.call("list_responses")) for name in ids for client in (early, late))


def test_the_url_may_give_a_salt(cache):
    urls = ["redis://127.0.0.1", "redis://127.0.0.1?salt=a", "redis://127.0.0.1?salt=b", "redis://:pw@localhost?salt=b"]
    pytest.importorskip("redis", reason="needs the redis extra")
    plain, one, other, same = (store_at(cache, url).salt() for url in urls)
    assert len({plain, one, other}) == 3 and other == same


def test_an_outage_is_never_taken_for_absence(server, cache):
    store = store_at(cache, server.url)
    put(store, id=CALL)
    server.kill()
    local = put(store)
    store.attach(local, "a", b"derived")
    assert store.attachment(local, "a") == b"derived" and store.attachment(local, "b") is None
    with pytest.raises(Incomplete) as caught:
        store.entries("")
    assert [entry.id for entry in caught.value.entries] == [local]
    attaching = (lambda entry_id: store.attach(entry_id, "a", b""), lambda entry_id: store.attachment(entry_id, "a"))
    for action in (store.get, store.read, store.delete, lambda entry_id: put(store, id=entry_id), *attaching):
        with pytest.raises(Unavailable):
            action(CALL)
    with pytest.raises(Unavailable, match="local copy"):
        store.delete(local)
    assert not is_local(cache, local) and not is_local(cache, CALL)


def test_a_deletion_takes_both_copies(server, cache):
    store = store_at(cache, server.url)
    entry_id = put(store_at(cache), id=put(store))
    assert len(store.entries()) == 1
    assert store.delete(entry_id)
    with pytest.raises(Gone):
        store.get(entry_id)


def test_a_full_server_is_still_read_and_cleared(server, cache, capfd):
    store, admin = store_at(cache, server.url), server.client()
    before = put(store)
    admin.config_set("maxmemory", 8_000_000)
    large = put(store, noise(12_000_000))
    assert is_local(cache, large) and "is full" in capfd.readouterr().err
    assert admin.dbsize() == 1
    admin.config_set("maxmemory", 1)
    assert store.get(before).id == before and store.read(before) == b"payload"
    assert store.delete(before)
    admin.config_set("maxmemory", 0)
    assert not is_local(cache, put(store))


def test_a_reply_that_trickles_in_is_given_up(server, cache, impatient):
    entry_id = put(store_at(cache, server.url))
    with slow_road(server, 0.05, step_bytes=1) as url, pytest.raises(Unavailable, match="in time"):
        store_at(cache, url).get(entry_id)


def test_a_write_that_crawls_goes_to_files(server, cache, monkeypatch):
    monkeypatch.setattr("mcp_cache_proxy.store.redis.COMMAND_SECONDS", 0)
    with slow_road(server, 0.3, step_bytes=1000) as url:
        assert is_local(cache, put(store_at(cache, url), bytes(4_000_000)))


@pytest.mark.parametrize("spoil", [lambda path: path.touch(), lambda path: path.symlink_to(path.name)])
def test_redis_needs_no_usable_folder(server, cache, spoil):
    spoil(cache)
    store = store_at(cache, server.url)
    entry_id = put(store)
    assert [store.read(entry.id) for entry in store.entries()] == [b"payload"]
    assert store.delete(entry_id)
