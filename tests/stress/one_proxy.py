"""Load on a single proxy: `python -m tests.stress.one_proxy`. Prints its figures, and fails if a promise is broken."""

import argparse
import json
import sys
import tempfile
import time
from pathlib import Path

import psutil

from tests.support.wire import SERVER, Client, proxy, response_id, text_of

MB = 1_000_000
PING_LIMIT_MS = 250
GROWTH_LIMIT_MB = 10
NEEDLE = "2026-01-01T00:00:00Z ERROR the quince shipment is lost\n"


def log_text(size_bytes, variant=0):
    """About this much of a server's log, with one line to find."""
    lines = [
        f"2026-01-01T{n // 3600 % 24:02}:{n // 60 % 60:02}:{n % 60:02}Z INFO order {n * 7919 + variant:010} shipped\n"
        for n in range(size_bytes // 51)
    ]
    lines.insert(len(lines) * 2 // 3, NEEDLE)
    return "".join(lines)


def footprint(client):
    process = psutil.Process(client.process.pid)
    return {
        "MB": round(process.memory_info().rss / MB, 1),
        "files": process.num_fds(),
        "threads": process.num_threads(),
    }


def many_calls(folder, small, large):
    """The proxy's footprint after each tenth of the calls. Each tenth also has cancelled calls and new tasks."""
    readings, started = [], time.perf_counter()
    with proxy("--cache-dir", folder) as client:
        for tenth in range(10):
            for number in range(small // 10):
                assert text_of(client.call("read", text=str(number))) == str(number)
                if number % 100 == 0:
                    client.call("read", result={"task": {"taskId": f"{tenth}-{number}"}})
                    abandoned = client.send("tools/call", {"name": "read"})
                    client.notify("notifications/cancelled", {"requestId": abandoned})
            for number in range(large // 10):
                stored, _ = client.store(log_text(200_000, tenth * large + number))
                assert "quince" in client.search(stored, "/qu.nce/" if number % 10 == 0 else "shipment lost")
            time.sleep(0.3)  # The totals are saved soon after work, which opens a file.
            readings.append(footprint(client))
    return {"seconds": round(time.perf_counter() - started, 1), "after each tenth": readings}


def ping_behind_the_line_ms(folder):
    """Without the proxy: a ping sent with the call waits while the server writes the long line."""
    with Client(SERVER).start() as client:
        started = time.perf_counter()
        client.send("tools/call", {"name": "read", "arguments": {"line_file": str(folder / "line")}})
        client.send("ping")
        client.read()
        client.read()
        return round(1000 * (client.received_at - started))


def large_result(folder, size_bytes):
    """Store one result while pinging, then search it and read it back."""
    text = log_text(size_bytes)
    result = json.dumps({"content": [{"type": "text", "text": text}]})
    (folder / "line").write_text(f'{{"jsonrpc":"2.0","id":@ID@,"result":{result}}}\n')
    with proxy("--cache-dir", folder, "--max-tokens", "400000", "--chunk-size", "100000") as client:
        process, pings, peak, summary = psutil.Process(client.process.pid), [], 0, None
        started = time.perf_counter()
        call = client.send("tools/call", {"name": "read", "arguments": {"line_file": str(folder / "line")}})
        while summary is None:
            sent_at, ping = time.perf_counter(), client.send("ping")
            while (reply := json.loads(client.read(300)))["id"] != ping:
                assert reply["id"] == call
                summary, stored_at = reply["result"], client.received_at
            pings.append(round(1000 * (client.received_at - sent_at)))
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.005)
        figures = {
            "seconds to summary": round(stored_at - started, 2),
            "ms for the ping behind the line": pings[0],
            "ms for that ping without the proxy": ping_behind_the_line_ms(folder),
            "ms for the slowest later ping": max(pings[1:], default=0),
            "pings": len(pings),
            "peak MB while storing": peak // MB,
        }
        stored = response_id(summary)
        for name, query in (("text", "shipment lost"), ("regex", "/qu.nce/")):
            started = time.perf_counter()
            assert "quince" in (found := client.search(stored, query)), found
            figures[f"seconds for a {name} search"] = round(time.perf_counter() - started, 2)
        figures["MB after searching"] = footprint(client)["MB"]
        figures["read back exactly"] = client.read_back(stored) == text
    return figures


def is_flat(readings):
    """The first half warms the proxy up."""
    middle, last = readings[4], readings[-1]
    return (
        last["MB"] <= middle["MB"] + GROWTH_LIMIT_MB
        and last["files"] <= middle["files"] + 2
        and last["threads"] <= middle["threads"] + 4
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", type=int, default=100_000, help="how many small calls")
    parser.add_argument("--large", type=int, default=1000, help="how many results of 200 KB")
    options = parser.parse_args()
    promises = {}
    with tempfile.TemporaryDirectory() as folder:
        figures = many_calls(Path(folder), options.small, options.large)
        readings = figures["after each tenth"]
        print(f"{options.small:,} small and {options.large:,} large calls in {figures['seconds']} s. After each tenth:")
        for name in readings[0]:
            print(f"  {name}:", *(reading[name] for reading in readings), flush=True)
        promises["the footprint stays flat"] = is_flat(readings)
        for size in (50, 200):
            figures = large_result(Path(folder), size * MB)
            print(f"One result of {size} MB:", *(f"  {k}: {v}" for k, v in figures.items()), sep="\n", flush=True)
            promises[f"{size} MB read back exactly"] = figures["read back exactly"]
            if size == 50:
                added = figures["ms for the ping behind the line"] - figures["ms for that ping without the proxy"]
                slowest = max(added, figures["ms for the slowest later ping"])
                promises[f"storing 50 MB delays a ping by at most {PING_LIMIT_MS} ms"] = slowest <= PING_LIMIT_MS
    for promise, kept in promises.items():
        print("kept:  " if kept else "BROKEN:", promise)
    return not all(promises.values())


if __name__ == "__main__":
    sys.exit(main())
