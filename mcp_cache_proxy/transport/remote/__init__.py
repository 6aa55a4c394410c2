"""A server at a URL. A line goes from `upstream` through `conversation` and a session to `connections`."""

from enum import StrEnum

TROUBLE_KEY = "mcp-cache/trouble"
"""In the `data` of an error that we wrote in the server's place. Its value is a Trouble."""


class Trouble(StrEnum):
    CONNECTION = "connection"
    REFUSAL = "refusal"
    SIGN_IN = "sign-in"
