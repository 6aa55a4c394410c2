"""With default settings, neither the proxy nor its worker uses the network."""

import json
import sys
import venv

import psutil
import pytest

from mcp_cache_proxy.support import tokens
from tests.relay.ends import SIX, family
from tests.support.wire import SERVER, Client
from tests.tools.measures import cut_to_tokens, install_vocabulary, orders, prose

# The proxy and its workers load this. The event loop's own pair of local sockets is no network.
GUARD = """
import socket, sys

def note(text):
    with open(__file__ + ".log", "a") as log:
        print(text, file=log)

def refuse(event, arguments):
    if event.startswith("socket.") and not (event == "socket.__new__" and arguments[1] in (-1, socket.AF_UNIX)):
        note(event)
        raise OSError("no network in this test")

note("guarded")
sys.addaudithook(refuse)
"""


@pytest.mark.posix
@pytest.mark.parametrize("vocabulary", ["absent", "sound", "damaged"])
def test_no_socket_is_opened(vocabulary, home, tmp_path):
    venv.create(tmp_path / "guarded", symlinks=True)
    packages = next(tmp_path.glob("guarded/lib/*/site-packages"))
    (packages / "guard.py").write_text(GUARD)
    (packages / "guard.pth").write_text("\n".join([*sys.path, "import guard"]))
    if vocabulary != "absent":
        install_vocabulary(home / ".mcp-cache")
    if vocabulary == "damaged":
        tokens.vocabulary_path(home / ".mcp-cache").write_bytes(b"cut short")
    with Client([tmp_path / "guarded/bin/python", "-m", "mcp_cache_proxy", *SERVER]).start("unknown") as client:
        client.call("read", text=cut_to_tokens(prose(3000), 19_990))
        stored, _ = client.store(json.dumps(orders(900)))
        for query, mode in (
            ("paid", "text"),
            ("pa.d", "regex"),
            ("$[0]", "jsonpath"),
            ("length", "jq"),
            ("from t", "sql"),
        ):
            assert not client.call("query_response", response_id=stored, query=query, mode=mode)["isError"]
        for name in SIX[1:]:
            assert not client.call(name, response_id=stored, chunk_number=0)["isError"]
        processes = [psutil.Process(client.process.pid), *family(client)]
        assert [found for process in processes for found in process.net_connections("inet")] == []
    events = (packages / "guard.py.log").read_text().split()
    assert events.count("guarded") >= 2
    assert [event for event in events if event != "guarded"] == []
