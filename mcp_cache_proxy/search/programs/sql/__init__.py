"""Mode `sql`. This file runs in the proxy; the others run in the worker, which alone imports DuckDB."""

import re
from weakref import WeakKeyDictionary

from mcp_cache_proxy.documents.document import Document
from mcp_cache_proxy.formats.unwrap import document_of
from mcp_cache_proxy.search.links import Links
from mcp_cache_proxy.search.page import Page, Request
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.worker import TIME_LIMIT_SECONDS, Kept, Overrun, Workers

RESPONSE_ID = r"resp_[0-9a-f]{12}"

_LARGE_CHARS_PER_SECOND = 3_000_000
_MEMORY_BYTES, _BYTES_PER_CHAR = 700_000_000, 40

_kept: WeakKeyDictionary[Document, Kept[Document]] = WeakKeyDictionary()


def search(document: Document, request: Request, workers: Workers, links: Links) -> Page:
    documents = {"": document}
    missing = {}
    for response_id in dict.fromkeys(re.findall(RESPONSE_ID, request.query.lower())):
        try:
            documents[response_id] = document if response_id == links.response_id else links.other(response_id)
        except UserError as error:  # It matters only if the id names a table, and is not part of a string.
            missing[response_id] = str(error)
    chars = sum(len(text) for each in set(documents.values()) for text in each.texts)
    seconds = max(TIME_LIMIT_SECONDS, chars // _LARGE_CHARS_PER_SECOND)
    memory_bytes = _MEMORY_BYTES + _BYTES_PER_CHAR * chars
    kept = {name: _kept.setdefault(each, Kept(document_of, each.texts)) for name, each in documents.items()}
    try:
        return workers.run(_answer, kept, missing, request, memory_bytes, seconds=seconds, memory_bytes=memory_bytes)
    except Overrun as overrun:
        raise UserError(f"{overrun} Filter before joining, and check that each join has a condition.") from None


def _answer(kept: dict[str, Kept[Document]], missing: dict[str, str], request: Request, memory_bytes: int) -> Page:
    from mcp_cache_proxy.search.programs.sql.answers import answer

    return answer({name: each.value for name, each in kept.items()}, missing, request, memory_bytes)
