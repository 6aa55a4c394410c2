"""The query that we spell out for a document: one that works as it stands, and that suits its format."""

import re
from collections import Counter
from itertools import islice

from mcp_cache_proxy.documents.address import Name
from mcp_cache_proxy.documents.document import Document
from mcp_cache_proxy.documents.part import Example, Part
from mcp_cache_proxy.documents.schema import first_statement
from mcp_cache_proxy.tools.outline import glimpsed_table, has_table_of_data

_SAMPLE_CHARS = 3000
_MOST_CHARS_FOR_NAMES = 1_000_000
"""A longer text is not divided into its parts for the sake of an example."""
_NAMES_TRIED = 4
_PLAIN_NAME = re.compile(r"(?i)(?!(?:all|changes|lines?|part)\b)[^\W\d][\w ./-]{2,50}")
"""Nothing that `read` would take for another kind of address."""
_WORD = re.compile(
    r"""(?x)
      (?<= [\s>"',] ) [^\W\d_]{5,14} (?= [\s<"',.:;] )  # No piece of a longer word, a tag or an escape.
    | [\u4e00-\u9fff]{2}  # Chinese and Japanese have no spaces.
    """
)


def suggested_query(document: Document) -> str:
    """SQL for a table of data, else the format's own example, a part by its name, or a word that the text is about."""
    if glimpsed_table(document):
        return "sql: select count(*) from t"
    main = document.main
    example = None if has_table_of_data(document) else main.example() or _named_part(main)
    if document.tables and (not example or example.mode in ("jq", "jsonpath")):
        return f"sql: {first_statement(document.tables)}"
    if example:
        return example.query if example.mode == "text" else f"{example.mode}: {example.query}"
    middle = len(main.text) // 2
    words = Counter(_WORD.findall(main.text, middle, middle + _SAMPLE_CHARS) + _WORD.findall(main.text[:_SAMPLE_CHARS]))
    # Frequent short words are mere grammar.
    return max(words, key=lambda word: words[word] * len(word) ** 2, default="read: line 1")


def _named_part(part: Part) -> Example | None:
    """One that has been seen to be a single short piece."""
    for name in islice(part.names() if len(part.text) <= _MOST_CHARS_FOR_NAMES else (), _NAMES_TRIED):
        if (
            _PLAIN_NAME.fullmatch(name)
            and len(found := part.read(Name(name))) == 1
            and len(found[0].text) < _SAMPLE_CHARS
        ):
            return Example("Read a part", name, "read")
    return None
