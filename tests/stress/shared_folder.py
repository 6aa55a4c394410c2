"""Proxies share one folder, storing, searching, deleting and cleaning, while SIGKILLs land at random.

    python -m tests.stress.shared_folder [--proxies 16] [--kills 200] [--seconds 600]

Every id that was handed out must read back exactly, before its deletion or at the end, and no leftover may stay.
Each restart runs a clean-up, and every fourth proxy stores short-lived results to give it work. The cap is never
reached, since an eviction could hide a loss. Half of the kills wait for a write to be under way.
"""

import argparse
import contextlib
import json
import os
import random
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from mcp_cache_proxy.store import StoreError, is_id
from tests.store.material import log_text, store_at
from tests.support.wire import MCP_CACHE, SERVER, Client, response_id, text_of

ROOT = Path(__file__).resolve().parents[2]
SIZES = (150_000, 150_000, 300_000, 300_000, 1_300_000, 3_000_000)


class Run:
    def __init__(self, folder, kills, seconds):
        self.cache, self.kills, self.deadline = folder / "cache", kills, time.monotonic() + seconds
        self.texts = [log_text(size, seed) for seed, size in enumerate(SIZES)]
        self.files = [folder / f"{seed}.log" for seed in range(len(SIZES))]
        for file, text in zip(self.files, self.texts, strict=True):
            file.write_bytes(text.encode())
        self.store = store_at(self.cache, max_disk_bytes=10**11)
        self.kept = {}
        """The seed of each id that was handed out, and that nobody has set out to delete."""
        self.deleted, self.faults, self.counts = [], [], Counter()
        self.lock = threading.Lock()

    def going(self):
        return self.counts["kills"] < self.kills and time.monotonic() < self.deadline

    def count(self, name):
        with self.lock:
            self.counts[name] += 1

    def work(self, number):
        """Keep one proxy at work, and start another whenever it is killed."""
        chance, lasting = random.Random(number), number % 4 != 3
        command = [MCP_CACHE, "--cache-dir", self.cache, "--max-disk", "100GB", "--ttl", "1h" if lasting else "1s"]
        while self.going():
            with Client([*command, *SERVER]) as client:
                killed = threading.Event()
                killer = threading.Thread(target=self.kill, args=[client, killed, random.Random(chance.random())])
                try:
                    self.step(client.start(), chance, lasting)
                    killer.start()
                    while self.going():
                        self.step(client, chance, lasting)
                except (EOFError, OSError, ValueError) as error:  # A killed proxy may leave half a line.
                    if not killed.is_set():
                        self.faults.append(f"a proxy failed by itself: {error!r}")
                if killer.ident:
                    killer.join()

    def kill(self, client, killed, chance):
        time.sleep(chance.uniform(0, 1.5))
        if chance.random() < 0.5:
            give_up = time.monotonic() + 3
            while self.going() and time.monotonic() < give_up and not self.is_writing(client.process.pid):
                time.sleep(0.0005)
        with self.lock:
            if self.going():
                self.counts["kills"] += 1
                killed.set()
                client.process.kill()

    def is_writing(self, pid):
        """Only Linux tells; elsewhere the kill comes at random."""
        with contextlib.suppress(OSError), os.scandir(f"/proc/{pid}/fd") as descriptors:
            return any("/draft_" in os.readlink(descriptor) for descriptor in descriptors)
        return sys.platform != "linux"

    def step(self, client, chance, lasting):
        action = chance.choice(["store"] * 4 + ["search"] * 3 + ["delete"])
        with self.lock:
            stored_id, seed = chance.choice(list(self.kept.items())) if len(self.kept) > 2 else (None, None)
            if stored_id and action == "delete":
                del self.kept[stored_id]
        if action == "store" or not stored_id:
            seed = chance.randrange(len(SIZES))
            result = client.call("read", file=str(self.files[seed]))
            if "resp_" not in text_of(result):
                self.faults.append(f"a result was not stored: {client.stderr}")
            elif lasting:
                with self.lock:
                    self.kept[response_id(result)] = seed
            self.count("stored")
        elif action == "search":
            reply = client.search(stored_id, "needle")
            if f"needle number {seed}" not in reply and (stored_id in self.kept or "copy is gone." not in reply):
                self.faults.append(f"search of {stored_id}: {reply[:200]}")
            self.count("searched")
        else:
            self.verify(stored_id, seed)
            if (result := client.call("delete_response", response_id=stored_id))["isError"]:
                self.faults.append(f"deletion of {stored_id}: {text_of(result)}")
            self.deleted.append(stored_id)

    def check(self):
        responses = self.cache / "responses"
        for draft in responses.glob("draft_*"):
            self.count("drafts left by kills")
            os.utime(draft, (0, 0))  # Instead of waiting a minute.
        self.store.clean()
        self.faults += [f"leftover {name}" for name in os.listdir(responses) if not is_id(name) and name != "salt"]
        self.faults += [f"{name} outlived its deletion" for name in self.deleted if (responses / name).exists()]
        # Entries whose ids never reached a client must be whole too.
        for name in self.kept.keys() | set(filter(is_id, os.listdir(responses))):
            self.verify(name, self.kept.get(name))

    def verify(self, stored_id, seed):
        """Without a seed, the entry may be any of the texts, or have expired."""
        try:
            text = text_of(json.loads(self.store.read(stored_id))["result"])
        except StoreError as error:
            if seed is not None or "expired" not in str(error):
                self.faults.append(str(error))
            return
        if text not in (self.texts if seed is None else [self.texts[seed]]):
            self.faults.append(f"{stored_id} reads back wrong")
        self.count("verified")


def run(proxies=16, kills=200, seconds=600):
    started = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        stress = Run(Path(folder), kills, seconds)
        with ThreadPoolExecutor(proxies) as pool:
            list(pool.map(stress.work, range(proxies)))
        stress.check()
    if stress.counts["kills"] < kills:
        stress.faults.append(f"only {stress.counts['kills']} kills landed in {seconds} s")
    totals = {"deleted": len(stress.deleted), "seconds": round(time.monotonic() - started), "faults": stress.faults}
    return {"proxies": proxies, **stress.counts, **totals}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for option in ("--proxies", "--kills", "--seconds"):
        parser.add_argument(option, type=int, default=argparse.SUPPRESS)
    figures = run(**vars(parser.parse_args()))
    print(json.dumps(figures, indent=2))
    sys.exit(bool(figures["faults"]))
