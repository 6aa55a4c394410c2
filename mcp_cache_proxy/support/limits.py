"""What each client takes inline in one tool result, and how it wraps that for its model."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from msgspec import Struct, json
from msgspec.structs import replace

from mcp_cache_proxy.support import tokens

NO_CAP = sys.maxsize
MAX_LINE_BYTES = 9_000_000
"""The TypeScript SDK hangs up on a line of 10 MiB."""

_ENVELOPE_BYTES = 250
"""The JSON around the texts of one of our replies."""
_POSITION_BYTES = 300
"""The line that gives a chunk's position, and the client's wrapping of both."""
_POSITION_LINES = 4
_LEAST_CHUNK_BYTES = 40
_LONGEST_ESCAPE = 6
"""A control character takes this many bytes in JSON."""
_MOST_CHARS_PER_TOKEN = 6
_SPARE_SHARE = 10
"""Our replies leave one part in so many of the tokens unused."""
_RARE_TOKENS = 0.4
"""And so many more for each extra byte of a character beyond ASCII, since rare ones take a token a byte."""
_MOST_DECLARED_CHARS = 500_000
"""Claude Code honours a tool's declared size up to this."""

# What `codex debug models` lists, in 0.177. Codex goes by how a name starts, and gives other models less room.
_CODEX_MODELS = (
    *("gpt-5.5", "gpt-5.6-luna", "gpt-5.6-sol", "gpt-5.6-terra", "gpt-6-astra", "gpt-6-luna", "gpt-6-sol"),
    *("gpt-6.1-sol", "gpt-6.1-terra", "gpt-6.2-astra", "gpt-6.2-sol", "gpt-6.3-astra"),
    *("gpt-daybreak-blue-latest", "gpt-daybreak-red-latest", "codex-auto-review"),
)
_CODEX_OTHER_MODEL_BYTES = 12_000
_CODEX_PRINTED_BYTES = 40_000


class Display(Struct, frozen=True, kw_only=True):
    """How a client makes a text for its model out of a result. The defaults assume the most of an untested one."""

    prefers: Literal["structured", "text", "both"] = "both"
    """Which copy it shows of a result that has `structuredContent` beside its text."""
    resources: Literal["bare", "labelled", "json"] = "bare"
    """An embedded resource is shown as its text, as that after its address, or as its whole block."""
    minifies: bool = False
    """A lone text that is JSON loses its spacing."""
    header: int = 0
    error_header: int = 0
    separator: int = 1
    """Line feeds between two blocks."""
    block_wrapping: int = 0
    block_rounding: int = 1
    """Each block counts as a multiple of this many bytes."""
    takes_bare_json: bool = True
    """If not, a result fails whose first block is a JSON array or number."""


class Limits(Struct, frozen=True, cache_hash=True):
    client: str
    tokens: int = 20_000
    token_margin: float = 1.0
    """How many of the client's tokens one of tiktoken's may stand for."""
    chars: int = NO_CAP
    block_chars: int = NO_CAP
    lone_block_chars: int = NO_CAP
    """Holds only for a result of one block."""
    error_chars: int = NO_CAP
    text_bytes: int = NO_CAP
    lines: int = NO_CAP
    caps_errors: bool = True
    """Whether the caps above hold for a failed result too."""
    max_bytes: int = NO_CAP
    """The user's own cap on text."""
    result_bytes: int = NO_CAP
    """The whole result, images included."""
    printed_bytes: int = NO_CAP
    """A reply as a script prints it: as JSON, escapes included."""
    image_bytes: int = 5_000_000
    image_pixels: int = 8000
    has_shell: bool = True
    scripted: bool = False
    """The call comes from a script that the model wrote."""
    display: Display = Display()

    @property
    def own_tokens(self) -> int:
        """The limit in tiktoken's tokens."""
        return int(self.tokens / self.token_margin)

    @property
    def sure_bytes(self) -> int:
        """A result of up to this many bytes of JSON keeps every limit on text, whatever it says."""
        return min(self._least_cap, self.error_chars, self.result_bytes, 2 * (self.lines - 1))

    @property
    def most_chars(self) -> int:
        """No longer text fits, so no reply needs to be prepared longer."""
        return min(self._size_cap, self._encoded_bytes, _MOST_CHARS_PER_TOKEN * self.own_tokens)

    @property
    def _size_cap(self) -> int:
        return min(self.chars, self.block_chars, self.lone_block_chars, self.text_bytes, self.max_bytes)

    @property
    def _least_cap(self) -> int:
        return min(self.own_tokens, self._size_cap)

    def for_call(self, meta: Mapping[str, object]) -> Limits:
        """The limits for a call with this `_meta`. Codex names its model there, and marks the calls of scripts."""
        if self.client != "codex":
            return self
        is_own_cap = self.text_bytes != NO_CAP  # Not replaced by --max-tokens.
        if str(meta.get("callId")).startswith("exec-"):
            return replace(self, scripted=True, printed_bytes=_CODEX_PRINTED_BYTES if is_own_cap else NO_CAP)
        match meta.get("x-codex-turn-metadata"):
            case {"model": str(model)} if is_own_cap and not model.rpartition("/")[2].startswith(_CODEX_MODELS):
                return replace(self, text_bytes=_CODEX_OTHER_MODEL_BYTES)
        return self

    def within_caps(self, texts: Sequence[str], is_error: bool = False) -> bool:
        """Whether these blocks, as the client wraps them, keep every limit but the one on tokens."""
        is_capped = self.caps_errors or not is_error
        if sum(map(len, texts)) > (min(self.max_bytes, self.chars, self.text_bytes) if is_capped else self.max_bytes):
            return False  # Without the cost of encoding.
        display, sizes = self.display, [len(text.encode()) for text in texts]
        if sum(sizes) > self.max_bytes:
            return False
        if not is_capped:
            return True
        # The blocks of an error are joined into one message.
        breaks = max(len(texts) - 1, 0) * (max(display.separator, 1) if is_error else display.separator)
        around = display.header + breaks + len(texts) * display.block_wrapping
        around += display.error_header if is_error else 0
        lengths = [len(text.encode("utf-16-le")) // 2 for text in texts]  # As JavaScript counts.
        most_chars = min(
            self.chars, self.error_chars if is_error else NO_CAP, self.lone_block_chars if len(texts) == 1 else NO_CAP
        )
        return (
            sum(lengths) + around <= most_chars
            and max(lengths, default=0) <= self.block_chars
            and sum(size + -size % display.block_rounding for size in sizes) + around <= self.text_bytes
            and sum(text.count("\n") for text in texts) + breaks < self.lines
        )

    def takes(self, texts: Sequence[str], is_error: bool = False) -> bool:
        """Whether the client shows these blocks of the server's whole."""
        return self.within_caps(texts, is_error) and self._within_tokens("".join(texts).encode(), 0)

    def fits(self, *texts: str, is_error: bool = False) -> bool:
        """Whether blocks of ours surely do. We fill them to the limit, so they leave room for a wrong estimate."""
        if not self.within_caps(texts, is_error) or len(json.encode(texts)) + _ENVELOPE_BYTES > self._encoded_bytes:
            return False
        text = "".join(texts)
        data = text.encode()
        return self._within_tokens(data, self.own_tokens // _SPARE_SHARE + (len(data) - len(text)) * _RARE_TOKENS)

    def _within_tokens(self, data: bytes, spare: float) -> bool:
        return len(data) <= self.own_tokens or tokens.cautious_estimate(data) + spare <= self.own_tokens

    @property
    def _encoded_bytes(self) -> int:
        return min(self.result_bytes, self.printed_bytes, MAX_LINE_BYTES)

    def chunk_starts(self, text: str, chunk_chars: int) -> Iterator[int]:
        """Where each chunk starts, such that any chunk fits along with a line that gives its position."""
        cap = min(self._least_cap, self._encoded_bytes // _LONGEST_ESCAPE)
        most_bytes = max(cap - _POSITION_BYTES, _LEAST_CHUNK_BYTES)
        if text.isascii() and self.lines == NO_CAP:
            yield from range(0, len(text), min(chunk_chars, most_bytes))
            return
        start = 0
        while start < len(text):
            yield start
            chunk = text[start : start + chunk_chars]
            if len(encoded := chunk.encode()) > most_bytes:
                chunk = encoded[:most_bytes].decode(errors="ignore")
            if self.lines != NO_CAP and chunk.count("\n") > self.lines - _POSITION_LINES:
                chunk = "\n".join(chunk.split("\n")[: self.lines - _POSITION_LINES]) + "\n"
            start += len(chunk)


CLIENTS = {
    limits.client: limits
    for limits in (
        Limits(
            "claude-code",
            tokens=25_000,
            token_margin=1.5,
            chars=50_000,
            error_chars=11_024,
            display=Display(prefers="structured", resources="labelled", separator=0),
        ),
        Limits("claude-desktop", tokens=25_000, token_margin=1.5, chars=150_000, has_shell=False),
        Limits("cursor", tokens=30_000, text_bytes=40_000),
        Limits("vscode", block_chars=8192, display=Display(prefers="structured")),
        # An error starts with the user's name for the server, which we do not know.
        Limits("copilot-cli", text_bytes=20_480, display=Display(minifies=True, separator=0, error_header=64)),
        Limits(
            "codex",
            text_bytes=48_000,
            display=Display(prefers="structured", resources="json", header=36, separator=0, block_rounding=4),
        ),
        Limits(
            "gemini",
            lone_block_chars=40_000,
            text_bytes=65_536,
            caps_errors=False,
            display=Display(prefers="text", block_wrapping=41, takes_bare_json=False),
        ),
        Limits(
            "opencode", text_bytes=51_200, lines=2000, caps_errors=False, display=Display(prefers="text", separator=2)
        ),
        Limits("cline", chars=8000),
        Limits("goose", block_chars=200_000),
        Limits("generic", has_shell=False),
    )
}


def limits_for(
    client: str, max_tokens: int | None, max_bytes: int, claude_code_tokens: int | None, tool_chars: int | None
) -> Limits:
    """A client's limits under the user's options, for a tool that declared `anthropic/maxResultSizeChars`."""
    limits = CLIENTS[client]
    if max_tokens:
        limits = Limits(client, max_tokens, limits.token_margin, has_shell=limits.has_shell, display=limits.display)
    elif client == "claude-code" and tool_chars:
        limits = replace(limits, tokens=NO_CAP, chars=min(tool_chars, _MOST_DECLARED_CHARS))
    elif client == "claude-code" and claude_code_tokens:
        limits = replace(limits, tokens=claude_code_tokens)
    whole = max_bytes if client in ("claude-desktop", "generic") else NO_CAP
    return replace(limits, max_bytes=max_bytes, result_bytes=whole)
