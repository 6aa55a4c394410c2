"""What each client takes inline in one tool result."""

import sys
from collections.abc import Iterator, Sequence

from msgspec import Struct, json

from mcp_cache_proxy.support import tokens

NO_CAP = sys.maxsize
MAX_LINE_BYTES = 9_000_000
"""The TypeScript SDK hangs up on a line of 10 MiB."""


class Limits(Struct, frozen=True):
    client: str
    tokens: int = 20_000
    token_margin: float = 1.0
    """How many of the client's tokens one of tiktoken's may stand for."""
    chars: int = NO_CAP
    block_chars: int = NO_CAP
    error_chars: int = NO_CAP
    text_bytes: int = NO_CAP
    lines: int = NO_CAP
    result_bytes: int = NO_CAP
    """The whole result, images included."""
    image_bytes: int = 5_000_000
    image_pixels: int = 8000
    has_shell: bool = True

    @property
    def own_tokens(self) -> int:
        """The limit in tiktoken's tokens."""
        return int(self.tokens / self.token_margin)

    @property
    def sure_bytes(self) -> int:
        """A result of up to this many bytes of JSON keeps every limit on text, whatever it says."""
        caps = (self.chars, self.block_chars, self.error_chars, self.text_bytes, self.result_bytes)
        return min(self.own_tokens, 2 * (self.lines - 1), *caps)

    def within_caps(self, texts: Sequence[str], is_error: bool = False) -> bool:
        """Whether the texts keep every limit but the one on tokens."""
        chars = min(self.chars, self.error_chars if is_error else NO_CAP)
        if sum(map(len, texts)) > min(chars, self.text_bytes):
            return False
        # Clients in JavaScript count UTF-16 units, and some join the blocks with line feeds.
        lengths = [len(text.encode("utf-16-le")) // 2 for text in texts]
        joined = "\n".join(texts).encode()
        return (
            sum(lengths) + len(texts) - 1 <= chars
            and max(lengths, default=0) <= self.block_chars
            and len(joined) <= self.text_bytes
            and joined.count(b"\n") < self.lines
        )

    def fits(self, *texts: str, is_error: bool = False) -> bool:
        if not self.within_caps(texts, is_error):
            return False
        data = "".join(texts).encode()
        if len(json.encode(texts)) + 200 > min(self.result_bytes, MAX_LINE_BYTES):
            return False
        return len(data) <= self.own_tokens or tokens.cautious_estimate(data) <= self.own_tokens

    def chunk_starts(self, text: str, chunk_chars: int) -> Iterator[int]:
        """Where each chunk starts, such that any chunk fits along with a line that gives its position."""
        caps = (
            self.own_tokens,
            self.chars,
            self.block_chars,
            self.text_bytes,
            min(self.result_bytes, MAX_LINE_BYTES) // 6,
        )
        most_bytes = max(min(caps) - 160, 40)
        start = 0
        while start < len(text):
            yield start
            chunk = text[start : start + chunk_chars].encode()[:most_bytes].decode(errors="ignore")
            if self.lines != NO_CAP:
                chunk = "".join(chunk.splitlines(keepends=True)[: self.lines - 3])
            start += len(chunk)


CLIENTS = {
    limits.client: limits
    for limits in (
        Limits("claude-code", tokens=25_000, token_margin=1.5, chars=50_000, error_chars=11_000),
        Limits("claude-desktop", tokens=25_000, token_margin=1.5, chars=150_000, has_shell=False),
        Limits("cursor", tokens=30_000, text_bytes=40_000),
        Limits("vscode", block_chars=8192),
        Limits("copilot-cli", text_bytes=20_480),
        Limits("codex", text_bytes=48_000),
        Limits("gemini", chars=40_000),
        Limits("opencode", text_bytes=51_200, lines=2000),
        Limits("cline", chars=8000),
        Limits("goose", block_chars=200_000),
        Limits("generic", has_shell=False),
    )
}
