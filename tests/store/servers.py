"""A real Redis on loopback that a test can kill, freeze and start again, and a slow road to it."""

import contextlib
import signal
import socket
import subprocess
import tempfile
import threading
import time

from tests.real import programs


class RedisServer:
    def __init__(self, *options, password=None, certificate=None):
        self._options = [*options, *(["--requirepass", password] if password else [])]
        self._password, self._certificate = password, certificate
        self._folder = tempfile.TemporaryDirectory()
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"redis://127.0.0.1:{self.port}"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        self._folder.cleanup()

    def start(self):
        listen = ["--port", self.port]
        if self._certificate:
            certificate, key = self._certificate
            listen = ["--port", 0, "--tls-port", self.port, "--tls-cert-file", certificate, "--tls-key-file", key]
            listen += ["--tls-auth-clients", "no"]
        command = [programs.redis_server(), "--bind", "127.0.0.1", "--save", "", *listen, *self._options]
        self.process = subprocess.Popen(list(map(str, command)), cwd=self._folder.name, stdout=subprocess.PIPE)
        log = b""
        while b"Ready to accept connections" not in log:
            log += (line := self.process.stdout.readline())
            assert line, log.decode()
        threading.Thread(target=self.process.communicate, daemon=True).start()

    def kill(self):
        self.process.kill()
        self.process.wait()

    @contextlib.contextmanager
    def frozen(self):
        self.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def client(self):
        import redis

        return redis.Redis("127.0.0.1", self.port, password=self._password, protocol=2)


def make_certificate(folder, names):
    """A self-signed certificate, which is its own authority, and its key."""
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=test"
    files = ["-addext", f"subjectAltName={names}", "-keyout", key, "-out", certificate]
    subprocess.run([programs.on_path("openssl"), *request.split(), *files], check=True, capture_output=True)
    return certificate, key


@contextlib.contextmanager
def slow_road(server, seconds, step_bytes):
    """The URL of a relay that passes the server's replies on in steps, with a wait before each."""

    def carry(source, target, seconds, step_bytes):
        with contextlib.suppress(OSError), source:
            while data := source.recv(step_bytes):
                time.sleep(seconds)
                target.sendall(data)

    def accept():
        with contextlib.suppress(OSError):
            while True:
                near, far = listener.accept()[0], socket.create_connection(("127.0.0.1", server.port))
                for way in ((near, far, 0, 1 << 20), (far, near, seconds, step_bytes)):
                    threading.Thread(target=carry, args=way, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        yield f"redis://127.0.0.1:{listener.getsockname()[1]}"
