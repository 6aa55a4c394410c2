"""Every place that a summary or a reply prints is an address, in every format."""

import contextlib
import json
import random
import re

import pytest

from mcp_cache_proxy import ResultCache
from mcp_cache_proxy.support.errors import UserError
from tests.support.fixtures import SAMPLES
from tests.support.payloads import FORMATS, payload

PLACE = r"""(?x)
    (?: part\ \d+\ )?
    (?: lines?\ \d+ (?:-\d+)? | (?:ref|uid)=\w+ | (?<![^\s]) \$ (?: \.\w+ | \[\d+\] | \["[^"]*"\] )+ )
"""
TEXTS = {kind: [payload(kind, 20_000)] for kind in FORMATS}
TEXTS |= {path.name: [path.read_text()] for path in sorted(SAMPLES.iterdir())}
TEXTS |= {f"{kind} in a string": [json.dumps({"file": payload(kind, 9000)})] for kind in ("source", "csv", "html")}
TEXTS |= {
    "several blocks": [payload(kind, 5000, seed) for seed, kind in enumerate(("json", "json", "log", "markdown"))]
}


def words(text):
    return set(re.findall(r"[^\W_]+", re.sub(r"\\[nt]", " ", text).lower()))


@pytest.mark.parametrize("kind", TEXTS)
def test_every_place_of_a_hit_reads_back_and_holds_the_match(over, kind):
    ask = over(*TEXTS[kind])
    seen = sorted(word for word in words(ask("read: all").render()) if word.isalpha() and len(word) > 4)
    for word in seen[:: len(seen) // 6 + 1]:
        for page in (ask(word), ask(word, limit=4, context_lines=0), ask(rf"/\b{word}\b/i", limit=4)):
            for hit in page.hits:
                read = ask(f"read: {hit.where}", most_chars=10**6)
                assert read.hits, f"{hit.where}: {read.render()}"
                assert hit.match or word in read.render().lower(), f"{word} is not at {hit.where}"


@pytest.mark.parametrize("kind", TEXTS)
def test_every_place_in_a_summary_or_a_reply_is_taken(over, kind, tmp_path):
    with ResultCache(cache_dir=tmp_path, max_tokens=2000) as cache:
        result = {"content": [{"type": "text", "text": text} for text in TEXTS[kind]]}
        printed = [cache.shrink(result, find=find) for find in (None, "jq: (", "the", "case | order")]
    texts = [block["text"] for reply in printed if reply is not result for block in reply["content"]]
    ask = over(*TEXTS[kind])
    places = {place for text in texts for place in re.findall(PLACE, text)}
    own = set(re.findall(r"line \d+", "".join(TEXTS[kind])))
    assert not [place for place in places - own if not ask(f"read: {place}").hits]


PIECES = [
    *"$.[]\"'\\/|*?>#:,-·›… \0",
    "part ",
    "line ",
    "lines ",
    "ref=",
    "uid=",
    "e1",
    "0",
    "1",
    "9" * 20,
    "..",
    "10:00",
    "²",
]


@pytest.mark.parametrize("kind", FORMATS)
def test_no_typing_breaks_read_or_a_search(over, kind):
    ask, rng = over(payload(kind, 3000)), random.Random(kind)
    for typed in ["part 1 " * 1400, *("".join(rng.choices(PIECES, k=rng.randint(1, 7))) for _ in range(150))]:
        for mode in ("read", "text"):
            with contextlib.suppress(UserError):
                assert ask(typed, mode).render(), typed
