"""The query that we spell out for a document: one that works as it stands, and that suits its format."""

import re
from collections import Counter

from mcp_cache_proxy.documents.document import Document
from mcp_cache_proxy.documents.schema import first_statement
from mcp_cache_proxy.tools.outline import has_table_of_data

_SAMPLE_CHARS = 3000
# Between spaces or plain punctuation, so that it is no piece of a longer word, a tag or an escape.
_WORD = re.compile(r"""(?<=[\s>"',])[^\W\d_]{5,14}(?=[\s<"',.:;])""")


def suggested_query(document: Document) -> str:
    """SQL for a table of data, else the format's own example, else a word that the text is about."""
    main = document.main
    example = None if has_table_of_data(document) else main.example()
    if document.tables and not example:
        return f"sql: {first_statement(document.tables)}"
    if example:
        return example.query if example.mode == "text" else f"{example.mode}: {example.query}"
    middle = len(main.text) // 2
    words = Counter(_WORD.findall(main.text, middle, middle + _SAMPLE_CHARS) + _WORD.findall(main.text[:_SAMPLE_CHARS]))
    # Frequent short words are mere grammar.
    return max(words, key=lambda word: words[word] * len(word) ** 2, default="read: line 1")
