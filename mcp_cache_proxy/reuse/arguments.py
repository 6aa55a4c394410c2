"""What a call's arguments say: which call it is, which URLs it is about, and whether it names an account."""

import hashlib
import json
import re
from typing import Any
from urllib.parse import unquote

from mcp_cache_proxy.reuse import urls
from mcp_cache_proxy.support.jsontext import Json

_URL_NAME = re.compile(r"(?:.* )?(?:url|uri|href|link)s?")
_SECRET_NAME = re.compile(
    r"""
    # Whole words, since each is also a piece of harmless ones.
    \b (?: o?auth | authori[sz]ation | authentication | bearer | jwt | key | otp | pass | pat | pin | pwd | sid | sig
         | login ) \b
    | token\b | secret | passw | passphrase | cookie | credential | sess(?:ion|id) | signature
    | (?: api | access | private ) key
    """,
    re.VERBOSE,
)
_SECRET_VALUE = re.compile(
    r"""
      (?i: \b (?: bearer [ ]+ \S | authorization: | cookie: ) | ^ basic [ ]+ \S+ $ )  # A header, or its value.
    | :// [^/\s@]+ @                                                                  # A user in a URL.
    | \b eyJ [\w-]{8,} \.                                                             # A JSON Web Token.
    | \b (?: sk- | gh[pos]_ ) \w                                                      # A well-known kind of key.
    """,
    re.VERBOSE,
)
_PARAMETER = re.compile(r"[?&;#]([^?&;#=\s]{1,60})=")
_PLAIN_HEADER = re.compile(r"accept.*|user agent|content type|referer|cache control")
_PER_CALL_META = re.compile(
    r"""
      progressToken | traceparent | tracestate | baggage | io\.modelcontextprotocol/ (?: logLevel | clientInfo )
    | (?: claudecode/ | vscode\. | x-codex- ) .*                                       # What one client adds.
    | (?i: .* (?: tool.?use | call | request | turn | thread | message | trace ) .? id )
    """,
    re.VERBOSE,
)


class _Number(str):
    """A fraction as it was spelled, since two that differ may round to the same float."""


def decode(line: bytes) -> Any:
    """Unlike the envelope's parser, this repairs nothing: a repair could make two calls one. Raises ValueError."""
    return json.loads(line, parse_float=_Number, parse_constant=_Number)


class KeyedArguments:
    def __init__(self, given: Json, meta: Json) -> None:
        self.urls: list[str] = []
        """Normalised."""
        self.has_credentials = False
        self._canonical = [self._visit(given, "")]
        if not self.urls:  # Such a value may be a search term, so the key has it as it stands.
            texts = (value for value in given.values() if isinstance(value, str))
            self.urls = [urls.normalise(text) for text in texts if urls.is_web_url(text)]
        url_count = len(self.urls)
        steady = {name: value for name, value in meta.items() if not _PER_CALL_META.fullmatch(name)}
        self._canonical.append(self._visit(steady, ""))
        del self.urls[url_count:]  # The call is not about those in its `_meta`.
        self.method = str(given.get("method") or "GET").upper()

    def key(self, *context: str) -> str:
        return hashlib.blake2b(json.dumps([context, self._canonical]).encode(), digest_size=20).hexdigest()

    def _visit(self, value: object, name: str) -> object:
        """A form that is equal only for equal values. `name` is the words of the nearest key."""
        if value and _SECRET_NAME.search(name):
            self.has_credentials = True
        if isinstance(value, dict):
            if name.endswith("headers") and not all(_PLAIN_HEADER.fullmatch(_words(key)) for key in value):
                self.has_credentials = True
            return {key: self._visit(value[key], _words(key)) for key in sorted(value)}
        if value and name.endswith("headers"):
            self.has_credentials = True
        if isinstance(value, list):
            return ["list", *(self._visit(item, name) for item in value)]
        if isinstance(value, _Number):
            return ["number", value]
        if isinstance(value, str):
            names = (_words(unquote(parameter)) for parameter in _PARAMETER.findall(value))
            if _SECRET_VALUE.search(value) or any(map(_SECRET_NAME.search, names)):
                self.has_credentials = True
            if value and _URL_NAME.fullmatch(name):
                self.urls.append(value := urls.normalise(value))
        return value


def _words(name: str) -> str:
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name).lower()
