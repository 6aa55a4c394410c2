"""Telling linear work from quadratic, by the processor's time and not the clock's."""

import time

GROWTH, MOST_SLOWDOWN, NOISE_SECONDS = 8, 24, 0.05
"""Quadratic work would take 64 times as long."""


def assert_linear(work, size, what=""):
    def cpu_seconds(size):
        started = time.thread_time()
        work(size)
        return time.thread_time() - started

    assert cpu_seconds(GROWTH * size) < MOST_SLOWDOWN * cpu_seconds(size) + NOISE_SECONDS, what
