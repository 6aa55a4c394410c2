"""A session without I/O, played step by step. Each step gives every line and every piece of work that it causes."""

import itertools
import json

from mcp_cache_proxy.relay.chain import Job, Timer, ToClient, ToServer
from mcp_cache_proxy.relay.session import Session
from mcp_cache_proxy.relay.stages.own_tools import CountDefinitions
from mcp_cache_proxy.relay.stages.reuse.work import CountHit
from mcp_cache_proxy.support.settings import Settings
from tests.relay.ends import line


def call(request_id, name, meta=None, **arguments):
    params = {"name": name, "arguments": arguments} | ({"_meta": meta} if meta else {})
    return line(id=request_id, method="tools/call", params=params)


def reply(request_id, result):
    return line(id=request_id, result=result)


def cancel(request_id):
    return line(method="notifications/cancelled", params={"requestId": request_id})


def progress(token):
    return line(method="notifications/progress", params={"progressToken": token, "progress": 1})


def message_in(action):
    return json.loads(action.line)


def kinds(actions):
    return [type(action) for action in actions]


class Play:
    """Timers are kept for `wait`, and the totals are left out."""

    def __init__(self, *tools, client="claude-code", opencode_scripts=False, **settings):
        """Without tools, the client has not listed any."""
        tokens = (f"{number:012x}" for number in itertools.count())
        self.account, self.now, self._timers, self._jobs = "", 0.0, [], {}
        self.session = Session(Settings(**settings), tokens.__next__, "lab", lambda: self.account, opencode_scripts)
        self.client(line(id="hello", method="initialize", params={"clientInfo": {"name": client}}))
        self.server(reply("hello", {}))
        self.tools = self.list(*tools) if tools else {}

    def list(self, *tools):
        """By name, the definitions that the client gets."""
        self.client(line(id="list", method="tools/list"))
        sent = self.server(reply("list", {"tools": tools}))[0]
        return {tool["name"]: tool for tool in message_in(sent)["result"]["tools"]}

    def client(self, sent):
        return self._seen(self.session.from_client(sent, self.now))

    def server(self, sent):
        return self._seen(self.session.from_server(sent, self.now))

    def finish(self, work, outcome):
        return self._seen(self.session.finished(self._jobs[id(work)], outcome, self.now))

    def is_stopped(self, work):
        return self._jobs[id(work)].cancellation.cancelled

    def exit(self, status):
        return self._seen(self.session.server_exited(status, self.now))

    def wait(self, seconds):
        end, seen = self.now + seconds, []
        while due := min(
            (entry for entry in self._timers if entry[0] <= end), key=lambda entry: entry[0], default=None
        ):
            self._timers.remove(due)
            self.now = due[0]
            seen += self._seen(self.session.rang(due[1], self.now))
        self.now = end
        return seen

    def _seen(self, actions):
        seen = []
        for action in actions:
            match action:
                case Timer():
                    self._timers.append((self.now + action.seconds, action))
                case Job() if not isinstance(action.work, CountDefinitions | CountHit):
                    self._jobs[id(action.work)] = action
                    seen.append(action.work)
                case ToClient() | ToServer():
                    seen.append(action)
        return seen
