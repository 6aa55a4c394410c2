"""JSON, with the comments and trailing commas that editors allow.

The standard decoder does the parsing. It is given a copy of the text in which those extras are
spaces, so its offsets and the lines in its errors hold for the original.
"""

import json
import re
import sys
from collections.abc import Iterator

from mcp_cache_proxy.clients.configs.syntax.config_text import ConfigText, Field, KeyPath, ParseError, Span

_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENTS = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*(?s:.*?)\*/)")
_TRAILING_COMMAS = re.compile(rf"{_STRING}|(,)(?=\s*[\]}}])")
_SEPARATORS = re.compile(r"[\s,:]*")
# int() refuses very long numbers, and only short ones, such as ports, matter here.
_DECODER = json.JSONDecoder(parse_int=lambda digits: int(digits) if len(digits) < sys.float_info.dig else float(digits))


class JsonConfig(ConfigText):
    def __init__(self, text: str) -> None:
        self.text = text
        self._plain = _TRAILING_COMMAS.sub(_blank, _COMMENTS.sub(_blank, text))
        try:
            self.data = _DECODER.decode(self._plain) if self._plain.strip() else {}
        except json.JSONDecodeError as error:
            raise ParseError("JSON", error.lineno, f"{error.msg.removesuffix(' at')} at column {error.colno}") from None

    def field(self, path: KeyPath) -> Field:
        key = value = Span(self._skip(0), len(self.text))
        for step in path:
            children = list(self._children(value))
            if isinstance(step, int):
                value = children[step]
            else:
                pairs = zip(children[::2], children[1::2], strict=True)
                # Of repeated keys, the last counts.
                key, value = [pair for pair in pairs if json.loads(self.source(pair[0])) == step][-1]
        items = list(self._children(value)) if self.text[value.start] == "[" else []
        return Field(key, value, items, in_braces=True)

    def _children(self, container: Span) -> Iterator[Span]:
        """An array's items, or an object's keys and values in turn."""
        start = self._skip(container.start + 1)
        while self._plain[start] not in "]}":
            _, end = _DECODER.raw_decode(self._plain, start)
            yield Span(start, end)
            start = self._skip(end)

    def _skip(self, position: int) -> int:
        separators = _SEPARATORS.match(self._plain, position)
        return separators.end() if separators else position


def _blank(match: re.Match[str]) -> str:
    return re.sub(r"[^\r\n]", " ", match[1]) if match[1] else match[0]
