"""A query as typed: where it stands in a text, across line wraps and light markup."""

import re
from functools import cached_property

from mcp_cache_proxy.search.text.words import fold, is_boundary, is_unspaced

type Span = tuple[int, int]

_MARKUP = "*`[]"
_LINE_MARKS = "-+#>/"
"""What starts each line of a comment, a quotation or a diff."""
_QUOTES = "'\"‘’“”"
_LONGEST_GAP = 200


class Phrase:
    def __init__(self, text: str, case_sensitive: bool) -> None:
        self._text, self._case_sensitive = text, case_sensitive

    @cached_property
    def _folded(self) -> re.Pattern[str]:
        return re.compile(_pattern(fold(self._text)))

    @cached_property
    def _typed(self) -> re.Pattern[str]:
        """What tells accents and, if asked to, case."""
        return re.compile(_pattern(self._text), re.NOFLAG if self._case_sensitive else re.IGNORECASE)

    def find(self, text: str, folded: str) -> tuple[list[Span], list[Span]]:
        """Where it stands as words of its own, and where inside longer ones."""
        whole: list[Span] = []
        inside: list[Span] = []
        for found in self._folded.finditer(folded):
            start, end = found.span()
            is_plain = not self._case_sensitive and self._text.isascii() and text[start:end].isascii()
            if is_plain or self._typed.fullmatch(text, start, end):
                alone = is_boundary(text, start) and is_boundary(text, end) and not _is_in_a_number(text, end)
                (whole if alone else inside).append((start, end))
        return whole, inside


def _is_in_a_number(text: str, end: int) -> bool:
    """`3.1` is not found in `3.1.4`."""
    return text[end - 1].isdigit() and text[end : end + 1] == "." and text[end + 1 : end + 2].isdigit()


def _pattern(query: str) -> str:
    def spell(found: re.Match[str]) -> str:
        piece, following = found[0], query[found.end() : found.end() + 1]
        if piece.isspace():
            return _gap(following)
        if piece[0] in ":," and following:  # JSON is searched without its layout.
            return piece[0] + (f"(?:{_gap(following)})?+" if piece[1:] else r"\s?+")
        if piece in _QUOTES:
            return f"[{_QUOTES}]"
        return re.escape(piece) + (r"\n?+" if is_unspaced(piece) and following else "")

    return re.sub(r"[:,]\s*|\s+|.", spell, query) if query else "(?!)"


def _gap(following: str) -> str:
    """What may stand between two words. It never takes the character that follows, so it need give nothing back."""
    markup, marks = (re.escape(characters.replace(following, "")) for characters in (_MARKUP, _LINE_MARKS))
    in_line, in_next_line = rf"(?:[^\S\n]|[{markup}])", rf"[\s{markup}{marks}]"
    most = f"{{0,{_LONGEST_GAP}}}+"
    return rf"(?=[\s{markup}]){in_line}{most}(?:\n{in_next_line}{most})?+"
