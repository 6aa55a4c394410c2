"""Records with a field a line, and other spellings of rows that have no header line."""

import json

import pytest

from mcp_cache_proxy.formats.unwrap import document_of
from tests.formats.text.reading import rows

RECORDS = [{"id": n, "shop name": f"shop: {n}, a | b", "units": n % 7 or None} for n in range(2000)]


def fields(record, line):
    return "".join(line.format(name, "" if value is None else value) + "\n" for name, value in record.items())


def flow(record):
    return f"{{{', '.join(f'{name}: {json.dumps(value)}' for name, value in record.items())}}}"


SPELLINGS = {
    "psql": lambda: "".join(f"-[ RECORD {r['id'] + 1} ]--+----\n{fields(r, '{:9} | {}')}" for r in RECORDS),
    "mysql": lambda: (
        "".join(f"***** {r['id'] + 1}. row *****\n{fields(r, '{:>9}: {}')}" for r in RECORDS) + "2000 rows in set\n"
    ),
    "blank lines": lambda: f"Found 2000 shops:\n\n{'\n'.join(fields(r, '{}: {}') for r in RECORDS)}\nThat is all.",
    "rules": lambda: "---\n".join(fields(r, "{}: {}") for r in RECORDS),
    "JSON back to back": lambda: "".join(map(json.dumps, RECORDS)),
    "YAML items in braces": lambda: "v: 1\nshops:\n" + "".join(f"  - {flow(r)}\n" for r in RECORDS),
    "YAML in brackets": lambda: "v: 1\nshops: [\n" + "".join(f"  {flow(r)},\n" for r in RECORDS) + "  ]\n",
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_each_record_is_a_row(spelling):
    assert rows(SPELLINGS[spelling]()) == RECORDS


def test_a_record_may_lack_its_first_field_and_a_value_may_run_on():
    text = "ID: 1\nName: a\n\n" * 2000 + "Name: b\nof two lines\n\nID: 3\nName: c\n"
    assert rows(text)[-2:] == [{"ID": None, "Name": "b\nof two lines"}, {"ID": 3, "Name": "c"}]


def test_a_dialogue_is_no_table():
    assert not document_of(["Ana: hello\nBo: hi\nAna: again\nBo: yes\n\n" * 200]).tables
