import pytest

from tests.benchmarks import reading
from tests.benchmarks.contenders import CLIENT_CHARS
from tests.benchmarks.tasks import TASKS
from tests.real.programs import on_path


@pytest.mark.posix
@pytest.mark.parametrize("task", TASKS, ids=lambda task: f"{task.group}: {task.title}, {task.size}")
def test_every_side_reads_the_answer(task):
    on_path("jq")
    assert reading.cost(task, reading.SHELL).calls <= 1 + len(task.commands)
    assert reading.cost(task, reading.FIND).calls <= 3
    if task.size > CLIENT_CHARS:  # A result that fits passes whole.
        assert reading.cost(task, reading.SUMMARY).calls <= 3
