"""A server that is hard to end: `stubborn_server.py TRAIT...`. It prints a line once its traits are in place.

deaf      ignores SIGINT, SIGTERM and SIGHUP, and the end of its input
parent    has a child that does the same, and holds its output open
escapee   has a child that leaves the process group and holds its output open; with `chatty`, it keeps writing
reporter  answers each signal with a line that names it
finisher  on SIGINT or SIGTERM, answers request 1 and leaves with status 5
mute      closes its output after the first line that it reads
mortal    leaves with status 3 after the first line that it reads
asleep    never reads
"""

import json
import os
import signal
import sys
import time

traits = sys.argv[1:]
LIFETIME_SECONDS = 60


def say(**message):
    print(json.dumps({"jsonrpc": "2.0"} | message), flush=True)


def handle(handler, *names):
    for name in names:
        signal.signal(getattr(signal, name), handler)


def finish(*_):
    time.sleep(0.1)
    say(id=1, result={"content": [{"type": "text", "text": "a long farewell\n" * 10_000}]})
    os._exit(5)


def start_child():
    ready, tell = os.pipe()
    if os.fork():
        os.read(ready, 1)
        return
    handle(signal.SIG_IGN, "SIGINT", "SIGTERM", "SIGHUP")
    if "escapee" in traits:
        os.setsid()
    os.write(tell, b".")
    for _ in range(LIFETIME_SECONDS * 10):
        time.sleep(0.1)
        if "chatty" in traits:
            say(method="chatter")
    os._exit(0)


if "parent" in traits or "escapee" in traits:
    start_child()
if "deaf" in traits:
    handle(signal.SIG_IGN, "SIGINT", "SIGTERM", "SIGHUP")
if "reporter" in traits:
    handle(lambda number, _: say(method=signal.Signals(number).name), "SIGINT", "SIGTERM", "SIGHUP", "SIGUSR1")
if "finisher" in traits:
    handle(finish, "SIGINT", "SIGTERM")
say(method="ready")
for _ in () if "asleep" in traits else sys.stdin.buffer:
    say(method="heard")
    if "mortal" in traits:
        os._exit(3)
    if "mute" in traits:
        os.close(1)
if "deaf" in traits or "asleep" in traits:
    time.sleep(LIFETIME_SECONDS)
