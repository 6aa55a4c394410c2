"""Seeded entries, written as each logger would write them, come back as they were made."""

import random
from datetime import datetime, timedelta

import pytest

from tests.formats.text.reading import outline, read, rows
from tests.support.wire import cli

MESSAGES = ["paid order {}", "user typed ERROR {} times", "retry at 09:00:{}", "lost {}\n  at pay (shop.js:1)"]
LOGGERS = {
    "python": "{at:%Y-%m-%d %H:%M:%S},250 - shop.pay - {level} - {message}",
    "java": "{at:%Y-%m-%dT%H:%M:%S}.250Z [main] {level:5} {message}",
    "postgres": "{at:%Y-%m-%d %H:%M:%S}.250 UTC [41] app@shop {level}:  {message}",
    "nginx": "{at:%Y/%m/%d %H:%M:%S} [{lower}] {message}",
    "brackets": "[{at:%H:%M:%S}] [{level}] {message}",
    "logfmt": 'time="{at:%Y-%m-%dT%H:%M:%S}+01:00" level={lower} {message}',
}
CONSOLES = {"playwright": "[{level}] {message}", "devtools": "msgid=7 [{lower}] {message}"}


def entries(count=200):
    chance, start = random.Random(3), datetime(2026, 3, 2, 23, 58)
    for number in range(count):
        level, message = chance.choice(["INFO", "WARNING", "ERROR"]), chance.choice(MESSAGES).format(number)
        yield {"at": start + timedelta(seconds=number), "level": level, "lower": level.lower(), "message": message}


def written(spelling):
    return "".join(spelling.format(**entry) + "\n" for entry in entries())


@pytest.mark.parametrize("logger", LOGGERS)
def test_each_entry_is_one_row(logger):
    text = written(LOGGERS[logger])
    found, lines = rows(text), text.split("\n")
    assert [(row["level"], row["message"]) for row in found] == [(e["level"], e["message"]) for e in entries()]
    for row, entry in zip(found, entries(), strict=True):
        assert f"{entry['at']:%H:%M:%S}" in row["time"]
        assert row["time"] in lines[row["line"] - 1]


@pytest.mark.parametrize("logger", LOGGERS)
@pytest.mark.parametrize(
    ("span", "first", "stop"),
    [
        ("23:58:10..23:58:12", 10, 13),
        ("23:59:59..00:00:01", 119, 122),
        ("2026-03-03T00:01..2026-03-03T00:02", 180, 200),
    ],
)
def test_a_stretch_of_time_is_read(logger, span, first, stop):
    expected = "\n".join(LOGGERS[logger].format(**entry) for entry in list(entries())[first:stop])
    assert read(written(LOGGERS[logger]), span) == [expected]


@pytest.mark.parametrize("console", CONSOLES)
def test_console_messages_are_counted_without_what_the_server_adds(console):
    text = f"### Result\nTotal messages: 200\n\n{written(CONSOLES[console])}### Page\n- Page Title: Shop"
    assert [(row["level"], row["message"]) for row in rows(text)] == [(e["level"], e["message"]) for e in entries()]


def test_postgresqls_details_stay_with_their_entry():
    stamp = "2026-03-02 10:00:00.000 UTC [41] app@shop"
    text = f"{stamp} LOG:  ready\n" * 20 + f"{stamp} ERROR:  deadlock\n{stamp} STATEMENT:  UPDATE t\n"
    assert rows(text)[20:] == [
        {
            "line": 21,
            "time": "2026-03-02 10:00:00.000 UTC",
            "level": "ERROR",
            "message": "deadlock\nSTATEMENT:  UPDATE t",
            "source": "[41] app@shop",
        }
    ]


def test_an_access_log_has_its_requests():
    line = '10.0.0.1 - - [02/Mar/2026:10:00:00 +0000] "GET /p/{0} HTTP/1.1" {1} 12 "-" "curl"\n'.format
    found = rows("".join(line(n, 503 if n == 7 else 200) for n in range(30)))
    assert [(row["method"], row["url"]) for row in found if row["status"] != 200] == [("GET", "/p/7")]


@pytest.mark.parametrize(
    ("line", "outcomes"),
    [
        ("{n}. [GET] {url}{outcome}", [" => [200] OK", " => [404] Not Found", " => [FAILED] net::ERR_ABORTED", ""]),
        ("reqid={n} GET {url} {outcome}", ["[200]", "[404]", "[net::ERR_ABORTED]", "[pending]"]),
        (
            "reqid={n} GET {url} {outcome}",
            ["[success - 200]", "[failed - 404]", "[failed - net::ERR_ABORTED]", "[pending]"],
        ),
    ],
)
def test_requests_are_a_table_and_their_failures_come_first(line, outcomes):
    listed = [line.format(n=n, url=f"https://shop.example/{n}", outcome=outcomes[max(n - 96, 0)]) for n in range(100)]
    text = "### Result\n" + "\n".join(listed)
    assert [(row["status"], row["error"]) for row in rows(text)[96:]] == [
        (200, None),
        (404, None),
        (None, "net::ERR_ABORTED"),
        (None, None),
    ]
    assert outline(text).startswith("2 of 100 requests failed:\nGET https://shop.example/97")


@pytest.mark.parametrize(
    ("line", "source"),
    [
        ("[09:00:01 ERR] lost", None),
        ("[2026-03-04 09:00:01] production.ERROR: lost", None),
        ("2026-03-04T09:00:01Z\tERROR\tlost\n  at pay", None),
        ("03-04 09:00:01.123  1234  1234 E lost", None),
        ("fail: lost\n      at pay", None),
        ("04-Mar-2026 09:00:01.123 ERROR lost", None),
        ("2026-03-04 09:00:01,250 - shop.pay - ERROR - lost", "shop.pay"),
        ("web-1  | 2026-03-04 09:00:01 ERROR lost", "web-1"),
    ],
)
def test_other_spellings_of_a_level(line, source):
    found = rows(f"{line}\n" * 100)
    assert len(found) == 100
    assert (found[7]["level"], found[7]["message"].split("\n")[0], found[7].get("source")) == ("ERROR", "lost", source)


def test_levels_count_below_other_output_and_from_a_second_logger():
    stamped = "2026-03-04 09:00:01 INFO paid\n" * 9
    for text in ("Collecting a package\n" * 600 + (stamped + "ERROR:root:lost\n") * 90, (stamped + "ERROR:a\n") * 90):
        assert sum(row["level"] == "ERROR" for row in rows(text)) == 90


@pytest.mark.parametrize("spelling", ["%b %d %X", "%d/%b/%Y:%X +0000", "%d.%m.%Y %X", "%m/%d/%Y %I:%M:%S %p"])
def test_a_day_counts_however_it_is_spelled(spelling):
    times = [f"{datetime(2026, 3, 4, 13) + timedelta(hours=hour):{spelling}}" for hour in range(400)]
    text = "".join(f"{time} INFO job {number}\n" for number, time in enumerate(times))
    for span in ("2026-03-05 13:00..2026-03-05 14:00", f"{times[24]}..{times[25]}"):
        assert read(text, span) == [f"{times[24]} INFO job 24\n{times[25]} INFO job 25"]


def test_a_word_of_a_message_is_no_level_in_a_log_without_levels():
    line = "2026-03-02 10:00:00 user {} saw {} page\n".format
    text = "".join(line(n, "ERROR" if n == 7 else "the") for n in range(40)) + "2026-03-02 10:00:01 db ERROR: down\n"
    assert [(row["level"], row["message"]) for row in rows(text) if row["level"]] == [("ERROR", "down")]


def test_a_search_of_messages_says_what_is_in_their_source(tmp_path):
    (file := tmp_path / "a.log").write_text(written(LOGGERS["python"]))

    def reply(pattern):
        return cli("query", file, f"sql: select count(*) from t where message like '{pattern}'").stdout.decode()

    assert "'shop.pay' is also in the column source, in 200 rows." in reply("%shop.pay%")
    assert "source" not in reply("%paid%")
