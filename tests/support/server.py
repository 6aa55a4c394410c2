"""An MCP server that does what each call tells it to: `server.py [TOOLS_JSON]`. It needs only the standard library.

Whatever the tool's name, these arguments apply:
  text, result   what to answer with
  file           answer with this file's text
  line_file      answer with this file's bytes as the whole line, with @ID@ replaced by the request's id
  sleep          seconds to wait first, while other calls go on
  exit           end with this status instead of answering
Without any of them, the answer is the call's own parameters.
"""

import json
import os
import sys
import threading
import time
from pathlib import Path

TOOLS = [
    {"name": "read", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}},
    {"name": "write", "inputSchema": {"type": "object"}},
]
lock = threading.Lock()


def write(data):
    with lock:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()


def answer(request, result):
    if "io.modelcontextprotocol/protocolVersion" in request.get("params", {}).get("_meta", {}):
        result = {"resultType": "complete"} | result
    write(json.dumps({"result": result, "jsonrpc": "2.0", "id": request["id"]}, ensure_ascii=False).encode() + b"\n")


def call(request):
    arguments = request["params"].get("arguments", {})
    time.sleep(arguments.get("sleep", 0))
    if "exit" in arguments:
        os._exit(arguments["exit"])
    if "line_file" in arguments:
        write(Path(arguments["line_file"]).read_bytes().replace(b"@ID@", json.dumps(request["id"]).encode()))
    elif "result" in arguments:
        answer(request, arguments["result"])
    else:
        text = Path(arguments["file"]).read_bytes().decode() if "file" in arguments else arguments.get("text")
        answer(
            request, {"content": [{"type": "text", "text": json.dumps(request["params"]) if text is None else text}]}
        )


def main():
    tools = json.loads(sys.argv[1]) if sys.argv[1:] else TOOLS
    for line in sys.stdin.buffer:
        request = json.loads(line)
        if "id" not in request or "method" not in request:
            continue
        match request["method"]:
            case "initialize":
                hello = {"capabilities": {"tools": {}}, "serverInfo": {"name": "scripted", "version": "1"}}
                answer(request, hello | {"protocolVersion": request["params"]["protocolVersion"]})
            case "tools/list":
                answer(request, {"tools": tools})
            case "tools/call" if "sleep" in request["params"].get("arguments", {}):
                threading.Thread(target=call, args=[request]).start()
            case "tools/call":
                call(request)
            case _:
                answer(request, {})


if __name__ == "__main__":
    main()
