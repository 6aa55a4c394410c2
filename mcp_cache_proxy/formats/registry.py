"""The formats that are recognised by their look. The first that takes a text gets it."""

from mcp_cache_proxy.documents.part import Part
from mcp_cache_proxy.formats.json.yaml import Yaml
from mcp_cache_proxy.formats.tables.stacked import Stacked
from mcp_cache_proxy.formats.tables.text_tables import TextTables
from mcp_cache_proxy.formats.text.commits import Commits
from mcp_cache_proxy.formats.text.diff import Diff
from mcp_cache_proxy.formats.text.log import Console, Log
from mcp_cache_proxy.formats.text.markdown import Markdown
from mcp_cache_proxy.formats.text.requests import Requests
from mcp_cache_proxy.formats.text.source import Source
from mcp_cache_proxy.formats.web.html import Html
from mcp_cache_proxy.formats.web.snapshot import Snapshot
from mcp_cache_proxy.formats.xml.part import Xml

FORMATS: tuple[type[Part], ...] = (
    Snapshot,
    Commits,
    Diff,
    Requests,
    Console,
    Html,
    Xml,
    Yaml,
    Stacked,
    TextTables,
    Log,
    Source,
    Markdown,
)
