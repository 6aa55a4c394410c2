from tests.support.fixtures import small_client  # noqa: F401
