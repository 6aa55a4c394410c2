"""The official Python client, made synchronous so that a test reads as a list of calls."""

import contextlib
import itertools
import os
import re

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

INJECTED_TOOLS = {
    "query_response",
    "get_chunk",
    "list_responses",
    "get_response_info",
    "refresh_response",
    "delete_response",
}


def text_of(result):
    return "\n".join(block["text"] for block in result["content"] if block["type"] == "text")


def response_id(summary):
    found = re.search(r"resp_[0-9a-f]{12}\b", text_of(summary))
    assert found, f"not a summary: {text_of(summary)[:500]}"
    return found[0]


def as_json(model):
    return model.model_dump(mode="json", by_alias=True, exclude_none=True, exclude_unset=True)


class Session:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def tools(self):
        return {tool.name: as_json(tool) for tool in self.portal.call(self.client.list_tools).tools}

    def call(self, tool, /, **arguments):
        result = as_json(self.portal.call(self.client.call_tool, tool, arguments))
        assert not result.get("isError"), text_of(result)
        return result

    def search(self, summary, query, **options):
        return text_of(self.call("query_response", response_id=response_id(summary), query=query, **options))

    def chunks(self, summary, **options):
        """Yield the replies of `get_chunk`, up to the first number that it refuses."""
        for number in itertools.count():
            arguments = {"response_id": response_id(summary), "chunk_number": number, **options}
            result = self.portal.call(self.client.call_tool, "get_chunk", arguments)
            if result.is_error:
                return
            yield as_json(result)

    def read_back(self, summary):
        return "".join(chunk["content"][1]["text"] for chunk in self.chunks(summary))


@contextlib.contextmanager
def connect(command, cwd=None, **options):
    program, *arguments = map(str, command)
    server = StdioServerParameters(command=program, args=arguments, env=dict(os.environ), cwd=cwd)
    client = Client(server, read_timeout_seconds=120, **options)
    with start_blocking_portal() as portal, contextlib.ExitStack() as stack:
        stack.enter_context(portal.wrap_async_context_manager(client))
        try:
            yield Session(portal, client)
        finally:
            stack.close()  # Handed a failed assertion, the client would bury it in exception groups.
