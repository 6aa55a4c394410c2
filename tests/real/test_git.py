"""The git server behind the proxy."""

import json
import os

from tests.real import programs
from tests.real.material import VOUCHER, repository_with_changes
from tests.real.session import connect, text_of


def test_one_change_is_found_in_a_large_diff(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(programs.git()), prepend=os.pathsep)  # The server needs a recent one.
    server = [programs.python_server("mcp-server-git")]
    repository = repository_with_changes(tmp_path / "labels", file_count=300)
    (changed,) = [path.name for path in repository.glob("*.py") if VOUCHER in path.read_text()]
    with connect(server) as session:
        diff = text_of(session.call("git_diff_unstaged", repo_path=str(repository)))
    assert len(diff) > 1_000_000

    with connect([programs.PROXY, *server]) as session:
        summary = session.call("git_diff_unstaged", repo_path=str(repository))
        assert len(json.dumps(summary)) < 10_000

        hits = session.search(summary, "REFUND_VOUCHER")
        assert VOUCHER in hits
        assert changed in hits
        assert len(hits) < 10_000
        assert session.read_back(summary) == diff
