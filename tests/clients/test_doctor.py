"""`doctor`, in an empty home folder."""

import http.server
import json
import sys
import threading
from importlib.resources import files

import pytest

from tests.support.wire import SERVER, cli

VOCABULARY = files("tiktoken_ext") / "data" / "cl100k_base.tiktoken"

# tiktoken has its address built in, so its requests are sent to the stand-in from inside the process.
REDIRECT = """
import requests
real = requests.get
requests.get = lambda url, **options: real("http://127.0.0.1:{port}/" + url.rpartition("/")[2], **options)
"""


def findings(*args, status=0, env=None):
    done = cli("doctor", "--json", *args, env=env)
    assert done.returncode == status, (done.stdout, done.stderr)
    found = json.loads(done.stdout)
    assert all(finding["fix"] for finding in found if finding["state"] == "fail")
    return {finding["subject"]: finding for finding in found}


@pytest.fixture
def stand_in(tmp_path):
    """Serves the files put into the folder; gives the folder and the environment that leads tiktoken there."""

    class Handler(http.server.SimpleHTTPRequestHandler):
        def __init__(self, *args):
            super().__init__(*args, directory=tmp_path)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        (tmp_path / "sitecustomize.py").write_text(REDIRECT.format(port=server.server_port))
        yield tmp_path, {"PYTHONPATH": str(tmp_path), "NO_PROXY": "127.0.0.1"}
        server.shutdown()


def test_a_fresh_machine_passes_with_notes():
    found = findings()
    assert found["Cache folder"]["state"] == "ok"
    assert found["Tokenizer"]["fix"] == "mcp-cache doctor --download tokenizer"


def test_the_vocabulary_is_fetched_through_tiktoken(stand_in):
    folder, env = stand_in
    (folder / VOCABULARY.name).write_bytes(VOCABULARY.read_bytes())
    assert findings("--download", "tokenizer", env=env)["Tokenizer"]["state"] == "ok"


@pytest.mark.parametrize("served", [None, b"a login page"])
def test_a_failed_download_is_one_line_and_leaves_nothing(stand_in, served):
    folder, env = stand_in
    if served:
        (folder / VOCABULARY.name).write_bytes(served)
    done = cli("doctor", "--download", "tokenizer", env=env)
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)
    assert findings()["Tokenizer"]["state"] == "note"


def test_a_server_is_started_through_the_proxy_with_the_options_given():
    found = findings("--client", "cursor", "--tools", "minimal", *SERVER)
    assert "scripted speaks revision 2025-11-25" in found["Server"]["text"]
    assert found["Tools"]["text"] == "2: read, write"
    assert found["Added"]["text"] == "2: query_response, get_chunk"
    assert "30,000 tokens, 40,000 bytes" in found["Limits"]["text"]


@pytest.mark.parametrize(("command", "status"), [(["no-such-server"], 127), ([sys.executable, "-c", "exit(3)"], 3)])
def test_a_server_that_does_not_start_fails(command, status):
    assert f"status {status}" in findings(*command, status=1)["Server"]["text"]


def test_a_cache_folder_that_cannot_be_made_fails(tmp_path):
    (tmp_path / "file").touch()
    assert findings("--cache-dir", tmp_path / "file", status=1)["Cache folder"]["state"] == "fail"


def test_configs_are_checked(home):
    (home / ".claude.json").write_text('{"mcpServers": {"files": {"command": "npx"}}}')
    (home / ".cursor").mkdir()
    (home / ".cursor" / "mcp.json").write_text('{\n"mcpServers": oops}')
    found = findings(status=1)
    assert "unwrapped: files" in found["Claude Code"]["text"]
    assert "line 2" in found["Cursor"]["text"]
