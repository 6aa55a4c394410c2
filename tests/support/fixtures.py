"""Fixtures for pytest, and the project's own files."""

import ast
import re
from pathlib import Path

import pytest

from tests.support.wire import proxy

ROOT = Path(__file__).resolve().parents[2]
SAMPLES = ROOT / "fixtures" / "samples"


@pytest.fixture
def small_client():
    """A client that takes 8,000 characters, so that payloads can be small."""
    with proxy(client="Cline") as client:
        yield client


def suggested_calls(text):
    """The tool and arguments of each call that a summary or an error spells out."""
    for tool, arguments in re.findall(r"(?m)(query_response|get_chunk)(\(response_id=.*\))$", text):
        call = ast.parse("f" + arguments.replace("=true", "=True"), mode="eval").body
        yield tool, {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}
