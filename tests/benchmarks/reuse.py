"""The repeat-call cache before the real `mcp-server-fetch` and a slow site: `python -m tests.benchmarks.reuse`."""

import json
import statistics
import tempfile
import time

from tests.real.programs import python_server
from tests.reuse.web import serving
from tests.support.wire import MCP_CACHE, Client, text_of

PAGES = [0, 1, 0, 2, 1, 3, 0, 2, 4, 1, 3, 5, 0, 4, 2, 5, 1, 3, 0, 4]
TRACKERS = ["", "?utm_source=chat", "", "?fbclid=x1&utm_medium=feed", "?gclid=y2"]


def run(options, delay_seconds):
    """Twenty calls to six pages. Without options, there is no proxy."""
    server = [python_server("mcp-server-fetch"), "--ignore-robots-txt", "--allow-private-ips"]
    with tempfile.TemporaryDirectory() as folder, serving(delay_seconds) as site:
        proxy = [MCP_CACHE, "--cache-dir", folder, *options] if options else []
        with Client([*proxy, *server], env={"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}).start() as client:
            hits_ms, began = [], time.perf_counter()
            for turn, page in enumerate(PAGES):
                started = time.perf_counter()
                text = text_of(client.call("fetch", url=f"{site.url}/page/{page}{TRACKERS[turn % len(TRACKERS)]}"))
                assert f"A paragraph of /page/{page}." in text, text
                if "[Cached answer" in text:
                    hits_ms.append(1000 * (client.received_at - started))
            return {
                "seconds": round(time.perf_counter() - began, 2),
                "fetches": len(site.requests),
                "hit_rate": len(hits_ms) / len(PAGES),
                "median_hit_ms": round(statistics.median(hits_ms), 2) if hits_ms else None,
            }


def measure(delay_seconds=0.8):
    direct = run([], delay_seconds)
    cached = {
        "reuse": run(["--reuse", "fetch=5m"], delay_seconds),
        "across_runs": run(["--reuse", "fetch=5m", "--reuse-across-runs"], delay_seconds),
    }
    for figures in cached.values():
        figures["speed_up"] = round(direct["seconds"] / figures["seconds"], 2)
    return {"direct": direct} | cached


if __name__ == "__main__":
    print(json.dumps(measure(), indent=2))
