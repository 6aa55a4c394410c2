"""Reuse where the clock or the order of events matters, without I/O."""

import pytest

from mcp_cache_proxy.relay.chain import ToClient, ToServer
from mcp_cache_proxy.relay.stages.reuse.work import AskOrigin
from mcp_cache_proxy.relay.stored_answers import StoredAnswers
from mcp_cache_proxy.reuse import memory
from mcp_cache_proxy.reuse.answers import Validator
from mcp_cache_proxy.transport.origin import PageState
from tests.relay.ends import text_result, tool
from tests.relay.transcript import Play, call, cancel, kinds, message_in, progress, reply

FETCH, SAVE = tool("fetch", annotations={"readOnlyHint": True}), tool("save")
PAGE = text_result("word " * 200, structuredContent={"words": 200})
FAILURE = text_result("No such page.", isError=True)
URL, VERSION = "https://docs.test/a", Validator("If-None-Match", '"1"', "place")
HIT, MISS = [ToClient], [ToServer]


def reusing(rule, **settings):
    play = Play(FETCH, SAVE, reuse=(rule,), **settings)
    play.client(call("slow", "fetch", warm="up"))
    play.wait(1)  # Takes the one `Load` out of the way.
    play.client(cancel("slow"))
    play.now = 0
    return play


def fetched(play, request_id=1, result=PAGE, **arguments):
    """The kinds of action that the call causes. The server answers, if it is asked."""
    actions = kinds(play.client(call(request_id, "fetch", **arguments)))
    if actions == MISS:
        play.server(reply(request_id, result))
    return actions


def test_an_answer_is_fresh_then_stale_then_gone():
    play = reusing("fetch=10/100")
    fetched(play)
    for play.now, expected in ((9, HIT), (11, [ToClient, ToServer]), (12, HIT)):
        assert fetched(play) == expected
    (cancellation,) = play.wait(62)
    assert play.server(reply(message_in(cancellation)["params"]["requestId"], PAGE)) == []
    for play.now, expected in ((80, HIT), (110, MISS)):
        assert fetched(play) == expected


def test_a_clock_set_back_gives_no_hit():
    play = reusing("fetch=10")
    for play.now in (50, 40):
        assert fetched(play) == MISS


def test_a_back_off_lasts_thirty_seconds():
    play = reusing("fetch=5m")
    for play.now, expected in ((0, MISS), (29, HIT), (31, MISS)):
        assert fetched(play, result=FAILURE) == expected


def test_a_cancelled_write_counts_as_running_for_a_while_and_its_late_end_still_counts():
    play = reusing("fetch=1h")
    play.client(call("write", "save"))
    play.client(cancel("write"))
    for seconds, expected in ((1, MISS), (298, MISS), (4, MISS), (1, HIT)):
        play.wait(seconds)
        assert fetched(play) == expected
    play.server(reply("write", text_result("saved")))
    assert fetched(play) == MISS


def test_the_least_recently_used_answer_makes_room():
    play = reusing("fetch=1h")
    for page in range(memory.MAX_ENTRIES + 1):
        fetched(play, page=page)
        fetched(play, page=0)
    assert [fetched(play, page=page) for page in (0, 2, 1)] == [HIT, HIT, MISS]


def test_a_failed_live_call_ends_the_old_answer():
    play = reusing("fetch=5m")
    fetched(play)
    assert fetched(play, result=FAILURE, cache_ttl=0) == MISS
    play.wait(31)
    assert fetched(play) == MISS


def test_a_failed_live_call_ends_the_shared_answer_before_it_is_told():
    play = reusing("fetch=5m", reuse_across_runs=True)
    play.finish(*play.client(call(1, "fetch")), ("stamp", None))
    (save,) = play.server(reply(1, PAGE))
    assert save.method is StoredAnswers.save
    play.finish(save, "call_1")
    play.finish(*play.client(call(2, "fetch", cache_ttl=0)), ("stamp", None))
    (forget,) = play.server(reply(2, FAILURE))
    assert forget.method is StoredAnswers.forget
    assert play.finish(forget, None) == [ToClient(reply(2, FAILURE))]


def test_a_write_waits_for_the_read_before_it():
    play, read, write = reusing("fetch=5m", reuse_across_runs=True), call(1, "fetch"), call(2, "save")
    (look,) = play.client(read)
    (announcement,) = play.client(write)
    assert (look.method, announcement.method) == (StoredAnswers.look, StoredAnswers.void)
    assert play.finish(look, ("stamp", None)) == [ToServer(read), ToServer(write)]


def test_a_cancelled_read_holds_nothing_back():
    play = reusing("fetch=5m", revalidate=("docs.test",))
    (probe,) = play.client(call(1, "fetch", url=URL))
    assert (type(probe), play.client(call(2, "save"))) == (AskOrigin, [])
    assert play.client(cancel(1)) == [ToServer(call(2, "save"))]
    assert play.finish(probe, PageState()) == []


def test_a_call_that_others_wait_for_is_sent_though_its_caller_has_cancelled():
    play = reusing("fetch=5m", revalidate=("docs.test",))
    (probe,) = play.client(first := call(1, "fetch", {"progressToken": "a"}, url=URL))
    assert play.client(call(2, "fetch", url=URL)) + play.client(cancel(1)) == []
    assert play.finish(probe, PageState()) == [ToServer(first)]
    assert play.server(progress("a")) == []
    assert [message_in(action)["id"] for action in play.server(reply(1, PAGE))] == [2]


def test_those_who_share_a_call_all_hear_that_the_server_died():
    play = reusing("fetch=5m")
    for request_id in (1, 2, 3):
        play.client(call(request_id, "fetch"))
    play.client(cancel(1))
    assert [message_in(action)["id"] for action in play.exit(1)] == [2, 3]


@pytest.mark.parametrize("state", [PageState(changed=True), PageState(forbids_keeping=True)])
def test_an_origin_that_disowns_the_page_ends_the_stale_answer(state):
    play = reusing("fetch=10/1h", revalidate=("docs.test",))
    play.finish(*play.client(call(1, "fetch", url=URL)), PageState(VERSION))
    play.server(reply(1, PAGE))
    play.wait(11)
    _, probe = play.client(call(2, "fetch", url=URL))
    assert kinds(play.finish(probe, state)) == [ToServer]
    assert play.client(call(3, "fetch", url=URL)) == []


def test_what_the_origin_forbids_to_keep_is_not_kept():
    play = reusing("fetch=1h", revalidate=("docs.test",))
    play.finish(*play.client(call(1, "fetch", url=URL)), PageState(forbids_keeping=True))
    play.server(reply(1, PAGE))
    assert kinds(play.client(call(2, "fetch", url=URL))) == [AskOrigin]


def test_two_accounts_share_no_answer():
    play = reusing("fetch=5m")
    play.client(call(1, "fetch"))
    play.account = "signed in meanwhile"
    play.server(reply(1, PAGE))
    for play.account, expected in (("", MISS), ("a", MISS), ("b", MISS), ("a", HIT)):
        assert fetched(play) == expected


def test_an_apps_tool_that_is_called_before_the_list_keeps_its_structured_content():
    play = Play(reuse=("fetch=5m",))
    (asked,) = play.client(call(1, "fetch"))
    play.server(reply(message_in(asked)["id"], {"tools": [FETCH | {"_meta": {"ui/resourceUri": "ui://page"}}]}))
    play.server(reply(1, PAGE))
    assert message_in(*play.client(call(2, "fetch")))["result"]["structuredContent"] == PAGE["structuredContent"]


def test_a_script_gets_a_reused_answer_as_it_was_sent():
    play = reusing("fetch=5m", client="codex-mcp-client")
    fetched(play)
    result = message_in(*play.client(call(2, "fetch", {"callId": "exec-2"})))["result"]
    assert result.pop("_meta")["mcp-cache/note"].startswith("[Cached answer")
    assert result == PAGE
