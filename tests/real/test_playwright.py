"""Playwright's server and a real Chromium behind the proxy."""

import base64
import io
import json
import re

from PIL import Image

from tests.real import programs
from tests.real.browser import playwright_command, serve_page
from tests.real.material import FOOTER_COLOUR, VOUCHER, shop_page
from tests.real.session import INJECTED_TOOLS, connect, text_of


def pictures(result):
    blocks = [block for block in result["content"] if block["type"] == "image"]
    return [Image.open(io.BytesIO(base64.b64decode(block["data"]))).convert("RGB") for block in blocks]


def shows_footer(picture):
    column = [picture.getpixel((picture.width // 2, y)) for y in range(picture.height)]
    return any(all(abs(a - b) < 20 for a, b in zip(pixel, FOOTER_COLOUR, strict=True)) for pixel in column)


def test_a_ref_found_in_an_oversized_snapshot_can_be_clicked(tmp_path):
    page = shop_page(1300)
    assert len(page) > 1_000_000
    command = [programs.PROXY, *playwright_command(tmp_path)]
    with serve_page(page, tmp_path) as url, connect(command, cwd=tmp_path) as session:
        assert session.tools().keys() > {"browser_snapshot", *INJECTED_TOOLS}
        session.call("browser_navigate", url=url)

        summary = session.call("browser_snapshot")
        assert len(json.dumps(summary)) < 10_000
        assert len(session.read_back(summary)) > 1_000_000

        hits = session.search(summary, "redeem voucher")
        assert len(hits) < 10_000
        button = re.search(rf"{VOUCHER}.*?\[ref=(\w+)\]", hits)
        assert button, hits

        session.call("browser_click", target=button[1])
        assert "Redeemed" in text_of(session.call("browser_evaluate", function="() => document.title"))


def test_a_full_page_screenshot_is_shrunk_and_read_in_tiles(tmp_path):
    command = [programs.PROXY, "--client", "claude-desktop", *playwright_command(tmp_path)]
    with serve_page(shop_page(70), tmp_path) as url, connect(command, cwd=tmp_path) as session:
        session.call("browser_navigate", url=url)
        summary = session.call("browser_take_screenshot", fullPage=True)
        replies = list(session.chunks(summary, image=True))

    (saved,) = tmp_path.rglob("*.png")
    with Image.open(saved) as original:
        width, height = original.size
    assert height > 8000

    for reply in [summary, *replies]:
        assert len(json.dumps(reply)) < 1_048_576
        assert pictures(reply)
        assert all(max(picture.size) <= 2000 for picture in pictures(reply))

    tiles = [tile for reply in replies for tile in pictures(reply)]
    assert {tile.width for tile in tiles} == {width}
    assert sum(tile.height for tile in tiles) >= height
    assert shows_footer(tiles[-1])
    assert not shows_footer(tiles[0])
