"""What tells one stored result from another in a list: what was fetched, and its title."""

import re
from urllib.parse import parse_qsl

from mcp_cache_proxy.documents.document import Document, Note
from mcp_cache_proxy.support import jsontext
from mcp_cache_proxy.support.jsontext import Buffer
from mcp_cache_proxy.support.wording import one_line

_LABEL_CHARS = 160
_VALUE_CHARS = 100
_READ_CHARS = 2000
_MOST_ITEMS = 3
_HIDDEN = "…"

# Any argument may be a secret, so only those are kept that by their name say what was fetched.
_NAMING = re.compile(
    r"""(?x)
      (?: .* _ )? (?: url | uri | path | file | filename | folder | directory | repo | repository | table ) s?
    | name | owner | page | offset | start_index | number | revision | branch | namespace | database | kind
    | (?: issue | pull | pr | page ) _ (?: number | id )
    """
)
_STATEMENT = re.compile(r"(?i)\s*(?:select|with|show|describe)\s")
_LITERAL = re.compile(r"""(?sx) '[^']*+'? | "[^"]*+"? | \$.* | --.* | /\*.* | \d{4,}""")
_TOKEN = re.compile(r"[A-Za-z0-9_+=%-]{16,}")
_LONGEST_WORD = 15
_WORD_BREAK = r"(?x) [-_] | (?<=[a-z]{3}) (?=[A-Z][a-z]{2})  # As in snake_case and camelCase."
_WORD_OR_NUMBER = r"(?x) [A-Z]? [a-z]* \d{0,4} | [A-Z]* | \d{0,8}"
_PAGE_TITLE = re.compile(r"(?m)^(?:- )?Page Title: (.+)")


def fetched(arguments: Buffer) -> str:
    """Without credentials, signed links, tokens in paths, or the values in a statement."""
    try:
        given = jsontext.loads(arguments, dict[str, object])
    except ValueError:
        return ""
    labels = (_label(_snake_case(name), value) for name, value in given.items())
    return one_line(" ".join(filter(None, labels)), _LABEL_CHARS)


def title_of(document: Document) -> str:
    notes = (part.text for part in document.parts if isinstance(part, Note))
    in_notes = (found[1] for note in notes if (found := _PAGE_TITLE.search(note)))
    return one_line(document.main.title or next(in_notes, ""), _VALUE_CHARS)


def _label(name: str, value: object) -> str:
    if isinstance(value, str) and name in ("sql", "query", "statement") and _STATEMENT.match(value):
        return one_line(_LITERAL.sub(_HIDDEN, value[:_READ_CHARS]), _VALUE_CHARS)
    if not _NAMING.fullmatch(name):
        return ""
    if isinstance(value, list):
        return ", ".join(filter(None, (_label(name, item) for item in value[:_MOST_ITEMS] if isinstance(item, str))))
    if isinstance(value, int):
        return f"{name}={value}"
    if not isinstance(value, str):
        return ""
    return one_line(_TOKEN.sub(_unless_random, _without_credentials(value[:_READ_CHARS])), _VALUE_CHARS)


def _without_credentials(value: str) -> str:
    """A URL may come without its scheme, or be no valid one, so this holds for any text."""
    scheme, separator, rest = value.partition("://") if "://" in value else ("", "", value)
    place, _, query = re.split("[#;]", rest.rpartition("@")[2] if _has_user(rest) else rest)[0].partition("?")
    if "=" in place:  # A connection string, or a parameter in the path.
        place = place.partition("=")[0] + f"={_HIDDEN}"
    kept = "&".join(
        f"{name}={text}" for name, text in parse_qsl(query) if name in ("page", "offset") and text.isdecimal()
    )
    return scheme + separator + place + (f"?{kept or _HIDDEN}" if query else "")


def _has_user(rest: str) -> bool:
    """Whether what stands before an @ is a login, and not a path such as that of a scoped package."""
    login, at, _ = rest.partition("@")
    return bool(at and login) and ("/" not in login or ":" in login.partition("/")[0])


def _unless_random(run: re.Match[str]) -> str:
    """A name is made of words and numbers. A key mixes letters and digits, or runs on."""
    pieces = re.split(_WORD_BREAK, run[0])
    is_name = all(len(piece) <= _LONGEST_WORD and re.fullmatch(_WORD_OR_NUMBER, piece) for piece in pieces)
    return run[0] if is_name else _HIDDEN


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name[:_VALUE_CHARS]).lower()
