"""No result stalls a format: its work grows with the text, whatever is repeated in it."""

import json
import random

import pytest

from mcp_cache_proxy.formats.registry import FORMATS as REGISTERED
from mcp_cache_proxy.formats.unwrap import document_of
from tests.formats.exercise import exercise
from tests.support.growth import assert_linear
from tests.support.payloads import FORMATS, payload

UNITS = [
    *" \n\t*-#`\"'\\<>[]{}(),:|=&.a1",
    "- ",
    "a ",
    "a: ",
    "<a",
    "<!--",
    "```\n",
    "\n---\n",
    "[a](",
    "\x1b[",
    "=\n",
    "},",
]
MANY = {
    "XML comments": lambda n: "<list>\n" + "  <!-- retired -->\n" * n + "<a>x</a></list>",
    "XML with comments": lambda n: "<list>\n" + "  <!-- b -->\n  <a><b/></a> <!-- c -->\n" * n + "</list>",
    "XML tags": lambda n: "<list>" + "".join(f"<a{at}><![CDATA[x]]></a{at}>" for at in range(n)) + "</list>",
    "XML like-named tags": lambda n: "<a>" + "<ab>x</ab>" * n + "</a>",
    "XML attributes": lambda n: "<a><b " + " ".join(f'k{at}="v"' for at in range(n)) + "/><b/></a>",
    "JSON keys": lambda n: json.dumps({f"k{at}": {"n": [at]} for at in range(n)}),
    "JSON small arrays": lambda n: json.dumps({f"k{at}": [[at]] for at in range(n)}),
    "JSON repeated keys": lambda n: "{" + ",".join(['"k":[1]'] * n) + "}",
    "stray lines": lambda n: '{"a":1,"b":"some words"}\n{"a":NaN}\noops\n' * n,
    "Python calls": lambda n: "[" + "{'a': datetime.date(2026, 1, 2), 'b': f(g('x'))}, " * n + "{}]",
    "YAML documents": lambda n: "---\nkind: Pod\nmetadata:\n  name: a\n" * n,
    "YAML keys": lambda n: "".join(f"k{at}:\n  a: 1\n" for at in range(n)),
    "a field a line": lambda n: "".join(f"Title: page {at}\nURL: http://shop.test/{at}\n\n" for at in range(n)),
    "requests": lambda n: "".join(f"{at}. [GET] http://shop.test/{at} => [200] OK\n" for at in range(n)),
    "console": lambda n: "[LOG] cart loaded @ http://shop.test/app.js:2\n[ERROR] no cart @ http://shop.test/:9\n" * n,
    "files": lambda n: "\n---\n".join(f"a/{at}.txt:\nwords\n" for at in range(n)),
    "fences": lambda n: "```json\n[1]\n```\n" * n,
    "untrusted tags": lambda n: "<untrusted-data-1>\n[1]\n</untrusted-data-1>\n" * n,
    "mails": lambda n: "Content-Transfer-Encoding: quoted-printable\n\ncaf=C3=A9\n--x\n" * n,
}


def test_every_registered_format_has_a_payload():
    texts = [*(payload(kind, 5000) for kind in FORMATS), *(make(100) for make in MANY.values())]
    recognised = {type(document_of([text]).main) for text in texts}
    assert not [form for form in REGISTERED if not any(issubclass(found, form) for found in recognised)]


@pytest.mark.parametrize("kind", FORMATS)
def test_more_of_the_same(kind):
    texts = {size: payload(kind, size) for size in (15_000, 120_000)}
    assert_linear(lambda size: exercise(texts[size]), 15_000)


@pytest.mark.parametrize("kind", FORMATS)
def test_a_long_run_in_a_payload(kind):
    rng, text = random.Random(kind), payload(kind, 2500)
    for unit in rng.sample(UNITS, 10):
        at = rng.randrange(len(text))
        assert_linear(lambda size, at=at, unit=unit: exercise(text[:at] + unit * size + text[at:]), 2000, (unit, at))


@pytest.mark.parametrize("kind", MANY)
def test_many_small_things(kind):
    assert_linear(lambda count: exercise(MANY[kind](count)), 400)
