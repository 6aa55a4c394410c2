"""What the proxy has no reason to change arrives byte for byte, in order."""

import json
import random
import threading
import time

import pytest

from tests.relay.ends import LARGE, ends, line, strictly, text_result
from tests.support.wire import MCP_CACHE, Client, proxy, response_id, text_of

pytestmark = pytest.mark.posix

ODD_LINES = [
    b"Server v1.2 listening on stdio\n",
    b"\n",
    b"\r\n",
    b"   \t \n",
    b"null\n",
    b"42\n",
    b"{}\n",
    b"[]\n",
    b'{"jsonrpc":"2.0","id":1,"result":\n',
    b'\xef\xbb\xbf{"jsonrpc":"2.0","method":"hello"}\n',
    b'{"jsonrpc":"2.0","method":"crlf"}\r\n',
    b'{"jsonrpc":"2.0",\r"method":"cr"}\n',
    '{"jsonrpc":"2.0","method":"m","params":{"t":"a\u2028b\u2029c\x85d"}}\n'.encode(),
    b'{"jsonrpc":"2.0","method":"m","params":{"t":"\xff\xfe\xc3"}}\n',
    b'{"jsonrpc":"2.0","method":"m","params":{"t":"\\ud800 \\u00e9 \\/"}}\n',
    b'{"jsonrpc":"2.0","method":"m","params":{"t":"a\x00b"}}\n',
    b'{"jsonrpc":"2.0","method":"m","params":[NaN,-Infinity,1.0,1E2,-0,1e999,12345678901234567890123]}\n',
    b'{"jsonrpc":"2.0","method":"m","method":"n","extra":null}\n',
    b'{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"Parse error"}}\n',
    b'{"jsonrpc":"2.0","id":{"a":1},"method":"tools/call"}\n',
    b'{"jsonrpc":"2.0","id":true,"method":7}\n',
    b'{"jsonrpc":"2.0","id":"a","method":"tools/call","params":"read"}\n',
    b'{"jsonrpc":"2.0","id":"b","method":"tools/call","params":{"name":["read"],"_meta":3}}\n',
    b'{"jsonrpc":"2.0","id":"c","method":"initialize","params":{"clientInfo":"me"}}\n',
    b'{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":[1]}}\n',
    b'{"jsonrpc":"2.0","method":"notifications/tasks","params":{"taskId":{},"result":7}}\n',
    b'{"jsonrpc":"2.0","method":"notifications/tasks"}\n',
    b'[{"jsonrpc":"2.0","id":8,"method":"tools/list"},{"jsonrpc":"2.0","id":9,"method":"ping"}]\n',
]


def random_line(rng):
    match rng.randrange(6):
        case 0:
            return rng.randbytes(rng.randrange(300)).replace(b"\n", b"") + b"\n"
        case 1:
            size = rng.choice([10, 4096, 65_535, 65_536, 200_000])
            return line(method="notifications/message", params={"data": "x" * (size - rng.randrange(90))})
        case 2:  # A call and its answer, of a size at which the proxy must look and then let it pass.
            request_id = rng.choice([rng.randrange(5), str(rng.randrange(5))])
            call = line(id=request_id, method="tools/call", params={"name": "read"})
            return call + line(result=text_result("those " * rng.choice([1, 4000])), id=request_id)
        case 3:
            damaged = bytearray(rng.choice(ODD_LINES)[:-1] or b"x")
            damaged[rng.randrange(len(damaged))] = rng.choice(b'"\\{}[]\x00\xff')
            return bytes(damaged) + b"\n"
    return rng.choice(ODD_LINES)


@pytest.mark.parametrize("seed", range(6))
def test_any_stream_cut_anywhere_arrives_identical(seed):
    """The server is `cat`, so the stream crosses the proxy in both directions."""
    rng = random.Random(seed)
    sent = b"".join(random_line(rng) for _ in range(150)) + b'{"method":"last"}' * (seed % 2)

    def feed():
        start = 0
        while start < len(sent):
            size = rng.choice([1, 2, 7, 100, 5000, 70_000])
            client.write(sent[start : start + size])
            start += size
            if rng.random() < 0.2:
                time.sleep(0.001)  # Lets the proxy see the cut.

    with Client([MCP_CACHE, "cat"]) as client:
        feeder = threading.Thread(target=feed)
        feeder.start()
        seen = [client.read() for _ in range(sent.count(b"\n"))]
        feeder.join()
        client.process.stdin.close()
        if not sent.endswith(b"\n"):
            seen.append(client.read().removesuffix(b"\n"))
        assert b"".join(seen) == sent
        assert "internal" not in client.stderr


def test_odd_lines_pass_in_both_directions():
    with ends() as both:
        assert [both.to_server(odd) for odd in ODD_LINES] == ODD_LINES
        assert [both.to_client(odd) for odd in ODD_LINES] == ODD_LINES


def test_a_line_has_no_length_limit():
    long = line(method="notifications/message", params={"data": "x" * 30_000_000})
    with ends() as both:
        assert (both.to_server(long) == long, both.to_client(long) == long) == (True, True)


def test_a_batch_passes_even_with_an_oversized_result():
    calls = b'[{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"read"}}]\n'
    replies = b"[%s]\n" % line(id=1, result=text_result(LARGE)).strip()
    with ends() as both:
        assert both.to_server(calls) == calls
        assert both.to_client(replies) == replies


@pytest.mark.parametrize("method", ["resources/read", "prompts/get", "completion/complete"])
def test_only_tool_results_are_summarised(method):
    with ends() as both:
        assert both.is_untouched(method, {"name": "read"}, text_result(LARGE))


def test_ids_of_each_type_are_kept_apart():
    ids = [0, "0", 1, "1", "", -1, 2**53 + 1, 2**70, "é\u2028"]
    with ends() as both:
        for request_id in ids:
            is_call = not isinstance(request_id, str) or len(request_id) != 1
            both.to_server(line(id=request_id, method="tools/call" if is_call else "ping", params={"name": "read"}))
        for request_id in reversed(ids):
            sent = line(result=text_result(LARGE), id=request_id)
            seen = both.to_client(sent)
            assert repr(strictly(seen)["id"]) == repr(request_id)
            assert (seen == sent) == (request_id in ("0", "1"))


def test_an_id_inside_the_result_is_not_the_replys():
    with ends() as both:
        both.to_server(line(id=1, method="tools/call", params={"name": "read"}))
        both.to_server(line(id=2, method="ping"))
        sent = line(result={"id": 1} | text_result(LARGE), id=2)
        assert both.to_client(sent) == sent


def test_a_request_from_the_server_may_share_an_id_with_a_call():
    with ends() as both:
        both.to_server(line(id=0, method="tools/call", params={"name": "read"}))
        question = line(id=0, method="sampling/createMessage", params={"messages": [LARGE]})
        answer = line(id=0, result=text_result(LARGE))
        assert both.to_client(question) == question
        assert both.to_server(answer) == answer
        assert response_id(strictly(both.to_client(answer))["result"])


def test_progress_arrives_before_the_summary():
    steps = [line(method="notifications/progress", params={"progressToken": "p", "progress": n}) for n in range(20)]
    call = line(id=1, method="tools/call", params={"name": "read", "_meta": {"progressToken": "p"}})
    with ends() as both:
        assert both.to_server(call) == call
        both.server.write(b"".join(steps) + line(id=1, result=text_result(LARGE)))
        assert [both.client.read() for _ in steps] == steps
        assert response_id(strictly(both.client.read())["result"])


def test_cancellation_reaches_the_server_and_a_late_answer_does_no_harm():
    cancel = line(method="notifications/cancelled", params={"requestId": 1, "reason": "user"})
    with ends() as both:
        both.to_server(line(id=1, method="tools/call", params={"name": "read"}))
        assert both.to_server(cancel) == cancel
        assert json.loads(both.to_client(line(id=1, result=text_result(LARGE))))["id"] == 1
        assert both.is_quiet()


def test_many_calls_in_flight_each_get_their_own_answer():
    rng = random.Random(1)
    with proxy() as client:
        texts = {}
        for number in range(200):
            text = f"answer {number}\n" + LARGE * (number % 20 == 0)
            arguments = {"text": text, "sleep": rng.random() / 4}
            texts[client.send("tools/call", {"name": "read", "arguments": arguments})] = text
        replies = [json.loads(client.read()) for _ in texts]
        results = {reply["id"]: reply["result"] for reply in replies}
        for request_id, text in texts.items():
            result = results[request_id]
            assert (client.read_back(response_id(result)) if LARGE in text else text_of(result)) == text
