"""The formats that configs are written in, one file each."""

from pathlib import PurePath

from mcp_cache_proxy.clients.configs.syntax.document import Document
from mcp_cache_proxy.clients.configs.syntax.jsonc import JsonDocument
from mcp_cache_proxy.clients.configs.syntax.toml import TomlDocument
from mcp_cache_proxy.clients.configs.syntax.yaml import YamlDocument

_BY_SUFFIX: dict[str, type[Document]] = {".toml": TomlDocument, ".yaml": YamlDocument, ".yml": YamlDocument}


def parse(path: PurePath, text: str) -> Document:
    """Parse `text` in the format that the file's name gives, by default JSON. Raises `ParseError`."""
    return _BY_SUFFIX.get(path.suffix.lower(), JsonDocument)(text)
