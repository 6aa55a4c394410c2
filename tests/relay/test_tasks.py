"""Results that arrive later, under a task's id and without the tool's name."""

import pytest

from tests.relay.ends import LARGE, MODERN, ends, line, strictly, text_result
from tests.support.wire import response_id, text_of

pytestmark = pytest.mark.posix

RELATED = {"io.modelcontextprotocol/related-task": {"taskId": "t1"}}
POLL = {"taskId": "t1", "_meta": MODERN}


def state(task_id="t1", text=LARGE):
    return {"taskId": task_id, "status": "completed", "ttlMs": None, "result": text_result(text)}


def start_legacy(both, name):
    created = {"task": {"taskId": "t1", "status": "working", "ttl": None}}
    assert both.is_untouched("tools/call", {"name": name, "task": {"ttl": 60_000}}, created)


def start_modern(both, name, task_id="t1"):
    created = {"resultType": "task", "taskId": task_id, "status": "working", "ttlMs": None}
    assert both.is_untouched("tools/call", {"name": name, "_meta": MODERN}, created)


def stored_count(both):
    return text_of(both.client.call("list_responses")).count("resp_")


def test_a_legacy_tasks_result_is_summarised_under_its_tools_name():
    with ends() as both:
        start_legacy(both, "export_ledger")
        assert both.is_untouched("tasks/get", {"taskId": "t1"}, {"taskId": "t1", "status": "completed"})
        summary = both.exchange("tasks/result", {"taskId": "t1"}, text_result(LARGE, _meta=RELATED))
        assert summary["_meta"].items() >= RELATED.items()
        assert both.client.read_back(response_id(summary)) == LARGE
        assert "export_ledger" in text_of(both.client.call("list_responses"))


def test_a_modern_tasks_result_is_stored_once_however_it_arrives():
    with ends() as both:
        start_modern(both, "export_ledger")
        pushed = strictly(both.to_client(line(method="notifications/tasks", params=state())))["params"]
        polled = [both.exchange("tasks/get", POLL, state() | {"resultType": "complete"}) for _ in range(2)]
        assert len({response_id(seen["result"]) for seen in (pushed, *polled)}) == 1
        assert polled[0] | {"result": None} == state() | {"resultType": "complete", "result": None}
        assert both.client.read_back(response_id(pushed["result"])) == LARGE
        assert stored_count(both) == 1


def test_a_result_that_overtakes_the_tasks_creation_is_stored_once():
    with ends() as both:
        both.to_server(line(id="call", method="tools/call", params={"name": "export", "_meta": MODERN}))
        both.to_client(line(method="notifications/tasks", params=state()))
        both.to_client(line(id="call", result={"resultType": "task", "taskId": "t1", "status": "working"}))
        both.exchange("tasks/get", POLL, state())
        assert stored_count(both) == 1


def test_two_tasks_keep_their_own_results():
    with ends() as both:
        for task_id in ("t1", "t2"):
            start_modern(both, "export", task_id)
        for task_id in ("t2", "t1"):
            polled = both.exchange("tasks/get", POLL | {"taskId": task_id}, state(task_id, task_id + LARGE))
            assert both.client.read_back(response_id(polled["result"])) == task_id + LARGE


def test_a_task_from_an_earlier_run_is_summarised():
    with ends() as both:
        assert both.client.read_back(response_id(both.exchange("tasks/get", POLL, state())["result"])) == LARGE


def test_a_deleted_result_is_stored_again_when_the_task_repeats_it():
    with ends() as both:
        stored = response_id(both.exchange("tasks/get", POLL, state())["result"])
        assert not both.client.call("delete_response", response_id=stored)["isError"]
        assert both.client.read_back(response_id(both.exchange("tasks/get", POLL, state())["result"])) == LARGE


def test_an_exempt_tools_tasks_are_untouched():
    with ends("--exempt", "raw") as both:
        start_legacy(both, "raw")
        assert both.is_untouched("tasks/result", {"taskId": "t1"}, text_result(LARGE))
        start_modern(both, "raw", "t2")
        assert both.is_untouched("tasks/get", POLL | {"taskId": "t2"}, state("t2"))


def test_a_small_task_result_is_untouched():
    with ends() as both:
        start_modern(both, "export")
        assert both.is_untouched("tasks/get", POLL, state(text="done"))
