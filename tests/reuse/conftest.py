import contextlib

import pytest

from tests.reuse.helpers import Numbered


@pytest.fixture
def server(tmp_path):
    with contextlib.ExitStack() as stack:
        yield Numbered(tmp_path / "lines.log", stack)
