"""Functions for a worker to run, which has to import them by name."""

import os

from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.worker import report


def note(kept, word):
    kept.value.append(word)
    return kept.value


def note_all(named, word):
    return [note(kept, word) for kept in named.values()]


def refuse(*_):
    raise UserError("Not like this.")


def spin():
    report(os.getpid())
    while True:
        pass


def chatter():
    while True:
        os.write(2, b"noise\n" * 1000)


def divide(secret):
    raise ZeroDivisionError(secret)


def group_with_duckdb():
    import duckdb

    database = duckdb.connect(config={"threads": 4, "memory_limit": "300MB"})
    return database.sql("select count(distinct range % 100000) from range(2000000)").fetchall()
