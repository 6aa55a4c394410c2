"""When a text search without a good hit goes on by meaning. That costs seconds, and an absent id has no synonym."""

import re

from mcp_cache_proxy.search.page import Request

_MOST_WORDS = 40
_WORD = r"[A-Za-zÀ-ɏ][a-zß-ɏ]{2,}(?:['’-][A-Za-z]+)*"
_LITERAL = r"""(?x)
      ^ ".*" $                                        # A quoted phrase
    | (?<!\S) (?= \S*\d ) \S{4}                       # An id, a version, a date or a long number
    | [_\\|=@{}\[\]<>*^$] | \w[.:(]\w | ::            # Code or a pattern
    | (?<!\S) (?: [./] | --? ) \w | / [^\s/]*+ /      # A path or a flag
    | \b [a-z]{2,}+ [A-Z] | \b [A-Z]{6}               # camelCase, or a constant such as ENOENT
"""


def is_worth_trying(request: Request) -> bool:
    """Whether the query reads as words, and names nothing that could only be found as typed."""
    query = request.query.strip()
    tokens = [token.strip(".,;:!?()'\"") for token in query.split()]
    if request.case_sensitive or len(tokens) > _MOST_WORDS or re.search(_LITERAL, query):
        return False
    words = sum(re.fullmatch(_WORD, token) is not None for token in tokens)
    return words > sum(any(map(str.isdigit, token)) for token in tokens)
