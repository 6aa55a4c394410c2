"""TOML: `tomllib` gives the data and the errors, tree-sitter the positions."""

import json
import re
import tomllib
from collections.abc import Iterator

import tree_sitter_toml
from tree_sitter import Language, Node, Parser

from mcp_cache_proxy.clients.configs.syntax.config_text import ConfigText, Field, KeyPath, NotEditable, ParseError, Span

_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")
_PLACE = re.compile(r" \(at (?:line (\d+), column \d+|end of document)\)")


class TomlConfig(ConfigText):
    def __init__(self, text: str) -> None:
        self.text = text
        self._bytes = text.encode()
        try:
            # As text, a `nan` equals itself when an edit is checked.
            self.data = tomllib.loads(text, parse_float=str)
        except tomllib.TOMLDecodeError as error:
            place = _PLACE.search(str(error))
            line = int(place[1]) if place and place[1] else text.rstrip().count("\n") + 1
            raise ParseError("TOML", line, _PLACE.sub("", str(error))) from None

    def field(self, path: KeyPath) -> Field:
        tree = Parser(Language(tree_sitter_toml.language())).parse(self._bytes)
        for pair_path, table, pair in self._pairs(tree.root_node, ()):
            if pair_path == path:
                if pair.type == "table":
                    header = Span(self._span(pair).start, self._span(_parts(pair)[0]).end + len("]"))
                    end = max(header.end, self._span(_parts(pair)[-1]).end)
                    return Field(header, Span(header.end, end), [], in_braces=False)
                key, value = _parts(pair)[:2]
                items = [self._span(item) for item in _parts(value)] if value.type == "array" else []
                return Field(self._span(key), self._span(value), items, in_braces=table.type == "inline_table")
        raise NotEditable("it is written in a form of TOML that cannot be edited in place")

    def spell(self, word: str, like: str, *, in_brackets: bool) -> str:
        if like.startswith("'") and "'" not in word and word.isprintable():
            return f"'{word}'"
        return super().spell(word, like, in_brackets=in_brackets)

    def spell_field(self, key: str, value: object) -> str:
        if isinstance(value, dict):
            spelled = f"{{ {', '.join(self.spell_field(*pair) for pair in value.items())} }}"
        else:
            spelled = json.dumps(value, ensure_ascii=False)
        return f"{key if _BARE_KEY.fullmatch(key) else json.dumps(key, ensure_ascii=False)} = {spelled}"

    def _pairs(self, table: Node, prefix: KeyPath) -> Iterator[tuple[KeyPath, Node, Node]]:
        """Every table and `key = value` in `table` and below, with its full path and the table that holds it."""
        for child in table.named_children:
            if child.type == "table":
                yield (path := self._key(_parts(child)[0])), table, child
                yield from self._pairs(child, path)
            elif child.type == "pair" and not child.has_error:
                key, value = _parts(child)[:2]
                path = prefix + self._key(key)
                yield path, table, child
                if value.type == "inline_table":
                    yield from self._pairs(value, path)

    def _key(self, node: Node) -> KeyPath:
        if node.type == "dotted_key":
            return tuple(name for part in _parts(node) for name in self._key(part))
        return tuple(tomllib.loads(f"{self._bytes[node.start_byte : node.end_byte].decode()} = 0"))

    def _span(self, node: Node) -> Span:
        return Span(len(self._bytes[: node.start_byte].decode()), len(self._bytes[: node.end_byte].decode()))


def _parts(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]
