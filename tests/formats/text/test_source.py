"""A definition is read whole, and no further."""

import argparse
import ast
import inspect
import textwrap

import pytest

from mcp_cache_proxy.formats.text.definitions import definitions
from mcp_cache_proxy.formats.unwrap import document_of
from tests.formats.text.reading import read


@pytest.mark.parametrize("module", [argparse, inspect, textwrap], ids=lambda module: module.__name__)
def test_pythons_own_parser_agrees(module):
    text = inspect.getsource(module)
    kinds = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
    nodes = sorted((node for node in ast.walk(ast.parse(text)) if isinstance(node, kinds)), key=lambda n: n.lineno)
    found, lines = definitions(text), text.split("\n")

    def code(first, stop):
        return [line for line in lines[first:stop] if line.strip() and not line.lstrip().startswith("#")]

    assert [definition.name for definition in found] == [node.name for node in nodes]
    for (start, end, _), node in zip(found, nodes, strict=True):
        first = min(part.lineno for part in (node, *node.decorator_list))
        assert code(text.count("\n", 0, start), text.count("\n", 0, end - 1) + 1) == code(first - 1, node.end_lineno)


DEFINITIONS = {
    "a string at the margin": (
        "query",
        'def query(\n    a,\n):\n    sql = """\nSELECT 1\ndef no():\n"""\n    return sql',
        "X = 1",
    ),
    "a decorator of several lines": ("view", '@route(\n    "/",\n)\ndef view():\n    return 1', "# Next.\nX = 1"),
    "a template": ("css", "/** Styles. */\nfunction css(a) {\n  const s = `\nb {\n}\n`;\n  return s;\n}", "run();"),
    "an arrow": ("Card", "export const Card = ({\n  title,\n}: Props) => {\n  return title;\n};", "run();"),
    "a receiver": ("Server.Handle", "func (s *Server) Handle(w Writer) error {\nloop:\n\treturn nil\n}", "var x = 1;"),
    "a where clause": ("merge", "#[inline]\npub fn merge<T>(a: T) -> T\nwhere\n    T: Clone,\n{\n    a\n}", "use x;"),
    "braces on their own line": (
        "count",
        "static int count(void)\n{\n#ifdef X\n  go();\n#endif\n  return 1;\n}",
        "int x;",
    ),
    "a method": (
        "Cart.total",
        "  @Override\n  public int total(int a) throws Oops {\n    return a;\n  }",
        "  int x;\n}",
    ),
    "an end": ("paid?", "def paid?(order)\n  order.total = 0\nrescue Oops\n  false\nend", "x = run();"),
}


@pytest.mark.parametrize("case", DEFINITIONS)
def test_a_definition_is_read_whole(case):
    name, definition, after = DEFINITIONS[case]
    before = "x = start();\n" * 20 + ("class Cart {\n" if name.startswith("Cart.") else "\n")
    assert read(f"{before}{definition}\n\n{after}\n", name) == [definition]


def test_what_follows_an_inner_function_belongs_to_the_outer():
    part = document_of(["function outer(x) {\n  function inner(y) {\n    return y;\n  }\n  return quince;\n}\n"]).main
    assert part.trail(part.passage_at(part.text.index("quince"))) == ("outer",)
