import pytest

from tests.benchmarks import stores


@pytest.mark.posix
def test_the_benchmark_measures_both_stores():
    pytest.importorskip("redis", reason="needs the redis extra")
    rows = stores.measure([(200_000, 2, 1)])
    assert [row["kind"] for row in rows] == ["files", "redis"]
    assert all(row["first search"] > 0 for row in rows)
