"""A made-up shop page, as heavy as real ones: mostly product cards, and a script that talks of payment."""

import itertools
import random
from collections.abc import Iterator

_MAKES = ("Alder", "Brook", "Cairn", "Dune", "Ember", "Fjord", "Gale", "Heath", "Isle", "Juniper", "Kestrel")
_MATERIALS = ("oak", "linen", "copper", "slate", "wool", "glass", "cork", "steel", "clay")
_DEPARTMENTS = {
    "Kitchen": ("kettle", "ladle", "mixing bowl", "bread bin"),
    "Lighting": ("desk lamp", "lantern", "pendant"),
    "Garden": ("trowel", "planter", "bird bath"),
    "Office": ("letter tray", "pen cup", "bookend"),
}
_PRAISE = ("Ages well.", "Made in small batches.", "Easy to clean.", "Ships flat.", "Mended free for ten years.")

_CHECKOUT = """<section id="checkout"><h2>Checkout</h2>
<form id="card" action="/pay/card" method="post"><h3>Card payment</h3>
<label>Card number <input name="card_number" required></label><label>Expiry <input name="expiry"></label>
<button>Pay now</button></form>
<form id="transfer" action="/pay/transfer" method="post"><h3>Payment by bank transfer</h3>
<p>Orders ship once the money arrives, usually in two working days.</p>
<label>IBAN <input name="iban" required></label><button>Send the details</button></form>
<form id="voucher" action="/pay/voucher" method="post"><h3>Payment with a gift voucher</h3>
<label>Code <input name="voucher_code"></label><button>Redeem</button></form></section>
"""


def shop_page(size_bytes: int = 1_300_000, seed: int = 0) -> str:
    rng, numbers = random.Random(seed), itertools.count(1000)
    script = "".join(f'track("payment",{number});' for number in range(min(3000, size_bytes // 400)))
    top = (
        f'<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8"><title>Harbour Goods</title>\n'
        f"<script>function track(){{}}{script}</script></head>\n<body><h1>Harbour Goods</h1>\n"
    )
    each = (size_bytes - len(top) - len(_CHECKOUT)) // len(_DEPARTMENTS)
    sections = ["".join(_department(name, each, rng, numbers)) for name in _DEPARTMENTS]
    return f"{top}{''.join(sections)}{_CHECKOUT}</body></html>\n"


def _department(name: str, size_bytes: int, rng: random.Random, numbers: Iterator[int]) -> Iterator[str]:
    yield f'<section id="{name.lower()}"><h2>{name}</h2><ul class="grid grid--four-up">\n'
    while size_bytes > 0:
        number, title = next(numbers), " ".join(map(rng.choice, (_MAKES, _MATERIALS, _DEPARTMENTS[name])))
        card = (
            f'<li class="card card--product grid__cell" data-sku="HG-{number}" data-list="{name.lower()}">'
            f'<img class="card__image lazy" src="/images/{number}.webp" width="320" height="240" alt="">'
            f'<h4 class="card__title"><a class="card__link" href="/products/{number}">{title}</a></h4>'
            f'<p class="card__blurb">{" ".join(rng.sample(_PRAISE, 2))}</p>'
            f'<p class="card__price"><span class="money">${rng.randrange(5, 200)}.{rng.choice(("00", "50"))}</span></p>'
            f'<button class="button button--small" value="{number}">Add to basket</button></li>\n'
        )
        size_bytes -= len(card)
        yield card
    yield "</ul></section>\n"
