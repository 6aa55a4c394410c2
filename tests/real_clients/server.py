"""An MCP server whose tools return the result in the file that `path` names: `server.py LOG`.

It logs the lines that it gets, and outlasts the end of its input and every signal but SIGKILL.
"""

import json
import signal
import sys
import time
from pathlib import Path

INPUT = {
    "type": "object",
    "properties": {"path": {"type": "string"}, "page": {"type": "integer"}},
    "required": ["path"],
    "additionalProperties": False,
}
ROW = {"type": "object", "properties": {"serial_number": {"type": "integer"}, "note": {"type": "string"}}}
OUTPUT = {"type": "object", "properties": {"rows": {"type": "array", "items": ROW}}, "required": ["rows"]}
TOOLS = [
    {"name": "give", "description": "Returns a result.", "inputSchema": INPUT},
    {"name": "typed", "description": "Returns rows.", "inputSchema": INPUT, "outputSchema": OUTPUT},
]


def reply(method, params):
    match method:
        case "initialize":
            hello = {"capabilities": {"tools": {}}, "serverInfo": {"name": "lab", "version": "1"}}
            return {"result": hello | {"protocolVersion": params["protocolVersion"]}}
        case "ping":
            return {"result": {}}
        case "tools/list":
            return {"result": {"tools": TOOLS}}
        case "tools/call":
            return {"result": json.loads(Path(params["arguments"]["path"]).read_bytes())}
    return {"error": {"code": -32601, "message": "Method not found"}}


def serve(log):
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    for line in sys.stdin.buffer:
        with log.open("ab") as file:
            file.write(line)
        message = json.loads(line)
        if "id" in message and "method" in message:
            answer = reply(message["method"], message.get("params") or {})
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **answer}), flush=True)
    time.sleep(60)


if __name__ == "__main__":
    serve(Path(sys.argv[1]))
