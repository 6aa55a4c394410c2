"""A stdio server whose one tool returns the result in the recording named by the first argument."""

import json
import sys
from pathlib import Path

recording = json.loads(Path(sys.argv[1]).read_bytes())
RESULTS = {
    "initialize": {
        "protocolVersion": "2025-11-25",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": recording["server"], "version": "recorded"},
    },
    "tools/list": {"tools": [{"name": recording["tool"], "inputSchema": {"type": "object"}}]},
    "tools/call": recording["result"],
}

for request in map(json.loads, sys.stdin):
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": RESULTS[request["method"]]}), flush=True)
