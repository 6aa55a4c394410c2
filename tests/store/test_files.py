"""The file store's own rules: damage, the cap, clean-up and old formats."""

import os
import shutil
import threading
import time

import pytest

from mcp_cache_proxy.store import Damaged, Gone, StoreError, chunks
from tests.real.programs import ROOT
from tests.store.material import noise, put, store_at
from tests.support.wire import proxy


@pytest.fixture
def store(cache):
    return store_at(cache)


def age(*paths, seconds=120):
    for path in paths:
        os.utime(path, (time.time() - seconds,) * 2)


def ids(store):
    return {entry.id for entry in store.entries()}


def test_an_entry_of_format_1_opens(cache, store):
    shutil.copytree(ROOT / "fixtures" / "store-v1", cache, copy_function=shutil.copy)  # Copying counts as a use.
    line = b'{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"Order 1042 was paid."}]}}\n'
    assert store.read("resp_0000000000a1") == store.read("call_0000000000a2") == line
    assert store.get("call_0000000000a2").notes == {"etag": "v1"}
    assert store.get("resp_0000000000a1").about == ""
    assert store.attachment("resp_0000000000a1", "sample") == b"derived"
    assert store.salt() == b"0123456789abcdef"
    with proxy("--cache-dir", cache) as client:
        assert client.read_back("resp_0000000000a1") == "Order 1042 was paid."


def test_any_altered_or_missing_byte_is_noticed(cache, store):
    entry_id = put(store, notes={"etag": "v1"})
    for path in (cache / "responses" / entry_id).iterdir():
        whole = path.read_bytes()
        for at in range(len(whole)):
            for altered in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
                path.write_bytes(altered)
                with pytest.raises(Damaged):
                    store.read(entry_id)
        path.write_bytes(whole)
    assert store.read(entry_id) == b"payload"


def test_a_damaged_attachment_counts_as_missing(cache, store):
    store.attach(entry_id := put(store), "a", b"derived")
    path = cache / "responses" / entry_id / "a.attached"
    path.write_bytes(path.read_bytes().replace(b"derived", b"deriveD"))
    assert store.attachment(entry_id, "a") is None


@pytest.mark.parametrize("name", ["manifest.json", "0000.zst"])
def test_a_damaged_entry_gives_way_to_a_new_one(cache, store, name):
    entry_id = put(store)
    (cache / "responses" / entry_id / name).write_bytes(b"")
    put(store, b"anew", id=entry_id)
    assert store.read(entry_id) == b"anew"


@pytest.mark.parametrize(
    "damage", [os.unlink, lambda path: path.write_bytes(b""), lambda path: path.write_text("x" * 99)]
)
def test_a_damaged_salt_is_made_anew(cache, store, damage):
    store.salt()
    damage(cache / "responses" / "salt" / "0000.raw")
    assert len(store.salt()) == 16
    assert store.salt() == store_at(cache).salt()


def test_the_least_recently_used_go_first(cache):
    store = store_at(cache, max_disk_bytes=350_000)
    first, _second, third = (put(store, noise(100_000)) for _ in range(3))
    store.get(first)
    fourth = put(store_at(cache, max_disk_bytes=350_000), noise(100_000))
    assert ids(store) == {first, third, fourth}
    store.attach(fourth, "a", noise(100_000))
    assert ids(store) == {first, fourth}
    assert sum(path.stat().st_size for path in cache.rglob("*") if path.is_file()) <= 350_000


def test_what_can_never_fit_evicts_nothing(cache):
    store = store_at(cache, max_disk_bytes=100_000)
    kept = {put(store), put(store)}
    with pytest.raises(StoreError, match="--max-disk"):
        put(store, noise(200_000))
    with pytest.raises(StoreError, match="--max-disk"):
        store.attach(min(kept), "a", noise(200_000))
    assert ids(store) == kept
    assert not list(cache.rglob("draft_*"))


def test_a_newer_format_is_neither_cleaned_evicted_nor_replaced(cache, store):
    folder = cache / "responses" / put(store)
    (folder / "manifest.json").write_text('{"format": 2}')
    age(folder, folder / "manifest.json", seconds=10**6)
    store_at(cache, max_disk_bytes=1).clean()
    with pytest.raises(Damaged, match="Upgrade"):
        put(store, id=folder.name)
    assert sorted(os.listdir(folder)) == ["0000.zst", "manifest.json"]


def test_clean_up_removes_the_expired_the_damaged_and_the_abandoned(cache, store):
    responses = cache / "responses"
    live, expired, damaged = put(store), put(store, ttl_seconds=60), put(store)
    (responses / damaged / "manifest.json").write_text("{")
    busy, abandoned, half_attached = (
        place / f"draft_{number:016}" for number, place in enumerate((responses, responses, responses / live))
    )
    for draft in (busy, abandoned):
        draft.mkdir()
        (draft / "0000.zst").touch()
    half_attached.touch()
    age(responses / expired / "manifest.json", responses / damaged, abandoned, half_attached)
    store.clean()
    assert set(os.listdir(responses)) == {live, busy.name}
    assert not half_attached.exists()


@pytest.mark.posix
def test_clean_up_spares_what_others_made(cache, tmp_path, store):
    responses, outside = cache / "responses", tmp_path / "outside"
    expired = put(store, ttl_seconds=60)
    names = ["notes.txt", "0000.zst", "responses/manifest.json", "responses/resp_111111111111"]
    names += ["responses/mine/0000.zst", "responses/resp_222222222222/a.txt", f"responses/draft_{0:016}/a.txt"]
    foreign = [*(cache / name for name in names), outside / "0000.zst"]
    for path in (*foreign, responses / expired / "remark.txt"):
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    links = [responses / "resp_333333333333", responses / f"draft_{1:016}"]
    for link in links:
        link.symlink_to(outside)
    age(*cache.rglob("*"), outside)
    for _ in range(2):
        store_at(cache, max_disk_bytes=1).clean()
    assert not store.delete("resp_111111111111") and not store.delete("resp_333333333333")
    assert all(path.read_text() == "mine" for path in (*foreign, *cache.rglob("remark.txt")))
    assert len(list(cache.rglob("remark.txt"))) == 1 and all(link.is_symlink() for link in links)
    with pytest.raises(Gone):
        store.get(expired)


@pytest.mark.parametrize("mishap", ["folder deleted", "taken for dead"])
def test_a_writer_that_loses_its_draft_starts_again(cache, store, monkeypatch, mishap):
    pack, struck = chunks.pack, []

    def interrupted(*arguments):
        for chunk in pack(*arguments):
            yield chunk
            if not struck:
                struck.append(mishap)
                age(*cache.glob("responses/draft_*"))
                shutil.rmtree(cache) if mishap == "folder deleted" else store_at(cache).clean()
                assert not list(cache.glob("responses/*"))

    monkeypatch.setattr(chunks, "pack", interrupted)
    assert store.read(put(store, noise(2_500_000))) == noise(2_500_000)


@pytest.mark.posix
def test_a_folder_that_cannot_be_listed_is_not_called_empty(cache, store):
    cache.mkdir()
    (cache / "responses").symlink_to("responses")
    with pytest.raises(StoreError, match="Cannot use the cache folder"):
        store.entries()


def test_deleting_and_attaching_wait_for_a_reader(cache, store):
    """Windows moves nothing that another process has open."""
    store.attach(entry_id := put(store), "a", b"old")
    for change in (lambda: store.attach(entry_id, "a", b"new"), lambda: store.delete(entry_id)):
        threading.Timer(0.2, (cache / "responses" / entry_id / "a.attached").open().close).start()
        change()
    assert ids(store) == set()
