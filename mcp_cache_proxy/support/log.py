"""The proxy's own words on stderr. Never a payload, an argument or the environment."""

import contextlib
import os

debugging = False
"""Set by `--debug`."""


def log(text: str) -> None:
    with contextlib.suppress(OSError):
        os.write(2, f"mcp-cache: {''.join(c if c.isprintable() else '?' for c in text)}\n".encode())


def debug(text: str) -> None:
    if debugging:
        log(text)
