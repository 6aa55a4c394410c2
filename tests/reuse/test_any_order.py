"""Whatever the order of calls, cancellations, replies and finished work, reuse keeps its promises."""

import random

import pytest

from mcp_cache_proxy.relay.chain import ToClient, ToServer
from mcp_cache_proxy.relay.stages.reuse.work import AskOrigin, InStore
from mcp_cache_proxy.relay.stored_answers import StoredAnswers
from mcp_cache_proxy.reuse.answers import Validator
from mcp_cache_proxy.transport.origin import PageState
from tests.relay.ends import text_result, tool
from tests.relay.transcript import Play, call, cancel, message_in, reply

VERSION = Validator("If-None-Match", '"1"', "place")
STATES = [None, PageState(VERSION), PageState(VERSION, unchanged=True), PageState(changed=True)]


class World:
    """A server whose pages say how many writes it has got, and work that ends when it is told to."""

    def __init__(self, rng):
        self.rng, self.writes_sent, self.writes_got = rng, 0, 0
        self.play = Play(
            tool("fetch", annotations={"readOnlyHint": True}),
            tool("save"),
            reuse=("fetch=5/20",),
            reuse_across_runs=rng.random() < 0.5,
            revalidate=("docs.test",),
        )
        self.unanswered, self.received, self.replies, self.work = {}, [], [], []
        self.cancelled = set()

    def take(self, actions):
        for action in actions:
            if isinstance(action, ToClient):
                self._check(message_in(action))
            elif not isinstance(action, ToServer):
                self.work.append(action)
            elif (request := message_in(action))["method"] == "tools/call":
                self.writes_got += request["params"]["name"] == "save"
                result = text_result(f"{self.writes_got} " + "word " * 200, isError=self.rng.random() < 0.1)
                self.replies.append(reply(request["id"], result))

    def call(self, request_id, name):
        self.writes_sent += name == "save"
        self.unanswered[request_id] = self.writes_sent
        url = self.rng.choice(["https://docs.test/a", "https://other.test/b"])
        self.take(self.play.client(call(request_id, name, url=url)))

    def cancel_a_read(self, reads):
        if waiting := [request_id for request_id in reads if request_id in self.unanswered]:
            del self.unanswered[request_id := self.rng.choice(waiting)]
            self.cancelled.add(request_id)
            self.take(self.play.client(cancel(request_id)))

    def go_on(self):
        if self.work and (not self.replies or self.rng.random() < 0.5):
            work = self.work.pop(self.rng.randrange(len(self.work)))
            self.take(self.play.finish(work, self._outcome(work)))
        elif self.replies:
            self.take(self.play.server(self.replies.pop(self.rng.randrange(len(self.replies)))))

    def _outcome(self, work):
        if isinstance(work, AskOrigin):
            return self.rng.choice(STATES)
        is_look = isinstance(work, InStore) and work.method is StoredAnswers.look
        return ("stamp", None) if is_look and self.rng.random() < 0.9 else None

    def _check(self, message):
        assert message["id"] not in self.received, "it is answered twice"
        self.received.append(message["id"])
        if message["id"] not in self.cancelled:
            writes_before = self.unanswered.pop(message["id"])
            if not message["result"].get("isError"):
                assert int(message["result"]["content"][0]["text"].split()[0]) == writes_before


@pytest.mark.parametrize("seeds", [range(start, start + 100) for start in (0, 100)], ids=str)
def test_each_call_is_answered_once_and_sees_just_the_writes_before_it(seeds):
    for seed in seeds:
        rng, reads = random.Random(seed), []
        world = World(rng)
        for number in range(80):
            match rng.choices(["read", "write", "cancel", "wait", "go on"], [8, 0.5, 2, 1, 12])[0]:
                case "read":
                    reads.append(number)
                    world.call(number, "fetch")
                case "write":
                    world.call(number, "save")
                case "cancel":
                    world.cancel_a_read(reads)
                case "wait":
                    world.take(world.play.wait(rng.choice([1, 6])))
                case _:
                    world.go_on()
        while world.work or world.replies:
            world.go_on()
        assert (seed, world.unanswered, world.play.session.pending) == (seed, {}, {})
