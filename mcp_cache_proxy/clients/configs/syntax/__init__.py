"""The formats that configs are written in, one file each."""

from pathlib import PurePath

from mcp_cache_proxy.clients.configs.syntax.config_text import ConfigText
from mcp_cache_proxy.clients.configs.syntax.jsonc import JsonConfig
from mcp_cache_proxy.clients.configs.syntax.toml import TomlConfig
from mcp_cache_proxy.clients.configs.syntax.yaml import YamlConfig

_BY_SUFFIX: dict[str, type[ConfigText]] = {".toml": TomlConfig, ".yaml": YamlConfig, ".yml": YamlConfig}


def parse(path: PurePath, text: str) -> ConfigText:
    """Parse `text` in the format that the file's name gives, by default JSON. Raises `ParseError`."""
    return _BY_SUFFIX.get(path.suffix.lower(), JsonConfig)(text)
