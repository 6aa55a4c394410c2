"""Make `fixtures/recordings/` again from the real servers: `python -m tests.real.record`, after `.ci/install`."""

import functools
import json
import tempfile
from pathlib import Path

from tests.real import material, programs
from tests.real.browser import playwright_command, serve_page
from tests.real.session import connect

RECORDINGS = programs.ROOT / "fixtures" / "recordings"


def record(session, server, tool, **arguments):
    recording = {"server": server, "tool": tool, "arguments": arguments, "result": session.call(tool, **arguments)}
    (RECORDINGS / f"{tool}.json").write_text(json.dumps(recording, indent=1) + "\n")


def main(folder):
    legacy = functools.partial(connect, mode="legacy")  # The era in which replay_server.py answers.
    with serve_page(material.shop_page(30), folder) as url, legacy(playwright_command(folder), folder) as session:
        session.call("browser_navigate", url=url)
        record(session, "@playwright/mcp", "browser_snapshot")

    (folder / "orders.json").write_text(material.orders_json(150))
    with legacy([*programs.npm_program("mcp-server-filesystem"), "."], folder) as session:
        record(session, "@modelcontextprotocol/server-filesystem", "read_text_file", path="orders.json")

    repository = material.repository_with_changes(folder / "labels", file_count=7)
    with legacy([programs.python_server("mcp-server-git")], repository) as session:
        record(session, "mcp-server-git", "git_diff_unstaged", repo_path=".")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
