import pytest

from mcp_cache_proxy.formats.unwrap import document_of
from mcp_cache_proxy.search.modes import Searcher
from mcp_cache_proxy.search.page import Request
from mcp_cache_proxy.support.worker import Workers
from tests.support.fixtures import small_client  # noqa: F401


@pytest.fixture(scope="session")
def workers():
    workers = Workers()
    yield workers
    workers.close()


@pytest.fixture
def over(workers):
    """`over(text)(query, limit=3)` is a page."""

    def searching(*texts, links=None):
        searcher = Searcher(document_of(texts), workers, links=links)
        return lambda query, mode=None, **options: searcher.search(Request(query, mode, **options))

    return searching
