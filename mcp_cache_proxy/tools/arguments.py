"""A tool call's arguments, read as leniently as is safe."""

import contextlib
import re
from collections.abc import Iterable

from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.jsontext import dumps
from mcp_cache_proxy.support.wording import clip

_LARGEST = 10**9
"""A larger count or offset means no more than this one does."""
_QUOTED_CHARS = 60


class Arguments:
    def __init__(self, given: object) -> None:
        if given is not None and not isinstance(given, dict):
            raise UserError("The arguments must be an object.")
        self._names = [name for name, value in (given or {}).items() if value is not None]
        self._given = {_spelling(name): value for name, value in (given or {}).items() if value is not None}

    def unknown(self, known: Iterable[str]) -> list[str]:
        """The names that were given, and are none of these."""
        spellings = set(map(_spelling, known))
        return [name for name in self._names if _spelling(name) not in spellings]

    def response_id(self) -> str:
        given = self.text("response_id")
        if not given or not (found := re.fullmatch(r"\W*(resp_[0-9a-f]{12})\W*", given.lower())) or "/" in given:
            problem = f"{clip(dumps(given), _QUOTED_CHARS)} is not a response id" if given else "response_id is missing"
            raise UserError(f"{problem}. An id is resp_ and 12 hex digits, as in the first line of a summary.")
        return found[1]

    def text(self, name: str) -> str | None:
        value = self._given.get(_spelling(name))
        if isinstance(value, dict | list | bool):
            raise _wrong(name, value, "a string")
        return None if value is None else str(value)

    def number(self, name: str, least: int = 0) -> int | None:
        value = self._given.get(_spelling(name))
        if value is None or value == "":
            return None
        with contextlib.suppress(TypeError, ValueError, OverflowError):
            if not isinstance(value, bool) and (number := float(value)).is_integer() and number >= least:
                return min(int(number), _LARGEST)
        raise _wrong(name, value, f"a whole number from {least} up")

    def flag(self, name: str) -> bool | None:
        value = self._given.get(_spelling(name))
        if value is None:
            return None
        if (word := str(value).lower()) not in ("true", "false", "1", "0"):
            raise _wrong(name, value, "true or false")
        return word in ("true", "1")


def _spelling(name: str) -> str:
    return name.replace("_", "").lower()


def _wrong(name: str, value: object, expected: str) -> UserError:
    return UserError(f"{name} must be {expected}, not {clip(dumps(value), _QUOTED_CHARS)}.")
