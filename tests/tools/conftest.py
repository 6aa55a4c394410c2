from tests.tools.library import agent  # noqa: F401
