"""Fit the token estimate's weights, or measure it: `python -m tests.support.fit_tokens fit|measure FOLDER`.

Each file in the folder is one UTF-8 sample of one kind of text. Measure on other samples than were fitted on.
"""

import base64
import json
import random
import string
import sys
import unicodedata
from pathlib import Path

import numpy

from mcp_cache_proxy.support import tokens
from tests.tools.measures import count, encoding

# The sum of the weights is made to match the count over spans of each length, in bytes. Short spans teach each
# weight its own meaning. Long ones take out the bias that would otherwise remain for a whole language.
SPAN_IMPORTANCE = {2: 1.0, 32: 2.0, 4096: 4.0}
SHRINKAGE = 8.0
ROUNDS = 60
WEIGHT_COUNT = sum(size for _, _, size in tokens.TABLES)


def generated():
    """What no collection of prose has: encoded data, and the rare characters of every script."""
    rng = random.Random(1)
    noise = rng.randbytes(30_000)
    yield from (base64.b64encode(noise).decode(), base64.b32encode(noise[:9000]).decode(), noise[:9000].hex())
    yield noise[:3000].hex().upper() + noise[3000:5000].hex("-", 4) + noise[5000:8000].decode("latin-1")
    for letters in (string.ascii_lowercase + " ", string.printable, "".join(map(chr, range(32)))):
        yield "".join(rng.choices(letters, k=12_000))
    yield " ".join(rng.choice(string.punctuation + " \t\n─━═█") * rng.randrange(2, 150) for _ in range(500))
    yield " ".join(letter * 400 for letter in string.ascii_letters) + " " * 5000 + "\n" * 3000
    for codec, rows in [("gb2312", range(0xB0, 0xD7)), ("euc_jp", range(0xB0, 0xCF)), ("euc_kr", range(0xB0, 0xC9))]:
        # These rows hold the characters in daily use.
        common = [bytes([row, cell]).decode(codec) for row in rows for cell in range(0xA1, 0xFF)]
        yield "".join(rng.choices(common, k=50_000))
    for first, last in [(0x100, 0x3400), (0x3400, 0xA000), (0xAC00, 0xD7A4), (0x1F300, 0x1FAFF), (0x10000, 0x2A000)]:
        characters = [chr(point) for point in range(first, last) if unicodedata.category(chr(point)) != "Cn"]
        drawn = rng.choices(characters + [" "] * (len(characters) // 8), k=20_000)
        yield from ("".join(drawn), json.dumps("".join(drawn[:1000])))


def observed(text):
    """For each byte that the estimate sees: its weights' places, and whether a token starts there."""
    pieces = [tokens.simplified(piece) for piece in encoding().decode_tokens_bytes(encoding().encode_ordinary(text))]
    windows = numpy.array(tokens.windows(b"".join(pieces)))
    places = numpy.array([start + (windows & mask) % size for mask, start, size in tokens.TABLES])
    starts = numpy.zeros(places.shape[1])
    starts[numpy.cumsum([0, *map(len, pieces[:-1])])] = 1
    return places, starts


def fit(texts):
    """Ridge regression, by conjugate gradients."""
    places, starts = (numpy.concatenate(arrays, axis=-1) for arrays in zip(*map(observed, texts), strict=True))

    def spread(values):
        """The gradient, for each weight, of the squared sums of these values over all spans."""
        pull = numpy.zeros(len(values))
        for span, importance in SPAN_IMPORTANCE.items():
            sums = numpy.add.reduceat(values, numpy.arange(0, len(values), span))
            pull += numpy.repeat(sums * importance / span, span)[: len(values)]
        return sum(numpy.bincount(row, pull, WEIGHT_COUNT) for row in places)

    scale = numpy.bincount(places.ravel(), minlength=WEIGHT_COUNT) + SHRINKAGE
    weights, residual = numpy.zeros(WEIGHT_COUNT), spread(starts)
    direction = residual / scale
    progress = residual @ direction
    for _ in range(ROUNDS):
        image = spread(direction[places].sum(axis=0)) + SHRINKAGE * direction
        step = progress / (direction @ image)
        weights += step * direction
        residual -= step * image
        earlier, progress = progress, residual @ (residual / scale)
        direction = residual / scale + progress / earlier * direction
    return (weights * tokens.WEIGHT_UNITS).round().clip(-128, 127).astype(numpy.int8).tobytes()


def main(action, folder):
    samples = {path.name: path.read_text(encoding="utf-8") for path in sorted(Path(folder).iterdir())}
    if action == "fit":
        tokens.WEIGHTS_PATH.write_bytes(fit([*samples.values(), *generated()]))
    else:
        for name, text in samples.items():
            print(f"{tokens.estimate(text) / count(text) - 1:+6.1%} {name}")


if __name__ == "__main__":
    main(*sys.argv[1:])
