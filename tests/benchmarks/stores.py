"""The file store against Redis on loopback, through real proxies: `python -m tests.benchmarks.stores`.

*store* runs from the call to its summary. *first search* is made by a proxy that has not seen the result, so it reads
and decodes it; *next search* follows it. *put* and *read* are the store's own share, timed in this process.
"""

import statistics
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from tests.store.material import log_text, put, store_at
from tests.store.servers import RedisServer
from tests.support.wire import proxy, response_id

CASES = ((1_300_000, 1, 9), (50_000_000, 1, 3), (1_300_000, 16, 3))
"""Size in bytes, proxies at once, and rounds."""
STEPS = ("put", "read", "store", "first search", "next search")


def measure(cases=CASES):
    """A row for each case and store, with the median milliseconds of each step."""
    rows = []
    for size_bytes, proxies, rounds in cases:
        text = log_text(size_bytes)
        with tempfile.TemporaryDirectory() as folder, RedisServer() as server:
            file = Path(folder) / "orders.log"
            file.write_text(text)
            for name, url in (("files", None), ("redis", server.url)):
                cache, times = Path(folder) / name, {step: [] for step in STEPS}
                _directly(store_at(cache, url), text.encode(), proxies, rounds, times)
                _through_proxies(
                    ["--cache-dir", cache, *(["--store", url] if url else [])], file, proxies, rounds, times
                )
                assert not url or not (cache / "responses").exists(), "Redis fell back to files"
                medians = {step: round(statistics.median(times[step]), 1) for step in STEPS}
                rows.append({"kind": name, "size_bytes": size_bytes, "proxies": proxies, **medians})
    return rows


def _timed(times, action, *arguments, **options):
    started = time.perf_counter()
    outcome = action(*arguments, **options)
    times.append(1000 * (time.perf_counter() - started))
    return outcome


def _directly(store, data, threads, rounds, times):
    def work(_):
        for _ in range(rounds):
            assert _timed(times["read"], store.read, _timed(times["put"], put, store, data)) == data

    put(store)  # Connects.
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(work, range(threads)))


def _through_proxies(options, file, proxies, rounds, times):
    """Each proxy searches what its neighbour stored."""
    ids, together = [None] * proxies, threading.Barrier(proxies, timeout=120)

    def work(number):
        writer, reader = clients[number], clients[(number + 1) % len(clients)]
        ids[number] = response_id(_timed(times["store"], writer.call, "read", file=str(file)))
        together.wait()
        for step, query in (("first search", "needle"), ("next search", "needle number")):
            assert "needle number 0" in _timed(times[step], reader.search, ids[number], query)

    with ExitStack() as stack, ThreadPoolExecutor(proxies) as pool:
        clients = [stack.enter_context(proxy(*options)) for _ in range(max(proxies, 2))]
        for client in clients:  # Imports and connections are paid once in a proxy's life.
            client.search(client.store(log_text())[0], "needle")
        for _ in range(rounds):
            list(pool.map(work, range(proxies)))


if __name__ == "__main__":
    print(f"| Result | Proxies | Kept in | {' | '.join(step.capitalize() for step in STEPS)} |")
    print("|---|---:|---|" + "---:|" * len(STEPS))
    for row in measure():
        figures = " | ".join(f"{row[step]:,.{0 if row[step] >= 10 else 1}f}" for step in STEPS)
        print(f"| {row['size_bytes'] / 1e6:g} MB | {row['proxies']} | {row['kind']} | {figures} |")
