"""The requests that are under way, and the rule that each gets exactly one answer."""

import codecs
import itertools
import threading
import time
from collections import deque
from collections.abc import Callable
from http import HTTPStatus

import msgspec
from msgspec import Raw

from mcp_cache_proxy.protocol import messages
from mcp_cache_proxy.protocol.messages import Message, RequestId
from mcp_cache_proxy.support import jsontext, log
from mcp_cache_proxy.support.cancellation import Cancellation
from mcp_cache_proxy.support.jsontext import Buffer
from mcp_cache_proxy.transport.remote import TROUBLE_KEY
from mcp_cache_proxy.transport.remote.failures import Interrupted, Refusal, RemoteError

SUBSCRIPTION = "subscriptions/listen"

_INTERNAL_ERROR = -32603
_CALL_SECONDS = 600.0
_PROMPT_SECONDS = 30.0
"""For what a healthy server answers at once."""
_PROMPT_METHODS = ("initialize", "server/discover", "ping")
_LINGER_SECONDS = 1.0
"""A stream is read to its end after its answer, so that the connection can be used again. Some never end."""
_own_ids = itertools.count(1)


class Exchange:
    """One line on its way to the server: a message, or a batch of them."""

    def __init__(self, line: Buffer, timeout_seconds: float | None, own: bool = False) -> None:
        """An `own` request gets a new id, and its answer is kept from the client."""
        if own:
            line = messages.replace_at(line, ("id",), f"mcp-cache-http-{next(_own_ids)}")
        self.body, self.own = bytes(line).rstrip(b"\r\n"), own
        single = messages.parse(self.body)
        members = [single] if single else [message for _, message in _batch(self.body)]
        self.is_batch = not single and bool(members)
        self.method = (single.method or "") if single else ""
        self.params = single.params if single else Raw()
        revision = messages.dig(self.params, "_meta", messages.SPEC_META + "protocolVersion")
        self.revision = revision if isinstance(revision, str) else None
        """The one that the message itself names, as each does from 2026-07-28."""
        self.unanswered = {member.id for member in members if member.method and member.id is not None}
        self.is_request = bool(self.unanswered)
        self.is_response = bool(single and not single.method)
        self.silence_seconds = None if self.method == SUBSCRIPTION else timeout_seconds or self._usual_seconds()
        self.cancellation = Cancellation()
        self.sent = threading.Event()
        """Set once the next line may follow."""
        self.settled = threading.Event()
        """Set once it is answered, cancelled or over."""
        self.on_result: Callable[[Message, Buffer], Buffer] = lambda _, line: line
        """Sees a successful answer before the client does, and gives the line to pass on."""

    def _usual_seconds(self) -> float:
        prompt = not self.is_request or self.method in _PROMPT_METHODS or self.method.endswith("/list")
        return _PROMPT_SECONDS if prompt else _CALL_SECONDS


class Exchanges:
    def __init__(self, deliver: Callable[[Buffer], None]) -> None:
        self._deliver = deliver
        self._waiting: dict[RequestId | None, Exchange] = {}
        self._lingering: deque[tuple[float, Cancellation]] = deque()
        self._lock = threading.Lock()

    def expect(self, exchange: Exchange) -> None:
        with self._lock:
            for request_id in exchange.unanswered:
                self._waiting[request_id] = exchange
            while self._lingering and self._lingering[0][0] < time.monotonic():
                self._lingering.popleft()[1].cancel()

    def cancel(self, request_id: object) -> Exchange | None:
        """Stop waiting for a request, and hang up on it."""
        exchange = self._claim(request_id) if isinstance(request_id, RequestId) else None
        if exchange and not exchange.unanswered:
            exchange.cancellation.cancel()
            exchange.settled.set()
        return exchange

    def take(self, data: bytearray, asked: Exchange | None = None) -> bool:
        """Pass on what the server sent, on the stream of `asked` if any. False if it is not JSON-RPC."""
        line = _as_line(data)
        if message := messages.parse(line):
            return self._take_message(message, line, asked)
        members = _batch(line)
        answered = [self._waiting.get(message.id) for _, message in members if not message.method]
        if not any(exchange and exchange.is_batch for exchange in answered):
            # The client sent no batch, so it may not understand one.
            taken = [self._take_message(message, raw + b"\n", None) for raw, message in members]
            return any(taken)
        claimed = [self._claim(message.id) for _, message in members if not message.method]
        self._deliver(line)
        for exchange in filter(None, claimed):
            self._settle(exchange)
        return True

    def fail(self, exchange: Exchange, error: RemoteError) -> None:
        """Answer what is still unanswered: with the server's own JSON-RPC error if it gave one, or else with ours."""
        if isinstance(error, Refusal) and error.reply:
            if error.reply.id in exchange.unanswered:
                self.take(bytearray(error.body), exchange)
            elif error.status == HTTPStatus.BAD_REQUEST:  # Clients choose a revision by its code.
                self._answer_all(exchange, messages.dig(error.reply.error))
        if not exchange.is_request:
            log.log(f"a message was not delivered. {error}")
        elif exchange.unanswered:
            text = str(error)
            if isinstance(error, Interrupted) and exchange.method == "tools/call":
                text += " The call may have run, so it was not sent again."
            log.debug(text)
            data = {TROUBLE_KEY: error.trouble}
            self._answer_all(exchange, {"code": _INTERNAL_ERROR, "message": f"mcp-cache: {text}", "data": data})

    def _take_message(self, message: Message, line: Buffer, asked: Exchange | None) -> bool:
        if message.method:
            self._deliver(line)
        elif not (message.result or message.error):
            return False
        elif exchange := self._claim(message.id):
            if message.result:
                line = exchange.on_result(message, line)
            if not exchange.own:
                self._deliver(line)
            self._settle(exchange)
        elif (
            message.id is None and asked and isinstance(error := messages.dig(message.error), dict) and "code" in error
        ):
            self._answer_all(asked, error)
        else:
            log.debug("dropped an answer that no request is waiting for")
            return message.id is not None
        return True

    def _answer_all(self, exchange: Exchange, error: object) -> None:
        claimed = [request_id for request_id in tuple(exchange.unanswered) if self._claim(request_id)]
        replies = [{"jsonrpc": "2.0", "id": request_id, "error": error} for request_id in claimed]
        if replies and not exchange.own:
            self._deliver(f"{jsontext.dumps(replies if exchange.is_batch else replies[0])}\n".encode())
        self._settle(exchange)

    def _claim(self, request_id: RequestId | None) -> Exchange | None:
        """Only one caller gets the right to answer."""
        with self._lock:
            if exchange := self._waiting.pop(request_id, None):
                exchange.unanswered.discard(request_id)
            return exchange

    def _settle(self, exchange: Exchange) -> None:
        if not exchange.unanswered:
            exchange.settled.set()
            self._lingering.append((time.monotonic() + _LINGER_SECONDS, exchange.cancellation))


def _batch(data: Buffer) -> list[tuple[bytes, Message]]:
    try:
        members = map(bytes, jsontext.loads(data, list[Raw]))
    except ValueError:
        return []
    return [(member, message) for member in members if (message := messages.parse(member))]


def _as_line(data: bytearray) -> bytearray:
    """The same bytes on one line, with its line feed."""
    if data.startswith(codecs.BOM_UTF8):
        del data[: len(codecs.BOM_UTF8)]
    while data.endswith((b"\r", b"\n")):
        data.pop()
    if b"\n" in data or b"\r" in data:
        try:
            msgspec.json.decode(data, type=Raw)
        except ValueError, RecursionError:  # A line break may be inside a string, where it is data.
            data = bytearray(jsontext.repair(data.decode(errors="replace")).encode())
        data = data.translate(None, b"\r\n")
    data += b"\n"
    return data
