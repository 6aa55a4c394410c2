"""What every store promises, held against each of them."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace

from mcp_cache_proxy.store import Gone, StoreError, new_id
from mcp_cache_proxy.store.chunks import CHUNK_BYTES
from mcp_cache_proxy.store.redis import RedisStore
from mcp_cache_proxy.support.redis_url import check_store_url
from tests.store.material import entry_for, noise, put, store_at

CALL = "call_" + "ab" * 16


@pytest.fixture(
    params=["files", *(pytest.param(kind, marks=pytest.mark.posix) for kind in ("redis", "redis before files"))]
)
def opener(request, cache):
    """Each call gives another process's view of the same store."""
    if request.param == "files":
        return lambda **options: store_at(cache, **options)
    url = request.getfixturevalue("server").url
    if request.param == "redis":
        return lambda **options: RedisStore(check_store_url(url), **options)
    return lambda **options: store_at(cache / new_id(), url, **options)


@pytest.fixture
def store(opener):
    return opener()


@pytest.mark.parametrize("compression", [True, False])
def test_others_read_exactly_what_was_put(opener, compression):
    for size in (0, 1, CHUNK_BYTES, CHUNK_BYTES + 1, 3_000_000):
        data = noise(size)
        assert opener().read(put(opener(compression=compression), bytearray(data))) == data


def test_an_entry_keeps_its_fields(store):
    odd = "é\ud800\x00"
    entry = entry_for(b"x", id=CALL, tool=odd, path=("result", "result"), tokens=7, about=odd, notes={"etag": odd})
    store.put(entry, b"x")
    found = store.get(CALL)
    assert replace(found, used_at=0, stored_bytes=0) == entry
    assert found.expires_at == pytest.approx(time.time() + 600, abs=30)


def test_an_endless_life_is_possible(store):
    assert store.read(put(store, ttl_seconds=float("inf"))) == b"payload"


def test_an_id_keeps_its_first_entry_until_it_is_deleted(store):
    put(store, b"first", id=CALL)
    put(store, b"second", id=CALL)
    assert store.read(CALL) == b"first"
    assert [store.delete(CALL), store.delete(CALL)] == [True, False]
    put(store, b"third", id=CALL)
    assert store.read(CALL) == b"third"


def test_racing_writers_leave_one_whole_entry(opener):
    payloads = [noise(1_500_000, seed) for seed in range(6)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda data: put(opener(), data, id=CALL), payloads))
    assert opener().read(CALL) in payloads


@pytest.mark.parametrize("entry_id", ["resp_000000000000", "../salt", "salt", "*", "", "resp_000000000000\n"])
def test_an_unknown_id_is_gone(store, entry_id):
    store.salt()
    put(store)
    for action in (store.get, store.read, lambda entry_id: store.attach(entry_id, "a", b"")):
        with pytest.raises(Gone):
            action(entry_id)
    assert store.delete(entry_id) is False
    assert store.attachment(entry_id, "a") is None


def test_names_that_look_like_paths_are_refused(store):
    with pytest.raises(StoreError, match="cannot name an entry"):
        put(store, id="../elsewhere")
    with pytest.raises(StoreError, match="cannot name an attachment"):
        store.attach(put(store), "../elsewhere", b"")


def test_entries_are_listed_by_prefix_newest_first(store):
    older, newer = put(store, created_at=1), put(store, created_at=2, scope="another")
    put(store, id=CALL, created_at=3)
    assert [entry.id for entry in store.entries()] == [newer, older]
    assert [entry.id for entry in store.entries("call_ab")] == [CALL]
    assert [entry.stored_bytes > 0 for entry in store.entries("")] == [True] * 3
    assert store.entries("*") == store.entries("[rc]") == []


def test_only_a_use_restarts_the_life(store):
    entry_id = put(store)
    time.sleep(0.3)
    before = time.time()
    store.entries(), store.read(entry_id), store.attach(entry_id, "a", b""), store.clean()
    assert store.get(entry_id, renew=False).used_at < before
    store.get(entry_id)
    assert store.get(entry_id, renew=False).used_at > before - 0.01


def test_an_expired_entry_is_gone_for_every_call(store):
    ids = [put(store, ttl_seconds=0.05) for _ in range(4)]
    time.sleep(0.1)
    for action, entry_id in zip((store.get, store.read, lambda i: store.attach(i, "a", b"")), ids, strict=False):
        with pytest.raises(Gone):
            action(entry_id)
    put(store, b"anew", id=ids[3])
    assert [store.read(entry.id) for entry in store.entries()] == [b"anew"]


def test_attachments_are_shared_replaced_and_deleted_with_their_entry(store, opener):
    entry_id = put(store)
    assert store.attachment(entry_id, "Vectors-1") is None
    for data in (b"", noise(2_000_000)):
        store.attach(entry_id, "Vectors-1", data)
        assert opener().attachment(entry_id, "Vectors-1") == data
    assert store.read(entry_id) == b"payload"
    store.delete(entry_id)
    put(store, id=entry_id)
    assert store.attachment(entry_id, "Vectors-1") is None


def test_all_who_start_together_get_one_salt(opener):
    with ThreadPoolExecutor(8) as pool:
        (salt,) = set(pool.map(lambda _: opener().salt(), range(8)))
    assert len(salt) == 16
