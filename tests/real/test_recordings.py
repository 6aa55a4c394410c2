"""Results recorded from real servers, replayed through the proxy. These need nothing but Python."""

import json
import sys
from pathlib import Path

import pytest

from tests.real import programs
from tests.real.material import VOUCHER
from tests.real.record import RECORDINGS
from tests.real.session import connect, text_of

pytestmark = pytest.mark.parametrize("path", sorted(RECORDINGS.glob("*.json")), ids=lambda path: path.stem)


def replay(path, max_tokens):
    server = [sys.executable, Path(__file__).with_name("replay_server.py"), path]
    return connect([programs.PROXY, "--max-tokens", max_tokens, *server], mode="legacy")


def test_over_the_limit_a_search_finds_the_answer(path):
    recording = json.loads(path.read_bytes())
    text = text_of(recording["result"])
    with replay(path, max_tokens=2000) as session:
        summary = session.call(recording["tool"], **recording["arguments"])
        assert len(json.dumps(summary)) < len(text) / 4

        hits = session.search(summary, "voucher")
        assert VOUCHER in hits
        assert len(hits) < len(text) / 4
        assert session.read_back(summary) == text


def test_under_the_limit_nothing_changes(path):
    recording = json.loads(path.read_bytes())
    with replay(path, max_tokens=100_000) as session:
        assert session.call(recording["tool"], **recording["arguments"]) == recording["result"]
