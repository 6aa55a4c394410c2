"""YAML, read by its indentation. It is parsed only for JSONPath and jq."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from mcp_cache_proxy.documents.part import Example, Trail
from mcp_cache_proxy.documents.sections import Sectioned
from mcp_cache_proxy.formats.looks import head_lines, share
from mcp_cache_proxy.support import jsontext
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.jsontext import Buffer
from mcp_cache_proxy.support.units import plural
from mcp_cache_proxy.support.wording import clip, listing, stack

_KEY = r"""\s*(?:- )*(?:"[^"]*"|'[^']*'|[^\s:#"'{}][^:{}]{0,60}|[\w:./{}-]+):(?: |$)"""
_NAME = r"""(?m)^(?:- |  )(?:name|title|label): *["']?(.{1,60}?)["']?\r?$"""
_NODE_CHARS = 900
_MAX_DEPTH = 60


class Yaml(Sectioned):
    name = "YAML"

    @classmethod
    def start_in(cls, text: str) -> int | None:
        lines = [line for start in (0, len(text) // 2) for line in head_lines(text, start)]
        lines = [line for line in lines if not line.lstrip().startswith("#")]
        nested = share(r" |- ", lines) > 0.3 and share(r".*[;{]$", lines) < 0.1
        return 0 if nested and share(_KEY, lines) > 0.45 and share(_KEY + r"|\s*- |  ", lines) > 0.95 else None

    def sections(self) -> Iterable[tuple[int, Trail]]:
        return self._nodes(0, len(self.text), ())

    def outline(self, room: int) -> str:
        top = re.findall(r"\n([^\s#-][^\n:]{0,60}):", "\n" + self.text)
        keys = Counter(re.findall(r"\n[ -]++([\w-]{1,40}):", self.text[:300_000]))
        opening = "\n".join(line for line in head_lines(self.text) if not line.startswith(("#", "---")))
        return stack(
            plural(self.text.count("\n") + 1, "line") + ".",
            listing("Top-level keys", top, len(top), room // 4, ", "),
            listing("Common keys below", (key for key, _ in keys.most_common()), 0, room // 4, ", "),
            f"Starts:\n{clip(opening, room // 3)}",
        )

    def example(self) -> Example:
        return Example("Count or list", "[.. | objects] | length", "jq")

    def data(self, query: str = "") -> Buffer:
        import yaml

        loader: Any = type("Loader", (getattr(yaml, "CSafeLoader", yaml.SafeLoader),), {})
        # YAML 1.1 would read the node id 12:34 as 754, the code 0123 as 83, and the country NO as false.
        loader.yaml_implicit_resolvers = {}
        for tag, pattern in _SCALARS.items():
            loader.add_implicit_resolver(f"tag:yaml.org,2002:{tag}", re.compile(f"(?:{pattern})$"), None)
        try:
            documents = list(yaml.load_all(self.text, loader))
            return jsontext.dumps(documents[0] if len(documents) == 1 else documents).encode()
        except (yaml.YAMLError, TypeError) as error:
            raise UserError(
                f"This YAML does not parse: {' '.join(str(error).split())}. Search it by keywords."
            ) from None

    def _nodes(self, start: int, end: int, trail: Trail) -> Iterator[tuple[int, Trail]]:
        """Sections for the entries between two offsets. Entries of one line stay with their parent."""
        first = re.compile(r"(?m)^( *)(- |[^\s#])").search(self.text, start, end)
        if not first or len(trail) > _MAX_DEPTH:
            return
        indent = first[1]
        sibling = re.compile(rf"\n{indent}(?=- )" if first[2] == "- " else rf"\n{indent}(?=[^\s#-])")
        starts = [first.start(), *(found.start() + 1 for found in sibling.finditer(self.text, first.end(), end))]
        inside = True
        for low, high in zip(starts, [*starts[1:], end], strict=True):
            body = self.text.find("\n", low, high) + 1
            if body in (0, high) or (high - low < 200 and trail and first[2] != "- "):
                if not inside:
                    yield low, trail
                inside = True
                continue
            inside, below = False, (*trail, self._name(low + len(indent), body, indent))
            yield low, below
            if high - low > _NODE_CHARS:
                yield from self._nodes(body, high, below)

    def _name(self, start: int, body: int, indent: str) -> str:
        line = self.text[start:body].strip()
        if not line.startswith("- "):
            return clip(line.removesuffix(":"), 60)
        named = re.search(_NAME, self.text[start : body + 300 + 3 * len(indent)].replace("\n" + indent, "\n"))
        return named[1] if named else clip(line[2:], 60)


_SCALARS = {
    "null": "~|null|",
    "bool": "true|false|True|False",
    "int": "-?(?:0|[1-9][0-9]*)",
    "float": r"-?[0-9]+\.[0-9]+(?:[eE][-+][0-9]+)?",
    "merge": "<<",
}
