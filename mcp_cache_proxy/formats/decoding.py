"""Taking off what was put on a text only for the trip or the terminal. Every line keeps its number."""

import binascii
import codecs
import re

from mcp_cache_proxy.documents.binary import Blob, blobs

_TERMINAL_CODE = re.compile(
    r"""\x1b(?:
        \[ [0-9;:?]{0,60}+ [A-Za-z]                    # Colours and cursor moves.
      | \] [^\x07\x1b\n]{0,2000}+ (?:\x07|\x1b\\)      # Titles and links.
      | \( B                                           # Part of `tput sgr0`.
    )""",
    re.VERBOSE,
)
# It starts with the part that has one usual spelling, which is quick to look for.
_QUOTED_PRINTABLE = re.compile(r"ncoding: (?i:quoted-printable)[ \t]*\n(?:[^\n]++\n){0,30}+\n")
_MAIL_HEADER = re.compile(r"(?m)^(?:Subject|From|To|Cc): (?=.{0,200}?=\?).{1,1000}+(?:\n[ \t].{1,1000}+){0,20}+$")
_BODY_END = re.compile(r"\n(?:--[\w=-]|```|From[: ]|Content-Type: )")
_FIRST_MAIL_CHARS = 1_000_000
"""A text without such a header within so many characters is no mail."""
_HEADER_CHARS = 1000
"""How far before the encoding's header that of the character set may stand."""


def decoded(text: str) -> tuple[str, list[Blob]]:
    """The text as a person sees it, with each long run of base64 replaced by its name; and those runs."""
    text = text.removeprefix("\ufeff")
    if "\r" in text:
        text = text.replace("\r\n" if "\n" in text else "\r", "\n")
    text = _without_quoted_printable(without_terminal_codes(text))
    if text.find("?=", 0, _FIRST_MAIL_CHARS) >= 0:
        text = _MAIL_HEADER.sub(_decoded_header, text)
    found = list(blobs(text))
    pieces, copied = list[str](), 0
    for blob in found:
        pieces += (text[copied : blob.start], str(blob), _line_breaks(text, blob))
        copied = blob.end
    return "".join([*pieces, text[copied:]]) if found else text, found


def without_terminal_codes(text: str) -> str:
    if "\b" in text:  # Manual pages strike a letter twice for bold.
        text = re.sub(r"[^\n\x08]\x08", "", text)
    return _TERMINAL_CODE.sub("", text) if "\x1b" in text else text


def _decoded_header(header: re.Match[str]) -> str:
    """Its lines are joined, and blank ones stand for those that it took up."""
    from email.policy import default

    name, _, value = header[0].partition(": ")
    words = str(default.header_factory("Subject", value.replace("\n", ""))).split()
    return f"{name}: {' '.join(words)}" + "\n " * value.count("\n")


def _line_breaks(text: str, blob: Blob) -> str:
    """Those of a wrapped run, spelled as they were. A JSON string that holds nothing else has no lines to keep."""
    if text[blob.start - 1 : blob.start] == '"' and text[blob.end : blob.end + 3].removeprefix("\\n")[:1] == '"':
        return "\n" * text.count("\n", blob.start, blob.end)
    return "".join(spelled * text.count(spelled, blob.start, blob.end) for spelled in ("\n", "\\n"))


def _without_quoted_printable(text: str) -> str:
    if text.find("ncoding: ", 0, _FIRST_MAIL_CHARS) < 0:
        return text
    pieces, copied = list[str](), 0
    while header := _QUOTED_PRINTABLE.search(text, copied, len(text) if pieces else _FIRST_MAIL_CHARS):
        start = header.end()
        end = found.start() if (found := _BODY_END.search(text, start)) else len(text)
        body = text[start:end]
        # A text that only quotes such a header has other equals signs after it.
        if not re.search(r"=(?![0-9A-F]{2}|\n|\Z)", body):
            charset = _charset(text[max(header.start() - _HEADER_CHARS, copied) : start])
            body = "\n".join(_unquoted(line, charset) for line in re.split(r"(?<!=)\n", body))
        pieces += (text[copied:start], body)
        copied = end
    return "".join([*pieces, text[copied:]]) if pieces else text


def _charset(headers: str) -> str:
    named = re.findall(r'(?i)charset="?([\w-]+)', headers)
    try:
        return codecs.lookup(named[-1]).name if named and b"a".decode(named[-1], "replace") == "a" else "utf-8"
    except LookupError, UnicodeError:
        return "utf-8"


def _unquoted(line: str, charset: str) -> str:
    """A line with soft breaks is joined, and empty lines stand for those that it took up."""
    if "=" not in line:
        return line

    def characters(escapes: re.Match[str]) -> str:
        return binascii.a2b_qp(escapes[0]).decode(charset, "replace").replace("\r", "").replace("\n", " ")

    return re.sub(r"(?:=[0-9A-F]{2})++", characters, line.replace("=\n", "")) + "\n" * line.count("\n")
