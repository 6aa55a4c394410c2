"""A small run of the stress script, without its timings."""

import pytest

from tests.stress.one_proxy import MB, is_flat, large_result, many_calls

pytestmark = pytest.mark.posix


def test_the_footprint_stays_flat(tmp_path):
    readings = many_calls(tmp_path, small=2000, large=30)["after each tenth"]
    assert is_flat(readings), readings


def test_a_result_longer_than_a_client_takes_in_a_line_is_stored_searched_and_read_back(tmp_path):
    assert large_result(tmp_path, 11 * MB)["read back exactly"]
