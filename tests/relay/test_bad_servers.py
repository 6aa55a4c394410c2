"""An oversized result is stored and searchable however badly it is written, and what replaces it is valid."""

import base64
import json
import struct
import sys
import zlib

import pytest

from tests.relay.ends import LARGE, ends, strictly, text_result
from tests.support.wire import SERVER, proxy, response_id, text_of

pytestmark = pytest.mark.posix

CALL = {"name": "read"}


def flawed(text=b"", block=b"", result=b"", envelope=b"", ending=b"\n", body=LARGE):
    content = b'[{"type":"text","text":"%s%s"%s}]' % (json.dumps(body)[1:-1].encode(), text, block)
    return b'{"jsonrpc":"2.0","result":{"content":%s%s},"id":@ID@%s}%s' % (content, result, envelope, ending)


def nested(depth):
    return b"[" * depth + b"]" * depth


FLAWS = {
    "crlf": {"ending": b"\r\n"},
    "invalid UTF-8": {"text": b"\xff\xfe caf\xe9 \xed\xa0\x80 \xf0\x9f"},
    "invalid UTF-8 in _meta": {"result": b',"_meta":{"\xff":"\xe9"}'},
    "lone surrogates": {"text": rb"\ud83d \udc00 \\ud800 \ud83d\ude00 \ud83d"},
    "lone surrogate in _meta": {"result": rb',"_meta":{"\udc00":"\ud800"}'},
    "NaN": {"result": b',"structuredContent":{"a":NaN,"b":[Infinity,-Infinity]}'},
    "NaN in _meta": {"result": b',"_meta":{"took":NaN}'},
    "number beyond a double": {"result": b',"structuredContent":{"a":1e999}'},
    "integer of 5,000 digits": {"result": b',"structuredContent":{"a":%s}' % (b"7" * 5000)},
    "escaped NUL": {"text": rb"a\u0000b"},
    "raw NUL": {"text": b"a\x00b\x1b[0m\tc"},
    "nulls": {"block": b',"annotations":null', "result": b',"isError":null,"_meta":null,"structuredContent":null'},
    "extra envelope keys": {"envelope": b',"error":null,"took":3'},
    "deep text": {"text": nested(100_000)},
    **{f"{n} levels": {"result": b',"structuredContent":{"a":%s}' % nested(n)} for n in (300, 985, 5000, 100_000)},
    "deep _meta": {"result": b',"_meta":{"a":%s}' % nested(100_000)},
}


@pytest.mark.parametrize("flaw", FLAWS)
def test_a_flawed_result_is_stored_if_oversized_and_untouched_if_not(flaw):
    with ends() as both:
        seen = both.exchange_line("tools/call", CALL, flawed(**FLAWS[flaw]))[1]
        assert len(seen) < len(LARGE), "it was relayed whole"
        stored = response_id(strictly(seen)["result"])
        for query in ("walrus", "/wal.us/"):
            both.client.send(
                "tools/call", {"name": "query_response", "arguments": {"response_id": stored, "query": query}}
            )
            assert "walrus signs" in text_of(strictly(both.client.read())["result"])
        assert both.client.read_back(stored).startswith(LARGE)
        if len(small := flawed(**FLAWS[flaw], body="small")) < 12_000:
            sent, seen = both.exchange_line("tools/call", CALL, small)
            assert seen == sent


def test_a_flawed_result_is_read_from_disk_by_a_later_proxy():
    every = flawed(text=b"\xff\x00\\ud800", result=b',"structuredContent":[NaN,%s]' % nested(100_000))
    with ends() as both:
        stored = response_id(strictly(both.exchange_line("tools/call", CALL, every)[1])["result"])
        first_reading = both.client.read_back(stored)
    with proxy() as later:
        assert later.read_back(stored) == first_reading


def test_a_banner_does_not_disturb_the_session():
    with ends() as both:
        assert both.to_client(b"\x1b[32mReady!\x1b[0m\n") == b"\x1b[32mReady!\x1b[0m\n"
        assert response_id(both.exchange("tools/call", CALL, text_result(LARGE)))


@pytest.mark.parametrize("body", ["small", LARGE], ids=["small", "oversized"])
def test_a_last_line_without_a_line_feed_is_delivered(body, tmp_path):
    (tmp_path / "line").write_bytes(flawed(ending=b"", body=body))
    with proxy() as client:
        client.send("tools/call", {"name": "read", "arguments": {"line_file": str(tmp_path / "line")}})
        client.process.stdin.close()
        result = json.loads(client.read())["result"]
    with proxy() as later:
        assert (later.read_back(response_id(result)) if body == LARGE else text_of(result)) == body


def test_a_huge_failed_result_stays_a_failure():
    with ends() as both:
        summary = both.exchange("tools/call", CALL, text_result(LARGE * 17, isError=True))
        assert summary["isError"] is True
        assert "walrus signs" in both.client.search(response_id(summary), "walrus")


@pytest.mark.parametrize(("field", "beside"), [("message", b""), ("data", b""), ("message", b'"result":null,')])
def test_a_huge_protocol_error_keeps_its_code_and_is_searchable(field, beside):
    error = json.dumps({"code": -32001, "message": "It failed"} | {field: LARGE * 17}).encode()
    with ends() as both:
        seen = both.exchange_line("tools/call", CALL, b'{"jsonrpc":"2.0","id":@ID@,%s"error":%s}\n' % (beside, error))[
            1
        ]
        assert len(seen) < 11_000
        shortened = strictly(seen)["error"]
        assert shortened["code"] == -32001
        assert "walrus signs" in both.client.search(response_id(text_result(shortened["message"])), "walrus")


def test_results_of_the_wrong_shape_are_relayed():
    shapes = [LARGE, [LARGE], {"content": LARGE}, {"content": None, "x": LARGE}, {"content": [LARGE, 1, None]}]
    with ends() as both:
        assert [both.is_untouched("tools/call", CALL, shape) for shape in shapes] == [True] * len(shapes)


def test_a_flood_on_stderr_passes_through_and_blocks_nothing():
    flood = f'{sys.executable} -c \'print("noise" * 2_000_000)\' >&2; exec "$@"'
    with proxy(server=["sh", "-c", flood, "sh", *SERVER]) as client:
        assert text_of(client.call("read", text="hello")) == "hello"
        assert client.stderr.count("noise") == 2_000_000


def test_a_picture_that_claims_a_billion_pixels_is_refused():
    def section(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = section(b"IHDR", struct.pack(">IIBBBBB", 40_000, 25_000, 8, 2, 0, 0, 0))
    png = b"\x89PNG\r\n\x1a\n" + header + section(b"IDAT", zlib.compress(bytes(1000))) + section(b"IEND", b"")
    image = {"type": "image", "mimeType": "image/png", "data": base64.b64encode(png).decode()}
    with proxy() as client:
        summary = client.call("read", result={"content": [{"type": "text", "text": "A map"}, image]})
        assert [block["type"] for block in summary["content"]] == ["text"]
        assert "pixels" in text_of(summary)
        assert "A map" in text_of(summary)
        assert client.call("get_chunk", response_id=response_id(summary), chunk_number=0, image=True)["isError"]


def test_xml_entities_are_not_expanded(tmp_path):
    (tmp_path / "private").write_text("marzipan")
    entities = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 12))
    outside = f'<!ENTITY outside SYSTEM "{(tmp_path / "private").as_uri()}">'
    items = "<item><name>walrus</name><v>&e11;</v><w>&outside;</w></item>\n" * 3000
    bomb = f'<?xml version="1.0"?>\n<!DOCTYPE r [<!ENTITY e0 "ha">{entities}{outside}]>\n<r>{items}</r>'
    with proxy() as client:
        stored, summary = client.store(bomb)
        replies = summary + client.search(stored, "walrus") + client.search(stored, "$..item[0]")
        assert "walrus" in replies
        assert "hahaha" not in replies
        assert "marzipan" not in replies
        assert client.read_back(stored) == bomb
