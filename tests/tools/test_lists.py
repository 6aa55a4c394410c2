"""`list_responses` tells entries apart, and keeps the secrets of their calls."""

import json

import pytest

from mcp_cache_proxy.tools.labels import fetched
from tests.support.wire import text_of
from tests.tools.library import lines


def label(**arguments):
    return fetched(json.dumps(arguments).encode())


def test_an_entry_has_its_tool_what_was_fetched_and_its_title(agent, home):
    page = f"<html><head><title>Tide tables</title></head><body>{lines(lambda n: f'<p>Day {n}</p>', 900)}</body></html>"
    arguments = {"url": "https://ann:marzipan@port.example/tides?key=marzipan", "headers": {"Cookie": "marzipan"}}
    stored = agent.store(page, tool="fetch", arguments=arguments)
    assert f'{stored} fetch https://port.example/tides?… "Tide tables"' in text_of(agent.call_tool("list_responses"))
    assert not [file for file in home.rglob("*") if file.is_file() and b"marzipan" in file.read_bytes()]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"path": "/srv/app/docs/configuration_reference.md", "head": 5}, "/srv/app/docs/configuration_reference.md"),
        ({"filePath": r"C:\work\ResponseCacheManager.java"}, r"C:\work\ResponseCacheManager.java"),
        ({"path": "node_modules/@types/node/fs.d.ts"}, "node_modules/@types/node/fs.d.ts"),
        ({"owner": "harbour", "repo": "tides", "pullNumber": 12}, "harbour tides pull_number=12"),
        ({"url": "https://port.example/list?page=2&sig=abc"}, "https://port.example/list?page=2"),
        ({"query": "select * from users where name = 'ann'"}, "select * from users where name = …"),
        ({"paths": ["a.txt", "b.txt"]}, "a.txt, b.txt"),
    ],
)
def test_what_was_fetched_is_named(arguments, expected):
    assert label(**arguments) == expected


@pytest.mark.parametrize(
    "arguments",
    [
        {"token": "s3cr3t", "password": "s3cr3t", "text": "s3cr3t", "command": "login s3cr3t", "query": "s3cr3t"},
        {"url": "https://port.example/#access_token=s3cr3t"},
        {"url": "https://port.example/a;jsessionid=s3cr3t"},
        {"url": "https://hooks.example/services/T0/B0/Xq9s3cr3tLm2Vb7Rt4Yw"},
        {"url": "https://bot.example/bot12345:AAF-s3cr3t_x9Kq7Lm2/getMe"},
        {"database_url": "postgres://ann:p@ss/s3cr3t@db/shop"},
        {"uri": "ann:s3cr3t@db/shop"},
        {"database": "host=db password=s3cr3t"},
        {"sql": "select 1 where key = 's3cr3t' -- s3cr3t"},
        {"path": {"nested": "s3cr3t"}},
    ],
    ids=str,
)
def test_no_secret_is_kept(arguments):
    assert "s3cr3t" not in label(**arguments)
