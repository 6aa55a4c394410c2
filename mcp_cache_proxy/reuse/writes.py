"""The calls that may be changing the server's state right now."""

import math

from mcp_cache_proxy.protocol.messages import Message, RequestId, dig, fields_of

UNHEARD_SECONDS = 300
"""A write whose end we may never see, such as a cancelled one, counts as running for this long."""

_TERMINAL = ("completed", "failed", "cancelled")


class Writes:
    def __init__(self) -> None:
        self._calls: dict[RequestId | None, float] = {}
        self._tasks: dict[str, float] = {}
        """Both give the time until which a write counts as running. After it, an end still counts as one."""
        self._polls: dict[RequestId, tuple[str, str]] = {}

    def running(self, now: float) -> bool:
        return any(now < until for table in (self._calls, self._tasks) for until in table.values())

    def start(self, request_id: RequestId | None, now: float) -> None:
        self._calls[request_id] = now + UNHEARD_SECONDS if request_id is None else math.inf

    def cancel(self, request_id: RequestId, now: float) -> None:
        if request_id in self._calls:
            self._calls[request_id] = now + UNHEARD_SECONDS

    def poll(self, request_id: RequestId, method: str, task_id: str, now: float) -> None:
        if task_id in self._tasks:
            self._polls[request_id] = (method, task_id)
            if method == "tasks/cancel":
                self._tasks[task_id] = now + UNHEARD_SECONDS

    def timed_out(self, now: float) -> bool:
        """Whether a write has stopped counting as running since the last look."""
        calls = [key for key, until in self._calls.items() if 0 < until <= now]
        tasks = [key for key, until in self._tasks.items() if 0 < until <= now]
        self._calls.update(dict.fromkeys(calls, 0))
        self._tasks.update(dict.fromkeys(tasks, 0))
        return bool(calls or tasks)

    def ended_by(self, message: Message, now: float) -> bool:
        """Whether this message of the server's is the end of a write."""
        if message.method is not None:
            is_status = message.method.startswith("notifications/tasks")
            return is_status and self._task_ended(dig(message.params, "taskId"), dig(message.params, "status"), now)
        if message.id is None:
            return False
        if message.id in self._polls:
            method, task_id = self._polls.pop(message.id)
            status = "completed" if method == "tasks/result" and message.result else dig(message.result, "status")
            if message.error and task_id in self._tasks:  # The task may be lost, or only this request.
                self._tasks[task_id] = now + UNHEARD_SECONDS
                return True
            return self._task_ended(task_id, status, now)
        if self._calls.pop(message.id, None) is None:
            return False
        fields = fields_of(message.result)
        task = fields_of(fields["task"]) if "task" in fields else fields
        if isinstance(started := dig(task, "taskId"), str):
            self._tasks[started] = math.inf
            return self._task_ended(started, dig(task, "status"), now)
        return True

    def _task_ended(self, task_id: object, status: object, now: float) -> bool:
        if not (isinstance(task_id, str) and task_id in self._tasks and status in _TERMINAL):
            return False
        if status == "cancelled":  # The work itself may go on.
            self._tasks[task_id] = now + UNHEARD_SECONDS
        else:
            del self._tasks[task_id]
        return True
