"""What the tests of the text formats ask of a document."""

import json

from mcp_cache_proxy.documents.address import parse
from mcp_cache_proxy.formats.unwrap import document_of


def rows(text, table=0):
    return json.loads(document_of([text]).tables[table].json())


def read(text, address):
    """The text of each place that the address fits."""
    return [passage.text for _, passage in document_of([text]).read(parse(address)[0])]


def outline(text):
    return document_of([text]).main.outline(680)
