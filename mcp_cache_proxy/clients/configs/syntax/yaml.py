"""YAML, from PyYAML's node graph. Every scalar is read as a string, and no tag is acted on."""

import json
import re
from collections import Counter

import yaml

from mcp_cache_proxy.clients.configs.syntax.config_text import ConfigText, Field, KeyPath, NotEditable, ParseError, Span

_QUOTES = ("'", '"')
_ANCHORED = "it shares values through a YAML anchor"


class YamlConfig(ConfigText):
    def __init__(self, text: str) -> None:
        self.text = text
        try:
            loader = yaml.BaseLoader(text)
            self._root = loader.get_single_node()
            self.data = loader.construct_document(self._root) if self._root else {}
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            begun = f" ({error.context} on line {error.context_mark.line + 1})" if error.context_mark else ""
            raise ParseError("YAML", line, f"{error.problem}{begun}") from None
        except yaml.reader.ReaderError as error:
            raise ParseError("YAML", text.count("\n", 0, error.position) + 1, error.reason) from None

    def field(self, path: KeyPath) -> Field:
        assert self._root is not None
        key = parent = value = self._root
        route = []
        for step in path:
            parent = value
            if isinstance(step, int):
                value = parent.value[step]
            else:
                key, value = [pair for pair in parent.value if pair[0].value == step][-1]
            route.append(value)
        items = value.value if isinstance(value, yaml.SequenceNode) else []
        uses = _count_uses(self._root)
        if any(uses[node] > 1 for node in route + items[:1]):
            raise NotEditable(_ANCHORED)
        if isinstance(value, yaml.ScalarNode) and value.style in ("|", ">"):
            raise NotEditable("its command is a YAML block scalar; write it on one line")
        in_braces = isinstance(parent, yaml.MappingNode) and bool(parent.flow_style)
        return Field(_span(key), _span(value), [_span(item) for item in items], in_braces)

    def spell(self, word: str, like: str, *, in_brackets: bool) -> str:
        if like.startswith("'") and word.isprintable():
            return "'" + word.replace("'", "''") + "'"
        if not like.startswith(_QUOTES) and _needs_no_quotes(word, in_brackets):
            return word
        return super().spell(word, like, in_brackets=in_brackets)

    def spell_field(self, key: str, value: object) -> str:
        return f"{key}: {json.dumps(value, ensure_ascii=False)}"

    def move(self, word: str, source: str, like: str, *, in_brackets: bool) -> str:
        if source.startswith(_QUOTES) and like.startswith(_QUOTES) and "\n" not in source:
            return source
        # Brackets allow fewer bare words than a line of its own does, so quotes may come and go.
        return self.spell(word, like, in_brackets=in_brackets)


def _needs_no_quotes(word: str, in_brackets: bool) -> bool:
    # YAML 1.2 reads 1e3, 0o7 and 08 as numbers, where PyYAML sees strings.
    if not word.isprintable() or re.fullmatch(r"[-+.]?\d[\deEo.+-]*|-+", word):
        return False
    try:
        return bool(yaml.safe_load(f"[{word}]" if in_brackets else f"- {word}") == [word])
    except yaml.YAMLError, ValueError:
        return False


def _count_uses(root: yaml.Node) -> Counter[yaml.Node]:
    """An alias is the very node that its anchor names, so such a node is met more than once."""
    uses: Counter[yaml.Node] = Counter()
    pending = [root]
    while pending:
        node = pending.pop()
        uses[node] += 1
        if uses[node] == 1 and isinstance(node, yaml.SequenceNode):
            pending += node.value
        elif uses[node] == 1 and isinstance(node, yaml.MappingNode):
            pending += [value for _, value in node.value]
    return uses


def _span(node: yaml.Node) -> Span:
    last = node
    # PyYAML ends a block where the next token starts, past any comments and blank lines.
    while isinstance(last, yaml.CollectionNode) and not last.flow_style and last.value:
        last = last.value[-1][1] if isinstance(last, yaml.MappingNode) else last.value[-1]
    return Span(node.start_mark.index, last.end_mark.index)
