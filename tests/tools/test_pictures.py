"""Pictures reach the model as pictures, in a size that the client takes."""

import base64
import io
import json
import random

import pytest
from PIL import ExifTags, Image

from tests.support.wire import cli, proxy, response_id, text_of
from tests.tools.library import Agent, blocks


def encoded(image, kind="PNG"):
    out = io.BytesIO()
    image.save(out, kind)
    return base64.b64encode(out.getvalue()).decode()


def noise(width, height):
    return Image.frombytes("RGB", (width, height), random.Random(0).randbytes(width * height * 3))


def pictures(result):
    blocks = [block for block in result["content"] if block["type"] == "image"]
    return [Image.open(io.BytesIO(base64.b64decode(block["data"]))) for block in blocks]


def image_result(image):
    return {
        "content": [
            {"type": "text", "text": "Taken."},
            {"type": "image", "data": encoded(image), "mimeType": "image/png"},
        ]
    }


@pytest.mark.parametrize(
    "wrap",
    [str, lambda data: f"![shot](data:image/png;base64,{data})", lambda data: json.dumps({"ok": True, "png": data})],
    ids=["bare", "data url", "field"],
)
def test_base64_in_text_becomes_an_image_block(wrap):
    image = noise(200, 150)
    with proxy() as client:
        summary = client.call("read", text=wrap(encoded(image)))
    assert pictures(summary)[0].tobytes() == image.tobytes()
    assert "iVBOR" not in text_of(summary)


def test_a_picture_within_the_limits_is_untouched():
    result = image_result(noise(600, 400))
    with proxy() as client:
        assert client.call("read", result=result) == result


def test_the_tiles_of_a_tall_page_cover_it_at_full_size():
    page = Image.linear_gradient("L").resize((1000, 9000)).convert("RGB")
    with proxy() as client:
        summary = client.call("read", result=image_result(page))
        assert "Taken." in text_of(summary)
        assert pictures(summary)[0].size == (1000, 1568)
        rebuilt = Image.new("RGB", page.size)
        for number in range(6):
            tile = client.call("get_chunk", response_id=response_id(summary), chunk_number=number, image=True)
            rebuilt.paste(pictures(tile)[0], (0, number * 1520))
        assert client.call("get_chunk", response_id=response_id(summary), chunk_number=6, image=True)["isError"]
    assert rebuilt.tobytes() == page.tobytes()


def test_a_heavy_picture_is_shrunk_and_its_original_stored():
    result = image_result(noise(1200, 900))
    with proxy(client="claude-ai") as client:
        summary = client.call("read", result=result)
    assert len(json.dumps(summary)) < 900_000
    assert pictures(summary)[0].width >= 600
    assert json.loads(cli("show", response_id(summary), "--wire").stdout)["result"] == result


def two_tone(width, height):
    """Dark on the left, light on the right, and too grainy to compress."""
    grain = noise(width, height).convert("L").point(lambda value: value // 4)
    grain.paste(grain.crop((0, 0, width // 2, height)).point(lambda value: value + 170), (width // 2, 0))
    return grain


def shrunk(image, kind, **options):
    image.save(out := io.BytesIO(), kind, **options)
    block = {"type": "image", "mimeType": f"image/{kind.lower()}", "data": base64.b64encode(out.getvalue()).decode()}
    with Agent(max_bytes=100_000) as agent:
        reply = agent.give(blocks(block))
    assert response_id(reply)
    return pictures(reply)[0].convert("L").resize((2, 2))


def test_a_shrunk_photo_stands_upright():
    (exif := Image.Exif())[ExifTags.Base.Orientation] = 6
    seen = shrunk(two_tone(1200, 800), "JPEG", exif=exif)
    assert max(seen.getpixel((0, 0)), seen.getpixel((1, 0))) < 80 < min(seen.getpixel((0, 1)), seen.getpixel((1, 1)))


def test_a_shrunk_picture_of_sixteen_bits_keeps_its_tones():
    seen = shrunk(two_tone(600, 400).convert("I").point(lambda value: value * 256).convert("I;16"), "PNG")
    assert 10 < seen.getpixel((0, 0)) < 80 < seen.getpixel((1, 0)) < 230


def test_a_picture_that_was_sent_twice_comes_once(agent):
    result = image_result(noise(200, 150))
    assert len(pictures(agent.give(result | {"structuredContent": {"png": result["content"][1]["data"]}}))) == 1
