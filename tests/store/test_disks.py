"""Real proxies on good and bad disks. The tests may run as root, whom no mode stops, so limits and files do."""

import os
import shutil
import stat
import sys
import time

import pytest
import zstandard

from tests.store.material import eventually, log_text, store_at
from tests.stress import shared_folder
from tests.support.wire import MCP_CACHE, SERVER, Client, proxy, text_of

TEXT = log_text()


def proxy_after(setup, *options):
    """A proxy in a process that first ran this Python code."""
    launch = f"import os, resource, sys; {setup}; os.execv(sys.argv[1], sys.argv[1:])"
    return Client([sys.executable, "-B", "-c", launch, MCP_CACHE, *options, *SERVER], {"PYTHONDONTWRITEBYTECODE": "1"})


def failure(client, stored_id):
    result = client.call("query_response", response_id=stored_id, query="needle")
    assert result["isError"], result
    return text_of(result)


def stored_earlier(cache, *options):
    with proxy("--cache-dir", cache, *options) as client:
        return client.store(TEXT)[0]


@pytest.mark.parametrize("umask", ["0o000", "0o022", "0o277"])
@pytest.mark.posix
def test_all_is_private_under_any_umask(cache, umask):
    with proxy_after(f"os.umask({umask})", "--cache-dir", cache / "deeper") as client:
        client.start().store(TEXT)
    assert (cache / "deeper" / "usage.sqlite").exists()
    modes = {(path.is_dir(), oct(stat.S_IMODE(path.stat().st_mode))) for path in (cache, *cache.rglob("*"))}
    assert modes == {(True, "0o700"), (False, "0o600")}


def test_no_argument_or_variable_reaches_the_disk_or_the_log(home):
    server = [*SERVER, "[]", "--key=hush-argument"]
    with proxy("--debug", server=server, env={"SHOP_KEY": "hush-variable"}) as client:
        assert "resp_" in text_of(client.call("read", text=TEXT, token="hush-call"))
    kept = client.stderr.encode()
    for path in home.rglob("*"):
        data = path.read_bytes() if path.is_file() else b""
        kept += bytes(path) + (zstandard.decompress(data) if path.suffix == ".zst" else data)
    assert b"needle" in kept
    assert b"hush" not in kept


def test_an_entry_outlives_its_proxy_and_expires_after_its_last_use(cache):
    stored_id = stored_earlier(cache, "--ttl", "10m")
    manifest = cache / "responses" / stored_id / "manifest.json"

    def pass_minutes(minutes):
        os.utime(manifest, (manifest.stat().st_mtime - 60 * minutes,) * 2)

    with proxy("--cache-dir", cache) as client:
        for _ in range(2):
            pass_minutes(8)
            assert "needle number 0" in client.search(stored_id, "needle")
        pass_minutes(11)
        assert "only if that is safe to repeat" in failure(client, stored_id)
    assert not manifest.parent.exists()


def test_proxies_keep_the_cap_by_last_use(cache):
    options = ("--cache-dir", cache, "--no-compression", "--max-disk", "500KB")
    with proxy(*options) as one, proxy(*options) as other:
        first, second = one.store(TEXT)[0], one.store(TEXT)[0]
        one.search(first, "needle")
        third = other.store(TEXT)[0]
        assert "gone" in failure(one, second)
        assert other.read_back(first) == one.read_back(third) == TEXT


@pytest.mark.posix
def test_a_full_disk_passes_the_result_on_and_leaves_nothing(cache):
    with proxy_after("resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))", "--cache-dir", cache) as client:
        assert text_of(client.start().call("read", text=TEXT)) == TEXT
        assert "Cannot use the cache folder" in client.stderr
    assert os.listdir(cache / "responses") == ["salt"]


@pytest.mark.posix
def test_a_disk_that_takes_no_writes_is_still_searched(cache):
    stored_id = stored_earlier(cache)
    with proxy_after("resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))", "--cache-dir", cache) as client:
        assert text_of(client.start().call("read", text=TEXT)) == TEXT
        assert client.read_back(stored_id) == TEXT


def test_a_file_in_the_folders_place_passes_results_on_until_it_is_moved(cache):
    cache.write_text("mine")
    with proxy("--cache-dir", cache) as client:
        assert text_of(client.call("read", text=TEXT)) == TEXT
        assert cache.read_text() == "mine"
        cache.unlink()
        assert client.read_back(client.store(TEXT)[0]) == TEXT


def test_the_folder_may_be_deleted_mid_run(cache):
    with proxy("--cache-dir", cache) as client:
        lost = client.store(TEXT)[0]
        eventually(lambda: shutil.rmtree(cache, ignore_errors=True) or not cache.exists())
        assert "gone" in failure(client, lost)
        later = client.store(TEXT)[0]
        assert later in text_of(client.call("list_responses"))
        assert store_at(cache).read(later)


@pytest.mark.parametrize(
    ("name", "change", "says"),
    [
        ("0000.zst", lambda data: data[:-100], "damaged"),
        ("0000.zst", lambda data: data[:500] + b"altered" + data[507:], "damaged"),
        ("manifest.json", lambda data: data.replace(b'"compressed":true', b'"compressed":false'), "damaged"),
        ("manifest.json", lambda data: data.replace(b'"read"', b'"road"'), "damaged"),
        ("manifest.json", lambda data: b"[" * 100_000, "damaged"),
        ("manifest.json", lambda data: data.replace(b'"format":1', b'"format":2'), "Upgrade"),
    ],
)
def test_a_changed_entry_gives_an_error_and_no_answer(cache, name, change, says):
    stored_id = stored_earlier(cache)
    path = cache / "responses" / stored_id / name
    path.write_bytes(change(path.read_bytes()))
    with proxy("--cache-dir", cache) as client:
        assert says in failure(client, stored_id)


@pytest.mark.posix
def test_a_kill_in_the_middle_of_a_write_leaves_only_a_draft_which_is_cleaned(cache):
    # Python ignores SIGXFSZ. Restored, it kills the writer on the spot, half-way through a chunk.
    write = (
        "import pathlib, resource, signal, sys; from tests.store.material import *;"
        "signal.signal(signal.SIGXFSZ, signal.SIG_DFL); resource.setrlimit(resource.RLIMIT_CORE, (0, 0));"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000));"
        "put(store_at(pathlib.Path(sys.argv[1])), bytes(2_000_000) + noise(2_000_000))"
    )
    with Client([sys.executable, "-c", write, cache], cwd=shared_folder.ROOT) as writer:
        assert writer.process.wait() < 0
    (draft,) = (cache / "responses").iterdir()
    assert draft.name.startswith("draft_") and store_at(cache).entries() == []
    os.utime(draft, (time.time() - 120,) * 2)
    with proxy("--cache-dir", cache):
        eventually(lambda: not list(cache.glob("responses/draft_*")))


def test_proxies_that_share_a_folder_and_are_killed_lose_nothing():
    figures = shared_folder.run(proxies=3, kills=6, seconds=120)
    assert figures["faults"] == []
    assert figures["kills"] == 6 and figures["verified"] > 0
