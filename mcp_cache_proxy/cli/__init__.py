"""The command line. A subcommand's module is imported only when it is run, so the proxy pays for none of them."""

import sys

SUBCOMMANDS = {
    "demo": ("demo", "See what a model would read of a large page."),
    "wrap": ("wrap", "Put the proxy before the servers in your clients' configs."),
    "unwrap": ("wrap", "Take it out again."),
    "login": ("login", "Sign in to a server at a URL."),
    "logout": ("login", "Sign out of it."),
    "doctor": ("doctor", "Check the set-up, or one server."),
    "stats": ("stats", "Show the tokens saved."),
    "list": ("responses", "List the stored responses."),
    "show": ("responses", "Print a response's outline, or its text."),
    "query": ("query", "Search a response, a file or standard input."),
    "clear": ("responses", "Delete stored responses."),
}


def main() -> None:
    from mcp_cache_proxy.support import surroundings

    surroundings.disown_python_path()  # Before any other import: the server's modules may be named like ours.

    import contextlib

    from mcp_cache_proxy.support.system import CannotStart, ServerProcess
    from mcp_cache_proxy.transport import is_url

    args, server = sys.argv[1:], None
    # With no option to parse, the server can start while we import: that is a third of the wait for a tool list.
    if args and not args[0].startswith("-") and args[0] not in SUBCOMMANDS and not is_url(args[0]):
        with contextlib.suppress(CannotStart):  # It is tried again, and reported, below.
            server = ServerProcess(args)

    from mcp_cache_proxy.cli.dispatch import run

    run(args, server)
