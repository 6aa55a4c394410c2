"""A stdio server shared by many HTTP requests, each of which reads its own stream of messages."""

import itertools
import json
import queue
import subprocess
import threading
from dataclasses import dataclass, field

SUBSCRIPTION = "io.modelcontextprotocol/subscriptionId"


def meta_of(message):
    body = message.get("params") or message.get("result") or {}
    return body.get("_meta") or {}


@dataclass
class Stream:
    request: dict
    messages: queue.SimpleQueue = field(default_factory=queue.SimpleQueue)


class Child:
    def __init__(self, command, env):
        self.process = subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.numbers = itertools.count(1)
        self.streams = {}
        self.writing = threading.Lock()
        self.reader = threading.Thread(target=self.read, daemon=True)
        self.reader.start()

    def send(self, message):
        with self.writing:
            self.process.stdin.write(json.dumps(message).encode() + b"\n")
            self.process.stdin.flush()

    def ask(self, request):
        """Send a request under a fresh id, since HTTP clients all count from the same number."""
        number = next(self.numbers)
        stream = self.streams[number] = Stream(request)
        self.send({**request, "id": number})
        return stream

    def read(self):
        for line in self.process.stdout:
            message = json.loads(line)
            if stream := self.stream_for(message):
                if SUBSCRIPTION in meta_of(message):
                    meta_of(message)[SUBSCRIPTION] = stream.request["id"]
                if "method" not in message:
                    message["id"] = stream.request["id"]
                stream.messages.put(message)
        for stream in list(self.streams.values()):
            stream.messages.put(None)

    def stream_for(self, message):
        if "method" not in message:
            return self.streams.pop(message.get("id"), None)
        if SUBSCRIPTION in meta_of(message):
            return self.streams.get(meta_of(message)[SUBSCRIPTION])
        # Over stdio nothing else names the call it belongs to, so the newest one gets it.
        calls = [stream for stream in list(self.streams.values()) if stream.request["method"] != "subscriptions/listen"]
        return calls[-1] if calls else None

    def close(self):
        self.process.stdin.close()
        try:
            self.process.wait(10)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        self.reader.join(10)
