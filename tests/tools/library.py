"""The library, used as an agent would, for the tests that need no process."""

import json
import re

import pytest

from mcp_cache_proxy import ResultCache
from tests.support.wire import response_id, text_of


def blocks(*parts, **fields):
    return {"content": [{"type": "text", "text": part} if isinstance(part, str) else part for part in parts], **fields}


def lines(line, count):
    return "".join(line(number) + "\n" for number in range(count))


def calls_in(text):
    """The calls that a reply spells out."""
    for name, spelled in re.findall(r'\b(query_response|get_chunk)\((response_id=".*)\)', text):
        arguments = re.findall(r'(\w+)=("(?:[^"\\]|\\.)*"|\w+)', spelled)
        yield name, {key: json.loads(value) for key, value in arguments}


class Agent(ResultCache):
    def give(self, result, tool="read", **options):
        return self.shrink(blocks(result) if isinstance(result, str) else result, tool, **options)

    def read(self, result, **options):
        return text_of(self.give(result, **options))

    def store(self, result, **options):
        return response_id(self.give(result, **options))

    def ask(self, stored, query, **options):
        return text_of(self.call_tool("query_response", {"response_id": stored, "query": query, **options}))


@pytest.fixture
def agent():
    with Agent(max_tokens=2000) as cache:
        yield cache
