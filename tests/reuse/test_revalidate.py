"""Asking the origin instead of the tool."""

import time

import pytest

from tests.reuse.helpers import end, fetch, stats, until
from tests.reuse.web import serving
from tests.support.wire import text_of

DATES = ("Mon, 01 Jan 2024 00:00:00 GMT", "Tue, 02 Jan 2024 00:00:00 GMT")


@pytest.fixture
def site():
    with serving() as running:
        yield running


@pytest.fixture
def client(server, site):
    return server.proxy("--reuse", "fetch=1ms", "--revalidate", site.host)


def later(client, url, **arguments):
    time.sleep(0.005)
    return fetch(client, url, **arguments)


@pytest.mark.parametrize("takes_head", [True, False])
@pytest.mark.parametrize(("header", "values"), [("ETag", ('"1"', '"2"')), ("Last-Modified", DATES)])
def test_an_unchanged_page_is_not_fetched_again(client, site, header, values, takes_head):
    site.takes_head = takes_head
    for answer, value in enumerate(values, 1):
        site.headers = {header: value}
        assert [later(client, site.url), later(client, site.url)] == [answer, answer]
    time.sleep(0.005)
    assert "the page is unchanged" in text_of(client.call("fetch", url=site.url))
    assert later(client, site.url, cache_ttl=0) == 3


def test_the_validator_is_taken_before_the_body(server, client, site):
    calls_so_far = []

    def change_the_page():
        time.sleep(0.1)
        calls_so_far.append(len(server.received()))
        site.headers = {"ETag": '"2"'}

    site.on_request = change_the_page
    assert [later(client, site.url), later(client, site.url)] == [1, 2]
    assert calls_so_far == [0, 1]


def test_a_date_from_the_current_second_vouches_for_nothing(client, site):
    site.headers = {"Last-Modified": DATES[0], "Date": DATES[0]}
    assert [later(client, site.url), later(client, site.url)] == [1, 2]


def test_only_listed_hosts_are_contacted(client, site):
    with serving() as unlisted:
        site.redirects = {"/away": unlisted.url}
        assert [later(client, url) for url in (unlisted.url, site.url + "/away") * 2] == [1, 2, 3, 4]
        assert not unlisted.requests


def test_a_validator_holds_only_for_the_page_that_gave_it(client, site):
    for answer, target in enumerate(("/v1", "/v2"), 1):
        site.redirects = {"/latest": target}
        assert [later(client, site.url + "/latest") for _ in range(2)] == [answer, answer]


def test_the_origin_is_not_asked_about_what_an_account_saw(client, site):
    assert [later(client, site.url, cookie="a=b") for _ in range(2)] == [1, 2]
    client.call("login")
    assert [later(client, site.url) for _ in range(2)] == [4, 5]
    assert not site.requests


def test_a_stale_answer_is_renewed_in_the_background_and_over_a_restart(server, site):
    options = ("--reuse", "fetch=1ms/5m", "--revalidate", "127.0.0.1", "--reuse-across-runs")
    first = server.proxy(*options)
    assert fetch(first, site.url) == 1
    end(first)
    second = server.proxy(*options)
    assert fetch(second, site.url) == 1
    until(lambda: stats(second)["revalidations"] == 1)
    assert len(server.received()) == 1


@pytest.mark.parametrize("header", [{"Cache-Control": "max-age=5, No-Store"}, {"Vary": "Accept, *"}])
def test_a_page_that_may_not_be_kept_is_fetched_each_time(server, site, header):
    site.headers = {"ETag": '"1"'} | header
    client = server.proxy("--reuse", "fetch=5m", "--revalidate", site.host)
    assert [fetch(client, site.url), fetch(client, site.url)] == [1, 2]


def test_a_304_for_another_version_renews_nothing(client, site):
    site.headers = {"ETag": '"1"'}
    assert later(client, site.url) == 1
    site.headers, site.always_unchanged = {"ETag": '"2"'}, True
    assert later(client, site.url) == 2
