"""The formats that are recognised by their look. The first that takes a text gets it."""

from mcp_cache_proxy.formats.base import View
from mcp_cache_proxy.formats.commits import Commits
from mcp_cache_proxy.formats.diff import Diff
from mcp_cache_proxy.formats.html import Html
from mcp_cache_proxy.formats.log import Log
from mcp_cache_proxy.formats.markdown import Markdown
from mcp_cache_proxy.formats.snapshot import Snapshot
from mcp_cache_proxy.formats.source import Source
from mcp_cache_proxy.formats.table import Table
from mcp_cache_proxy.formats.xml import Xml
from mcp_cache_proxy.formats.yaml import Yaml

FORMATS: tuple[type[View], ...] = (Snapshot, Commits, Diff, Html, Xml, Table, Yaml, Log, Source, Markdown)
