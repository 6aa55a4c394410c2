"""How large the timed results are, and how often each is measured."""

import functools
import os
import statistics
from collections import defaultdict

from tests.support.payloads import payload

IS_TRIAL = bool(os.environ.get("BENCHMARK_TRIAL"))
"""Small results, one round and no waiting: shows that every table can be made, and nothing about speed."""

SMALL, MEDIUM, LARGE = "100 KB", "1.3 MB", "26 MB"
_BYTES = {SMALL: 100_000, MEDIUM: 1_300_000, "13 MB": 13_000_000, LARGE: 26_000_000, "50 MB": 50_000_000}
_SEED = 11


def rounds(size=SMALL):
    return 1 if IS_TRIAL or size == LARGE else 3


@functools.cache
def generated(kind, size):
    return payload(kind, _BYTES[SMALL if IS_TRIAL else size], _SEED)


def medians(count, measure, *args):
    """`measure` yields names with their figures."""
    samples = defaultdict(list)
    for _ in range(count):
        for key, value in measure(*args):
            samples[key].append(value)
    return {key: statistics.median(values) for key, values in samples.items()}
