import os

import pytest

from tests.transport.remote.server import Server


@pytest.fixture(autouse=True)
def no_network_proxy(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("BROWSER", "true")  # Never the real one.


@pytest.fixture
def server():
    with Server() as server:
        yield server
