"""Mode `sql`. This file runs in the proxy; the others run in the worker, which alone imports DuckDB."""

import re

from mcp_cache_proxy.documents.document import Document
from mcp_cache_proxy.search.links import Links
from mcp_cache_proxy.search.page import Page, Request
from mcp_cache_proxy.search.programs.running import kept, run
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.worker import Kept, Workers

_AFTER_AN_OVERRUN = "Filter before joining, and check that each join has a condition."


def search(document: Document, request: Request, workers: Workers, links: Links) -> Page:
    documents, missing = {"": document}, {}
    for response_id in dict.fromkeys(re.findall(r"resp_[0-9a-f]{12}", request.query.lower())):
        try:
            documents[response_id] = document if response_id == links.response_id else links.other(response_id)
        except UserError as error:  # It matters only if the id names a table, and is not part of a string.
            missing[response_id] = str(error)
    held = {name: kept(each) for name, each in documents.items()}
    return run(workers, _answer, held, missing, request, over=set(documents.values()), advice=_AFTER_AN_OVERRUN)


def _answer(held: dict[str, Kept[Document]], missing: dict[str, str], request: Request) -> Page:
    from mcp_cache_proxy.search.programs.sql.answers import answer

    return answer({name: each.value for name, each in held.items()}, missing, request)
