import pytest

from tests.store.servers import RedisServer


def pytest_itemcollected(item):
    if "server" in item.fixturenames:
        item.add_marker("posix")  # Redis has no build for Windows.


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


@pytest.fixture
def server():
    pytest.importorskip("redis", reason="needs the redis extra")
    with RedisServer() as running:
        yield running


@pytest.fixture
def impatient(monkeypatch):
    """Shorter time limits, for stores opened in this process."""
    monkeypatch.setattr("mcp_cache_proxy.store.redis_connection.COMMAND_SECONDS", 0.5)
    monkeypatch.setattr("mcp_cache_proxy.store.redis_connection.PAUSE_SECONDS", 0.5)
