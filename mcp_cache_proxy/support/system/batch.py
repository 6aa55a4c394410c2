"""Passing arguments to a .cmd or .bat file, such as `npx.cmd`. Windows has cmd.exe read them as a command line."""

import errno
import re
from collections.abc import Sequence

MAX_LINE_CHARS = 8191
"""What cmd.exe reads."""

_INSTEAD = "Run the program that the script starts (node, for npx), or pass the value in a variable"


def is_script(program: str) -> bool:
    return program.rstrip(". ").lower().endswith((".cmd", ".bat"))  # Windows ignores dots and spaces at the end.


def command_line(script: str, args: Sequence[str]) -> str:
    """A line for cmd.exe, by which a script that hands `%*` to a program hands it exactly `args`. Raises OSError."""
    for position, arg in enumerate(args, 1):
        if "\n" in arg or "\r" in arg:
            raise OSError(errno.EINVAL, f"argument {position} has a line break, at which cmd.exe stops. {_INSTEAD}")
    # No AutoRun commands, extensions for `_quoted`, no meaning for `!`, and only the outermost quotes taken off.
    line = f'cmd.exe /d /e:on /v:off /s /c "{" ".join([_quoted(script), *map(_word, args)])}"'
    if len(line) > MAX_LINE_CHARS:
        raise OSError(
            errno.E2BIG, f"its arguments pass the {MAX_LINE_CHARS:,} characters that cmd.exe reads. {_INSTEAD}"
        )
    return line


def _word(arg: str) -> str:
    """Bare where that is safe, since scripts compare `%1` with bare words."""
    return arg if re.fullmatch(r"[\w@./\\:+-]+", arg, re.ASCII) else _quoted(arg)


def _quoted(arg: str) -> str:
    """Between quotes, cmd.exe gives a meaning only to `"` and `%`."""
    # The program halves the backslashes before a quote. A doubled quote is one to it, and leaves cmd.exe in quotes.
    pieces = (piece + "\\" * (len(piece) - len(piece.rstrip("\\"))) for piece in arg.split('"'))
    # `%cd:~,%` expands to nothing, and parts each `%` from what could be a variable's name.
    return '"' + '""'.join(pieces).replace("%", "%%cd:~,%") + '"'
