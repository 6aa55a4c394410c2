"""Proving that a server at a URL works through the proxy, before `wrap --remote` makes a client depend on it."""

import contextlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from mcp_cache_proxy.clients.probe import OWN_COMMAND, Refused, Unreachable, through_proxy
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.settings import Settings
from mcp_cache_proxy.transport.remote import Trouble


def prove_connection(url: str, variables: Mapping[str, str], cache_dir: Path) -> None:
    """Greet the server and list its tools, after a sign-in if it asks for one. Raises UserError, without secrets.

    `variables` are laid over the environment, as a client does with an entry's own.
    """
    from mcp_cache_proxy.transport.remote.target import Target

    headers = "\n".join(variables.get(name, "") for name in ("MCP_CACHE_HEADER", "MCP_CACHE_HEADER_TEMPLATE"))
    Target(url, Settings(headers=tuple(headers.splitlines())))  # The proxy would say this on stderr only.
    arguments = ["--cache-dir", str(cache_dir), url]
    try:
        _connect(arguments, variables)
    except Unreachable as error:
        if error.trouble != Trouble.SIGN_IN:
            raise
        _sign_in(arguments, variables)
        _connect(arguments, variables)


def _connect(arguments: list[str], variables: Mapping[str, str]) -> None:
    with through_proxy(["--no-browser", *arguments], "mcp-cache wrap", variables=variables) as client:
        client.greet()
        with contextlib.suppress(Refused):  # It has no tools.
            client.tools()


def _sign_in(arguments: list[str], variables: Mapping[str, str]) -> None:
    command = [*OWN_COMMAND, "login", *arguments]
    with tempfile.TemporaryFile() as errors:  # Not a pipe, which the browser would hold open.
        done = subprocess.run(command, env={**os.environ, **variables}, stdout=sys.stderr.fileno(), stderr=errors)
        if done.returncode:
            errors.seek(0)
            reason = errors.read().decode(errors="replace").rpartition("mcp-cache: ")[2].partition("\n")[0]
            raise UserError(reason.strip() or "The sign-in was not finished.")
