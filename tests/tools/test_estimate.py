"""Without the vocabulary, the estimate must stay near tiktoken's count. None of these texts was fitted on."""

import base64
import inspect
import json
import random
import socket
import uuid

import pytest

from mcp_cache_proxy.support import tokens
from mcp_cache_proxy.support.errors import UserError
from tests.relay.ends import ends, text_result
from tests.tools.measures import count, cut_to_tokens, orders, prose


def drawn(choices, number, between=""):
    return between.join(random.Random(3).choices(choices, k=number))


def characters(first, last):
    return [chr(point) for point in range(first, last + 1)]


def noise():
    return random.Random(4).randbytes(20_000)


def numbers():
    rng = random.Random(5)
    return [[rng.randrange(10), rng.random(), -rng.randrange(10**6)] for _ in range(1000)]


TEXTS = {
    "English": lambda: prose(600),
    "English in capitals": lambda: prose(600).upper(),
    "German": lambda: "Die Hafenmeisterin prüfte gestern sämtliche Frachtpapiere, bevor das Schiff auslief. " * 300,
    "Dutch": lambda: "De havenmeester controleerde gisteren alle vrachtbrieven voordat het schip vertrok. " * 300,
    "Finnish": lambda: "Satamamestari tarkasti eilen kaikki rahtikirjat ennen kuin laiva lähti merelle. " * 300,
    "Polish": lambda: "Kapitan portu sprawdził wczoraj wszystkie listy przewozowe przed wypłynięciem. " * 300,
    "Swahili": lambda: "Mkuu wa bandari alikagua hati zote za mizigo kabla meli haijaondoka. " * 300,
    "Welsh": lambda: "Gwiriodd yr harbwrfeistr yr holl bapurau ddoe cyn i'r llong hwylio o'r porthladd. " * 300,
    "Ukrainian": lambda: "Начальниця порту вчора перевірила всі накладні, перш ніж судно відпливло. " * 300,
    "Greek": lambda: "Η λιμενάρχης έλεγξε χθες όλα τα φορτωτικά έγγραφα πριν αποπλεύσει το πλοίο. " * 300,
    "Arabic": lambda: "فحص مدير الميناء أمس جميع أوراق الشحن قبل أن تغادر السفينة. " * 300,
    "Hebrew": lambda: "מנהלת הנמל בדקה אתמול את כל מסמכי המטען לפני שהאונייה הפליגה. " * 300,
    "Hindi": lambda: "बंदरगाह के अधिकारी ने कल जहाज़ के रवाना होने से पहले सारे काग़ज़ात जाँचे। " * 300,
    "Thai": lambda: "เมื่อวานนายท่าตรวจเอกสารสินค้าทั้งหมดก่อนที่เรือจะออกจากท่า " * 300,
    "figures": lambda: "".join(f"Crate {n} left on 2026-03-04 at 09:15, {n * 37 % 991} kg.\n" for n in range(600)),
    "CSV": lambda: "\n".join(",".join(map(str, order.values())) for order in orders(400)),
    "source": lambda: inspect.getsource(pytest.MonkeyPatch),
    "JSON": lambda: json.dumps(orders(300)),
    "compact JSON": lambda: json.dumps(orders(300), separators=(",", ":")),
    "indented JSON": lambda: json.dumps(orders(300), indent=2),
    "JSON in JSON": lambda: json.dumps(json.dumps(json.dumps(orders(300)))),
    "JSON numbers": lambda: json.dumps(numbers()),
    "JSON digits": lambda: "[" + drawn("0123456789", 9000, ",") + "]",
    "JSON letters": lambda: json.dumps([{letter: [letter]} for letter in drawn("abcdefxy", 3000)]),
    "JSON ids": lambda: json.dumps([str(uuid.UUID(bytes=noise()[at : at + 16])) for at in range(0, 8000, 16)]),
    "JSON escapes": lambda: json.dumps(drawn(characters(0x4E00, 0x9FA5), 4000)),
    "base64": lambda: base64.b64encode(noise()).decode(),
    "base64 in lines": lambda: base64.encodebytes(noise()).decode(),
    "base64 of prose": lambda: base64.b64encode(prose(400).encode()).decode(),
    "base64 of JSON": lambda: base64.urlsafe_b64encode(json.dumps(orders(200)).encode()).decode(),
    "base32": lambda: base64.b32encode(noise()).decode(),
    "hex": lambda: noise().hex(),
    "Chinese": lambda: "港务长昨天在船离港之前检查了所有的货运单据。" * 500,
    "rare Chinese": lambda: drawn(characters(0x3400, 0x4DB5) + characters(0x20000, 0x21000), 5000),
    "Japanese": lambda: "港長は昨日、船が出る前にすべての積荷の書類を確かめた。" * 500,
    "Korean": lambda: drawn(characters(0xAC00, 0xD7A3), 5000, " "),
    "emoji": lambda: drawn(characters(0x1F300, 0x1F5FF), 5000),
}


# One sentence over and over gives the errors of its few words no chance to cancel out.
UNDERCOUNTED = ["German", "Dutch", "Finnish", "Welsh", "rare Chinese", "Korean"]


@pytest.mark.parametrize("kind", TEXTS)
def test_the_estimate_is_within_15_percent(kind):
    text = TEXTS[kind]()
    assert tokens.estimate(text) == pytest.approx(count(text), rel=0.15)


@pytest.mark.parametrize("kind", TEXTS)
def test_the_cautious_estimate_errs_on_the_high_side(kind):
    text = TEXTS[kind]()
    assert (0.95 if kind in UNDERCOUNTED else 1) <= tokens.cautious_estimate(text.encode()) / count(text) < 1.2


def test_a_long_text_is_sampled_all_along():
    text = prose(6000) + TEXTS["Japanese"]() * 9 + TEXTS["JSON"]() * 5
    assert tokens.estimate(text) == pytest.approx(count(text), rel=0.15)


def test_the_shortest_texts():
    assert [tokens.estimate(text) for text in ("", "a", "\ud800")] == [0, 1, 1]


def test_a_download_that_never_ends_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr(tokens, "_DOWNLOAD_SECONDS", 1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        for name, value in {"https_proxy": f"http://127.0.0.1:{silent.getsockname()[1]}", "no_proxy": ""}.items():
            monkeypatch.setenv(name, value)
            monkeypatch.setenv(name.upper(), value)
        monkeypatch.setenv("TIKTOKEN_CACHE_DIR", "")  # So that the download's own setting is undone.
        with pytest.raises(UserError, match="no answer in 1 s"):
            tokens.download_vocabulary(tmp_path)
        silent.settimeout(30)
        silent.accept()[0].close()  # The request has come here, and only here.


@pytest.mark.parametrize(("client", "most"), [("generic", 3000), ("claude-code", 2000)])
def test_one_token_too_many_is_summarised(client, most):
    with ends("--client", client, "--max-tokens", "3000") as both:
        for kind in ("English", "JSON", "base64", "Chinese", "Japanese", "Arabic"):
            over = text_result(cut_to_tokens(TEXTS[kind](), most + 3))
            assert not both.is_untouched("tools/call", {"name": "read"}, over), kind
