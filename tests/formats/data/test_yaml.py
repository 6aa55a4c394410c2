"""YAML: its paths, owners, tags and documents."""

import pytest

from mcp_cache_proxy.formats.unwrap import document_of
from mcp_cache_proxy.support.errors import UserError
from tests.formats.asking import ask, values


def manifest(kind, name, secret="plain"):
    options = "".join(f"    - name: OPT_{at}\n      value: {secret if at == 50 else 'plain'}\n" for at in range(60))
    head = f"apiVersion: v1\nkind: {kind}\nmetadata:\n  labels:\n    name: decoy\n  name: {name}\n"
    return f"{head}spec:\n  containers:\n  - env:\n{options}"


MANIFESTS = [manifest("Service", "web"), manifest("Deployment", "web", "quince"), manifest("Deployment", "api")]
AS_LIST = "items:\n" + "".join("- " + text.rstrip().replace("\n", "\n  ") + "\n" for text in MANIFESTS)


@pytest.mark.parametrize("text", ["---\n".join(MANIFESTS), AS_LIST], ids=["documents", "list"])
def test_an_object_owns_its_hits_and_is_read_by_name(text):
    assert "Deployment/web" in ask(text, "quince").hits[0].where
    read = ask(text, "read: Deployment/web").render()
    assert "quince" in read
    assert "Service" not in read
    assert "name: api" not in read


def test_a_key_on_the_line_of_the_dash_does_not_own_its_siblings():
    fields = "".join(f"    K{at}: plain\n" for at in range(80))
    text = f"- env:\n{fields}  limits:\n{fields}- env:\n{fields}  limits:\n{fields}    last: quince\n"
    assert ask(text, "quince").hits[0].where.endswith("· [1] › limits")


def test_values_keep_their_digits_tags_and_merges():
    text = (
        "base: &base\n  python: 3.10\n  zip: 0123\n  country: NO\n  quoted: '7'\n"
        "job:\n  <<: *base\n  zip: ~\n  queue: !Ref Topic\n  arn: !GetAtt [Topic, Arn]\n  on: True\n"
    )
    assert ask(text, "jq: .job").hits[0].text == (
        '{"python":3.10,"zip":null,"country":"NO","quoted":"7","queue":{"!Ref":"Topic"},'
        '"arn":{"!GetAtt":["Topic","Arn"]},"on":true}'
    )


def test_empty_documents_do_not_count():
    assert values("---\n# Nothing\n---\n" + "---\n".join(MANIFESTS) + "---\n", "jq: length") == [3]


def test_aliases_that_multiply_are_refused():
    text = "a0: &a0\n  k: v\n" + "".join(f"a{n + 1}: &a{n + 1}\n" + f"  - k: *a{n}\n" * 9 for n in range(30))
    with pytest.raises(UserError, match="aliases"):
        ask(text, "jq: length")


def test_a_large_table_is_sampled_without_the_anchors_that_it_lacks():
    text = "base: &b\n  k: 1\nrows:\n" + "".join(f"  - id: {n}\n    <<: *b\n" for n in range(12_000))
    (table,) = document_of([text]).tables
    assert table.sample.names == ["id"]
    assert (table.names, len(table.cells(0))) == (["k", "id"], 12_000)


def test_python_of_many_short_functions_is_no_yaml():
    assert document_of(["".join(f"def step{n}(x):\n    return x\n\n" for n in range(300))]).main.name == "source code"


def test_short_records_whose_fields_line_up_are_no_table():
    assert values("".join(f"- n: {number}\n  w: pear\n" for number in range(300)), "jq: length") == [300]


def test_a_large_table_that_is_cut_off_is_described_but_never_counted():
    (table,) = document_of(["rows:\n" + "  - id: 1\n    note: 'a: b'\n" * 4000 + "  - note: 'a"]).tables
    assert table.sample.names == ["id", "note"]
    with pytest.raises(UserError, match="does not parse"):
        table.json()


def test_a_large_map_of_records_is_a_table():
    text = "jobs:\n" + "".join(f"  job{number}:\n    runs: {number}\n" for number in range(4000))
    (table,) = document_of([text]).tables
    assert table.sample.names == ["key", "runs"]
    assert (str(table.address_of(7)), table.cells(1)[7]) == ("$.jobs.job7", 7)
