import re

import pytest

from mcp_cache_proxy import ResultCache
from mcp_cache_proxy.formats.web import html, html_pieces, snapshot


class Model:
    """Gets results and asks about the latest, as a model would."""

    def __init__(self, cache):
        self._cache, self._id = cache, None

    def get(self, text):
        summary = self._cache.shrink({"content": [{"type": "text", "text": text}]}, tool="browse")["content"][0]["text"]
        self._id = re.search(r"resp_[0-9a-f]{12}", summary)[0]
        return summary

    def ask(self, query, **options):
        reply = self._cache.call_tool("query_response", {"response_id": self._id, "query": query, **options})
        return reply["content"][0]["text"]


@pytest.fixture
def model(tmp_path):
    with ResultCache(cache_dir=tmp_path, max_tokens=1000) as cache:
        yield Model(cache)


@pytest.fixture
def in_stretches(monkeypatch):
    """Call it to have small pages read as very large ones are."""

    def start(chars=600):
        for module in (html, snapshot):
            monkeypatch.setattr(module, "WHOLE_CHARS", chars)
        for module in (html_pieces, snapshot):
            monkeypatch.setattr(module, "STRETCH_CHARS", chars)
            monkeypatch.setattr(module, "_CUT_WINDOW_CHARS", chars // 8)

    return start
