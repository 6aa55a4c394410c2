import sys
from pathlib import Path

import pytest

from tests.real import material


@pytest.fixture
def orders_file(tmp_path):
    path = tmp_path / "orders.json"
    path.write_text(material.orders_json(8000))
    return path


@pytest.fixture
def orders_server(orders_file):
    return [sys.executable, str(Path(__file__).with_name("orders_server.py")), str(orders_file)]
