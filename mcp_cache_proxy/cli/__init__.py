"""The command line. A subcommand's module is imported only when it is run, so the proxy pays for none of them."""

import contextlib
import sys

from mcp_cache_proxy.support.system import CannotStart, ServerProcess

SUBCOMMANDS = {
    "demo": ("demo", "See the proxy at work on a built-in server."),
    "wrap": ("wrap", "Put the proxy before the servers in your clients' configs."),
    "unwrap": ("wrap", "Take it out again."),
    "doctor": ("doctor", "Check the set-up, or one server."),
    "stats": ("stats", "Show the tokens saved."),
    "list": ("responses", "List the stored responses."),
    "show": ("responses", "Print a response's outline, or its text."),
    "query": ("query", "Search a response, a file or standard input."),
    "clear": ("responses", "Delete stored responses."),
}


def main() -> None:
    args, server = sys.argv[1:], None
    # With no option to parse, the server can start while we import: that is a third of the wait for a tool list.
    if args and not args[0].startswith("-") and args[0] not in SUBCOMMANDS:
        with contextlib.suppress(CannotStart):  # It is tried again, and reported, below.
            server = ServerProcess(args)

    from mcp_cache_proxy.cli.dispatch import run

    run(args, server)
