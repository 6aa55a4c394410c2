"""Run all of a format's code on one text, without the product's fall-back to plain text."""

import contextlib
import json

from mcp_cache_proxy.formats.unwrap import document_of
from mcp_cache_proxy.search.modes import Searcher
from mcp_cache_proxy.search.page import Request
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.worker import Workers


def exercise(text):
    document = document_of([text])
    for part in document.parts:
        part.outline(600)
        part.example()
        part.read_all()
        list(part.names())
        if units := part.units():
            part.owner(len(units) - 1)
        if readable := part.readable():
            part.place(part.address_at(len(readable) - 1))
        with contextlib.suppress(UserError):
            if (data := part.data()) is not None:
                json.loads(bytes(data))
    for table in document.tables:
        with contextlib.suppress(UserError):  # Long YAML has its tables before it is known to parse.
            assert len(json.loads(table.json())) == len(table.rows) or not table.names
    searcher = Searcher(document, Workers())
    for request in (
        Request("disputed chargebacks", "text"),
        Request("the", "text", context_lines=1),
        Request(text[len(text) // 2 :][:9] + "e", "text"),
    ):
        assert len(searcher.search(request).render()) < 20_000, request
