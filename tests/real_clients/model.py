"""A mock model on loopback that makes a scenario's calls in order and keeps what it is sent."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, HTTPServer

from tests.real_clients.dialects import DIALECTS, Dialect, Json, Move
from tests.real_clients.launch import SERVER_NAME

LAST_ID = "<id>"
"""In a step, this stands for the latest id of a stored result that the model has seen."""


@dataclass(frozen=True)
class Call:
    """A call by the server's name for the tool. In code mode, a script makes it and prints what it returns."""

    tool: str
    arguments: Json


@dataclass(frozen=True)
class Script:
    """JavaScript for the client's code mode."""

    source: str


@dataclass
class Transcript:
    results: list[str] = field(default_factory=list)
    """The text that the model got for each step."""
    tools: dict[str, Json] = field(default_factory=dict)
    """Every definition that the model got, by the client's name for the tool."""
    survivors: list[str] = field(default_factory=list)
    """The command lines of the processes that the client left running."""


class Model(HTTPServer):
    def __init__(self, steps: Sequence[Call | Script]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.transcript = f"http://127.0.0.1:{self.server_port}", Transcript()
        self._steps, self._searched = steps, set[str]()

    def answer(self, dialect: Dialect, body: Json) -> list[Json]:
        tools, results = dialect.read(body)
        if not tools:  # A side request, as for a title.
            return dialect.write(None)
        seen = self.transcript
        seen.tools |= tools
        seen.results += [text for call_id, text in results.items() if call_id.endswith(f"step_{len(seen.results)}")]
        done = len(seen.results)
        return dialect.write(self._move(f"step_{done}", self._steps[done]) if done < len(self._steps) else None)

    def _move(self, call_id: str, step: Call | Script) -> Move:
        tools = self.transcript.tools
        if isinstance(step, Script):
            source = self._filled(step.source)
            return Move(call_id, *(("execute", {"code": source}) if "execute" in tools else ("functions.exec", source)))
        arguments = self._filled(json.dumps(step.arguments))
        if "functions.exec" in tools:
            return self._move(call_id, Script(f"text(await tools.mcp__{SERVER_NAME}__{step.tool}({arguments}))"))
        if "execute" in tools:
            return self._move(call_id, Script(f"return await tools.{SERVER_NAME}.{step.tool}({arguments})"))
        names = [name for name in tools if re.search(f"{SERVER_NAME}[-_.]+{step.tool}$", name)]
        if not names and step.tool not in self._searched:
            self._searched.add(step.tool)
            if "ToolSearch" in tools:
                return Move(f"find_{step.tool}", "ToolSearch", {"query": f"select:mcp__{SERVER_NAME}__{step.tool}"})
            if "tool_search" in tools:
                return Move(f"find_{step.tool}", "tool_search", {"query": step.tool})
        return Move(call_id, names[0] if names else step.tool, json.loads(arguments))

    def _filled(self, text: str) -> str:
        ids = re.findall(r"resp_[0-9a-f]{12}", "\n".join(self.transcript.results))
        return text.replace(LAST_ID, ids[-1]) if ids else text


class _Handler(BaseHTTPRequestHandler):
    server: Model

    def do_POST(self) -> None:
        data, path = self.rfile.read(int(self.headers["Content-Length"])), self.path.partition("?")[0]
        if dialect := next((dialect for end, dialect in DIALECTS.items() if path.endswith(end)), None):
            kind, reply = "text/event-stream", ""
            for event in self.server.answer(dialect, json.loads(data)):
                reply += (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
        elif path.endswith(("/count_tokens", ":countTokens")):  # A guess: the real tokenizers are not public.
            kind, reply = "application/json", json.dumps(dict.fromkeys(("input_tokens", "totalTokens"), len(data) // 3))
        else:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(reply.encode())
        return None

    def log_message(self, format: str, *args: object) -> None:
        pass
