"""Run all of a format's code on one text, without the product's fall-back to plain text."""

import contextlib
import functools
import json

from mcp_cache_proxy.formats.unwrap import document_of
from mcp_cache_proxy.search.page import Request
from mcp_cache_proxy.search.text.index import Index
from mcp_cache_proxy.search.text.search import TextSearch
from mcp_cache_proxy.support.errors import UserError


def exercise(text):
    document, index_of = document_of([text]), functools.cache(Index)
    for part in document.parts:
        part.outline(600)
        part.example()
        part.units()
        with contextlib.suppress(UserError):
            if (data := part.data()) is not None:
                json.loads(bytes(data))
    for request in (
        Request("disputed chargebacks"),
        Request("the", context_lines=1),
        Request(text[len(text) // 2 :][:9] + "e"),
    ):
        assert len(TextSearch(document, index_of, request).page().render()) < 20_000
