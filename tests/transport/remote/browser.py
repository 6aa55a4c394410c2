"""Stands in for the user's browser: notes the address in the file that BROWSER_LOG names, and follows its redirects."""

import contextlib
import os
import sys
import urllib.request

print("A browser writes to its stdout, which must not reach the client.")
if path := os.environ.get("BROWSER_LOG"):
    with open(path, "a") as log:
        print(sys.argv[1], file=log)
if not os.environ.get("BROWSER_IDLE"):
    with contextlib.suppress(OSError):
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(sys.argv[1], timeout=30).close()
