"""The client that the conformance suite starts. It speaks only stdio, so all HTTP and OAuth is the proxy's."""

import json
import os
import shlex
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

SCENARIO = os.environ["MCP_CONFORMANCE_SCENARIO"]
CONTEXT = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
REVISION = os.environ["MCP_CONFORMANCE_PROTOCOL_VERSION"]
INFO = {"name": "conformance-client", "version": "1"}
CAPABILITIES = {"elicitation": {"form": {}}, "roots": {}, "sampling": {}}
UNSUPPORTED_REVISION = -32022
SAMPLES = {"string": "x", "integer": 1, "number": 1, "boolean": True, "object": {}, "array": []}


class Client:
    def __init__(self, process):
        self.process, self.meta, self.last_id = process, {}, 0

    def send(self, **message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)

    def ask(self, method, **params):
        self.last_id += 1
        self.send(id=self.last_id, method=method, params=params | self.meta)
        for message in map(json.loads, self.process.stdout):
            if "method" not in message:
                return message
            if "id" in message:
                self.send(id=message["id"], result=accepted(message))
        raise EOFError

    def request(self, method, **params):
        reply = self.ask(method, **params)
        if "error" in reply:
            sys.exit(reply["error"]["message"])
        return reply["result"]

    def greet(self):
        # This scenario names the newer revision, but its server has only the handshake.
        if REVISION < "2026" or SCENARIO == "json-schema-ref-no-deref":
            self.request(
                "initialize", protocolVersion=min(REVISION, "2025-11-25"), capabilities=CAPABILITIES, clientInfo=INFO
            )
            self.send(method="notifications/initialized")
            return
        own = {"protocolVersion": REVISION, "clientCapabilities": CAPABILITIES, "clientInfo": INFO}
        self.meta = {"_meta": {f"io.modelcontextprotocol/{key}": value for key, value in own.items()}}
        if error := self.ask("server/discover").get("error"):
            if error["code"] != UNSUPPORTED_REVISION:
                sys.exit(error["message"])
            self.request("server/discover")

    def call(self, name, arguments):
        result = self.request("tools/call", name=name, arguments=arguments)
        while result.get("resultType") == "input_required":
            answers = {key: accepted(request) for key, request in result.get("inputRequests", {}).items()}
            state = {"requestState": result["requestState"]} if "requestState" in result else {}
            result = self.request("tools/call", name=name, arguments=arguments, inputResponses=answers, **state)


def accepted(request):
    fields = request.get("params", {}).get("requestedSchema", {}).get("properties", {})
    return {"action": "accept", "content": {name: f.get("default", SAMPLES[f["type"]]) for name, f in fields.items()}}


def play(client):
    client.greet()
    listed = client.request("tools/list").get("tools", [])
    schemas = {tool["name"]: tool["inputSchema"] for tool in listed if "mcp-cache/" not in str(tool.get("_meta"))}
    if "toolCalls" in CONTEXT:
        calls = [(call["name"], call["arguments"]) for call in CONTEXT["toolCalls"]]
    elif SCENARIO == "json-schema-2020-12-preservation":
        calls = [("json_schema_echo", {"schema": schemas["json_schema_2020_12_tool"]})]
    elif SCENARIO == "json-schema-ref-no-deref":
        calls = []
    else:
        calls = [
            (name, {key: SAMPLES[schema["properties"][key]["type"]] for key in schema.get("required", [])})
            for name, schema in schemas.items()
        ]
    for name, arguments in calls:
        client.call(name, arguments)
    if SCENARIO == "http-standard-headers":
        client.request("resources/read", uri=client.request("resources/list")["resources"][0]["uri"])
        client.request("prompts/get", name=client.request("prompts/list")["prompts"][0]["name"])


if SCENARIO == "auth/basic-cimd":
    CONTEXT["client_id"] = "https://conformance-test.local/client-metadata.json"
with tempfile.TemporaryDirectory() as folder:
    variables = {
        "BROWSER": shlex.join([sys.executable, str(Path(__file__).with_name("browser.py")), "%s"]),
        "MCP_CACHE_CLIENT_ID": CONTEXT.get("client_id", ""),
        "MCP_CACHE_CLIENT_SECRET": CONTEXT.get("client_secret", ""),
    }
    command = [Path(sysconfig.get_path("scripts")) / "mcp-cache", "--cache-dir", folder, sys.argv[1]]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=os.environ | variables, text=True, **pipes) as proxy:
        play(Client(proxy))
