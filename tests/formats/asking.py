"""Asking a document, with the programs in this process."""

import json

from mcp_cache_proxy.formats.unwrap import document_of
from mcp_cache_proxy.search import query as queries
from mcp_cache_proxy.search.modes import Searcher
from mcp_cache_proxy.search.page import Request
from mcp_cache_proxy.search.programs import jq, jsonpath, regex

PROGRAMS = {"jq": jq, "jsonpath": jsonpath, "regex": regex}


def ask(document, query, **options):
    document = document_of([document]) if isinstance(document, str) else document
    mode, text = queries.parse(query, None)
    if mode in PROGRAMS:
        return PROGRAMS[mode].search(document, Request(text, mode, **options))
    return Searcher(document, None).search(Request(query, **options))


def values(document, query):
    return [json.loads(hit.text) for hit in ask(document, query).hits]
