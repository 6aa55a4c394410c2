"""What went wrong on the way to a server, in words that name the cause."""

import re
import ssl
from collections.abc import Iterable
from html import unescape

import httpx2

from mcp_cache_proxy.protocol import messages
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.transport.remote import Trouble

_EXCERPT_CHARS = 200
_SHORTEST_SECRET_CHARS = 6
"""A shorter header value, such as `true`, is no key, and hiding it would garble the server's words."""
_TITLE = re.compile(r"<title>([^<]*+)", re.IGNORECASE)
_ADVICE = {
    401: "Check the credentials that it was given.",
    403: "Check the credentials, and what they allow.",
    404: "Check the URL.",
    405: "Check the URL.",
    407: "Check the password in the proxy variable.",
    429: "It is limiting the rate of requests.",
}


class RemoteError(UserError):
    trouble = Trouble.CONNECTION


class SignInNeeded(RemoteError):
    trouble = Trouble.SIGN_IN


class Interrupted(RemoteError):
    """The connection broke after the request had left, so the server may have acted on it."""


class TimedOut(Interrupted):
    def __init__(self, host: str, seconds: float) -> None:
        super().__init__(f"{host} timed out: it sent nothing for {seconds:g} s, which --timeout can raise.")


class Refusal(RemoteError):
    """An HTTP response that is no success, or carries no MCP."""

    trouble = Trouble.REFUSAL

    def __init__(self, response: httpx2.Response, body: bytes, secrets: Iterable[str]) -> None:
        self.status, self.body = response.status_code, body
        message = messages.parse(body)
        self.reply = message if message and isinstance(messages.dig(message.error, "code"), int) else None
        """The JSON-RPC error in the body."""
        self.code = messages.dig(self.reply.error, "code") if self.reply else None
        text = f"{response.url.netloc.decode()} answered HTTP {self.status} {response.reason_phrase}".rstrip()
        super().__init__(" ".join([f"{text}{self._quoted(response, secrets)}.", *self._advice(response)]))

    def _quoted(self, response: httpx2.Response, secrets: Iterable[str]) -> str:
        said, form = self.body.decode(errors="replace"), ""
        if self.reply:
            said = str(messages.dig(self.reply.error, "message"))
        elif "html" in response.headers.get("content-type", "") or said.lstrip().startswith("<"):
            title = _TITLE.search(said)
            said, form = unescape(title[1]) if title else "", " with an HTML page"
        for secret in secrets:  # Servers like to quote the key that they refuse.
            if len(secret) >= _SHORTEST_SECRET_CHARS:
                said = said.replace(secret, "…")
        said = "".join(filter(str.isprintable, " ".join(said.split())[:_EXCERPT_CHARS]))
        return f'{form}: "{said}"' if said else form

    def _advice(self, response: httpx2.Response) -> Iterable[str]:
        if response.is_success:
            yield "That is no MCP reply. Check the URL."
        if response.next_request:
            elsewhere = public_form(response.next_request.url)
            yield f"The redirect to {elsewhere} is not followed. If that is the server, give that URL."
        if self.status in _ADVICE:
            yield _ADVICE[self.status]
        if wait := response.headers.get("retry-after", "")[:_EXCERPT_CHARS]:
            yield f"Try again in {wait} s." if wait.isdecimal() else f"Try again after {wait}."


def public_form(url: httpx2.URL) -> str:
    """Without the password and the query."""
    return str(url.copy_with(userinfo=b"", query=None, fragment=None))


def network_error(error: BaseException, host: str, seconds: float | None) -> RemoteError:
    """`error` is httpx2's. Its own text is used only where it cannot quote the request."""
    root = error
    while not isinstance(root, OSError) and (earlier := root.__cause__ or root.__context__):
        root = earlier
    cause = root.strerror or str(root) if isinstance(root, OSError) else type(error).__name__
    match error:
        case _ if isinstance(root, ssl.SSLCertVerificationError):
            reason = getattr(root, "verify_message", None) or root
            return RemoteError(
                f"The certificate of {host} is not trusted: {str(reason).rstrip('.')}. "
                "Add its authority to the system's store, or name it in SSL_CERT_FILE."
            )
        case httpx2.ConnectTimeout():
            return RemoteError(f"Cannot connect to {host}: the attempt timed out.")
        case httpx2.ConnectError():
            return RemoteError(f"Cannot connect to {host}: {cause}.")
        case httpx2.ProxyError():
            return RemoteError(f"The network proxy refused a connection to {host}: {error}.")
        case httpx2.TimeoutException():
            return TimedOut(host, seconds or 0)
        case httpx2.RemoteProtocolError():
            return Interrupted(f"The connection to {host} ended without a whole HTTP reply.")
    return Interrupted(f"The connection to {host} broke: {cause}.")
