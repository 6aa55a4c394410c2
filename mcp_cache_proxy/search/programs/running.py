"""Running a program of the model's in the worker, which keeps the document for the next."""

from collections.abc import Callable, Iterable
from weakref import WeakKeyDictionary

from mcp_cache_proxy.documents.document import Document
from mcp_cache_proxy.formats.unwrap import document_of
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.worker import TIME_LIMIT_SECONDS, Kept, Overrun, Workers

# Merely reading a large result takes more than the usual limits, and a page must be rendered first.
_CHARS_PER_SECOND = 1_500_000
_MEMORY_BYTES, _BYTES_PER_CHAR = 700_000_000, 40

_kept = WeakKeyDictionary[Document, Kept[Document]]()


def kept(document: Document) -> Kept[Document]:
    """The same for all modes, since a worker holds only what its latest call passed."""
    return _kept.setdefault(document, Kept(document_of, document.texts))


def run[T](workers: Workers, function: Callable[..., T], *args: object, over: Iterable[Document], advice: str) -> T:
    """Within limits that grow with the documents. `advice` says what to try when the program runs away."""
    chars = sum(len(text) for document in over for text in document.texts)
    seconds = TIME_LIMIT_SECONDS + chars // _CHARS_PER_SECOND
    try:
        return workers.run(function, *args, seconds=seconds, memory_bytes=_MEMORY_BYTES + _BYTES_PER_CHAR * chars)
    except Overrun as overrun:
        raise UserError(f"{overrun} {advice}") from None
