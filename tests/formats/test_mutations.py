"""No format fails on a damaged payload: a quick, seeded share of what the fuzzer does, and what it has found."""

import random

import pytest

from tests.formats.exercise import exercise
from tests.support.payloads import FORMATS, payload

PIECES = ['"', "\\", "\n", "\n\n", "\0", "\x02", "<", "]", "{", ",", "İ", "\u0301", "退", "```", " " * 40, "@@ -"]


@pytest.mark.parametrize("kind", FORMATS)
def test_a_damaged_payload_is_outlined_and_searched(kind):
    rng = random.Random(kind)
    for _ in range(25):
        text = payload(kind, rng.choice([300, 2500, 6000]))
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(text))
            text = text[:at] + rng.choice(PIECES) + text[at + rng.choice([0, 1, 30]) :]
        exercise(text)


def test_python_rows_too_few_to_be_split():
    exercise("[{'note': 'the chargeback was disputed'}, {'note': 'paid'}]")
