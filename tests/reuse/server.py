"""A server whose every answer is numbered, so that a test can tell a replay from a call. It logs the lines it gets.

`server.py LOG`. These arguments apply to any tool:
  size     pad the answer to this many characters (600)
  result   answer with this instead
  from     answer with the result in this file instead, if it exists
  gate     answer only once this file exists
  ask      first send the client a request with this method
  notify   first send it this notification
"""

import itertools
import json
import sys
import threading
import time
from pathlib import Path

READ_ONLY = {"inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}}
TOOLS = [
    {"name": "fetch", **READ_ONLY},
    {"name": "search", **READ_ONLY},
    {"name": "unmarked", "inputSchema": {"type": "object"}},
    {"name": "login", "inputSchema": {"type": "object"}},
    {**READ_ONLY, "name": "own_ttl", "inputSchema": {"type": "object", "properties": {"cache_ttl": {}}}},
]
lock = threading.Lock()


def write(message):
    with lock:
        print(json.dumps({"jsonrpc": "2.0"} | message), flush=True)


def answer(request, result):
    modern = "io.modelcontextprotocol/protocolVersion" in request["params"].get("_meta", {})
    write({"id": request["id"], "result": {"resultType": "complete"} | result if modern else result})


def call(request, number):
    arguments = request["params"].get("arguments", {})
    if "ask" in arguments:
        write({"id": f"question-{number}", "method": arguments["ask"]})
    if "notify" in arguments:
        write({"method": arguments["notify"]})
    while "gate" in arguments and not Path(arguments["gate"]).exists():
        time.sleep(0.005)
    if "from" in arguments and Path(arguments["from"]).exists():
        arguments["result"] = json.loads(Path(arguments["from"]).read_text())
    size = arguments.get("size", 600)
    text = (f"answer {number}\n" + "a line of the page\n" * (size // 19 + 1))[:size]
    answer(request, arguments.get("result", {"content": [{"type": "text", "text": text}]}))


def main():
    log = Path(sys.argv[1])
    log.touch()
    numbers = itertools.count(log.read_text().count('"tools/call"') + 1)
    for line in sys.stdin.buffer:
        with log.open("ab") as file:
            file.write(line)
        request = json.loads(line)
        match request.get("method") if "id" in request else None:
            case "initialize":
                hello = {"capabilities": {"tools": {}}, "serverInfo": {"name": "numbered", "version": "1"}}
                answer(request, hello | {"protocolVersion": request["params"]["protocolVersion"]})
            case "tools/list":
                answer(request, {"tools": TOOLS})
            case "tools/call":
                threading.Thread(target=call, args=[request, next(numbers)], daemon=True).start()
            case str():
                answer(request, request["params"].get("result", {}))


if __name__ == "__main__":
    main()
