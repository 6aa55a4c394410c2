"""Where headers go, and where they do not: redirects, plain http, certificates and network proxies."""

import datetime
import ipaddress
import select
import socket
import ssl
import sys

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.wire import cli, text_of
from tests.transport.remote.server import HELLO, Server, connect, eventually, failure

KEY = {"MCP_CACHE_HEADER": "Authorization: Bearer s3cret-token"}
# Only ever given together with a network proxy of the test's own, so it is never looked up.
ELSEWHERE = "http://mcp.invalid/mcp"


@pytest.fixture
def secure_server(tmp_path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=test"), datetime.timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False)
        .sign(key, hashes.SHA256())
    )
    pem, path = serialization.Encoding.PEM, tmp_path / "certificate.pem"
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(certificate.public_bytes(pem) + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    with Server(tls=context) as server:
        server.trust = {"SSL_CERT_FILE": str(path)}
        yield server


def test_headers_come_from_lines_and_templates(server):
    env = {
        "MCP_CACHE_HEADER": "X-One: a b, c\r\n\nX-Two: ${LITERAL}\n",
        "MCP_CACHE_HEADER_TEMPLATE": "X-Three: Bearer ${TOKEN}\nX-Four: ${UNSET:-blue}\nX-Five: ${UNSET}",
        "TOKEN": "t0ken",
    }
    with connect(server.url, env=env).start() as client:
        assert "UNSET is not set" in client.stderr
    values = [server.visits[0].headers[f"X-{name}"] for name in ("One", "Two", "Three", "Four", "Five")]
    assert values == ["a b, c", "${LITERAL}", "Bearer t0ken", "blue", None]


@pytest.mark.parametrize("env", [KEY, {"MCP_CACHE_HEADER": "X-Api-Key: s3cret-token"}])
def test_a_refused_key_is_named_but_not_shown_and_starts_no_sign_in(server, env):
    server.answer = lambda visit: visit.respond(401, b"s3cret-token has expired", "text/plain")
    with connect(server.url, "--debug", env=env) as client:
        assert 'HTTP 401 Unauthorized: "… has expired"' in failure(client, "initialize", HELLO)
        assert "s3cret" not in client.stderr
    assert len(server.visits) == 1


def test_a_wrapped_command_gets_none_of_our_secrets():
    env = KEY | {"MCP_CACHE_HEADER_TEMPLATE": "X: s3cret", "MCP_CACHE_CLIENT_SECRET": "s3cret"}
    done = cli(sys.executable, "-c", "import os; print(os.environ)", stdin=b"", env=env)
    assert b"HOME" in done.stdout
    assert b"s3cret" not in done.stdout


def test_a_redirect_is_followed_only_within_the_origin(server):
    with Server() as other:
        places = {"/old": "/mcp", "/away": f"{other.url}?key=s3cret"}
        answer = server.answer
        server.answer = lambda v: v.respond(307, Location=places[v.path]) if v.path in places else answer(v)
        with connect(f"{server.origin}/old", env=KEY).start() as client:
            assert text_of(client.call("echo")) == "done"
        assert {visit.headers["Authorization"] for visit in server.visits} == {"Bearer s3cret-token"}
        with connect(f"{server.origin}/away", env=KEY) as client:
            assert f"The redirect to {other.url} is not followed" in failure(client, "initialize", HELLO)
        assert not other.visits


def test_a_certificate_must_be_trusted(secure_server):
    with connect(secure_server.url, env=KEY) as client:
        assert "is not trusted: self-signed certificate" in failure(client, "initialize", HELLO)
    assert not secure_server.visits
    with connect(secure_server.url, env=KEY | secure_server.trust).start() as client:
        assert text_of(client.call("echo")) == "done"


def test_https_goes_through_the_network_proxy_and_can_be_cancelled_there(server, secure_server):
    def tunnel(visit):
        with socket.create_connection(secure_server.server_address) as far:
            visit.respond(200)
            visit.close_connection = True
            ends = {far: visit.connection, visit.connection: far}
            while data := (ready := select.select(list(ends), [], [])[0][0]).recv(1 << 16):
                ends[ready].sendall(data)

    server.handlers["CONNECT"] = tunnel
    secure_server.handlers["tools/call"] = lambda visit: visit.await_hang_up()
    with connect(secure_server.url, env=KEY | secure_server.trust | {"HTTPS_PROXY": server.origin}).start() as client:
        call = client.send("tools/call", {"name": "echo"})
        eventually(lambda: secure_server.seen("tools/call"))
        client.notify("notifications/cancelled", {"requestId": call})
        assert secure_server.hang_ups.get(timeout=30) == "tools/call"
    assert {(visit.kind, visit.headers["Authorization"]) for visit in server.visits} == {("CONNECT", None)}


def test_plain_http_goes_through_the_network_proxy_but_never_with_credentials(server):
    env = {"HTTP_PROXY": server.origin}
    with connect(ELSEWHERE, env=env).start():
        assert server.visits[0].path == ELSEWHERE
    server.visits.clear()
    with Server() as local:
        for more in (KEY, {"NO_PROXY": "127.0.0.1"}):
            with connect(local.url, env=env | more).start() as client:
                assert text_of(client.call("echo")) == "done"
    for arguments in (["--header", "X-Key: k", ELSEWHERE], [ELSEWHERE.replace("//", "//a:b@")], ["login", ELSEWHERE]):
        assert b"not sent to mcp.invalid over plain http" in cli(*arguments, stdin=b"", env=env).stderr
    assert not server.visits


def test_no_sign_in_starts_over_plain_http(server):
    server.answer = lambda visit: visit.respond(401)
    with connect(ELSEWHERE, env={"HTTP_PROXY": server.origin}) as client:
        assert "over plain http" in failure(client, "initialize", HELLO)
    assert len(server.visits) == 1


def test_a_bad_proxy_variable_is_named(server):
    with connect(server.url, env={"ALL_PROXY": "ftp://me:s3cret@127.0.0.1:1"}) as client:
        message = failure(client, "initialize", HELLO)
    assert "ALL_PROXY is not" in message
    assert "s3cret" not in message
