"""Telling linear work from quadratic, by the processor's time and not the clock's."""

import time

GROWTH, MOST_SLOWDOWN, NOISE_SECONDS = 8, 24, 0.05
"""Quadratic work would take 64 times as long."""
TRIES = 3


def assert_linear(work, size, what=""):
    def cpu_seconds(size):
        started = time.thread_time()
        work(size)
        return time.thread_time() - started

    # A collection of garbage may fall into one try. Each has its own size, so that no cache can serve it.
    sizes = range(size, size + TRIES)
    assert any(cpu_seconds(GROWTH * n) < MOST_SLOWDOWN * cpu_seconds(n) + NOISE_SECONDS for n in sizes), what
