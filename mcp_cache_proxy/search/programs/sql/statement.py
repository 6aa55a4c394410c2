"""What a statement reads and how, from DuckDB's own syntax tree."""

import re
from collections.abc import Iterator
from typing import Any

from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.jsontext import Json

READ_ONLY = "Only SELECT runs here: a statement reads stored results, and changes nothing."

# The other table functions read files, or show or change the state of the database.
_TABLE_FUNCTIONS = frozenset(("unnest", "range", "generate_series", "repeat", "json_each", "json_tree"))
_RANKING_FUNCTIONS = frozenset(
    "min max arg_min arg_max argmin argmax min_by max_by median quantile quantile_disc least greatest".split()  # noqa: SIM905
)
_SEARCHING_FUNCTIONS = ("~~", "~~*", "contains", "regexp_matches")
_TIME_UNITS = {
    "year": r"(?i:year)|%Y",
    "month": r"(?i:month|monthname|quarter)|%Y-%m|%m",
    "day": r"(?i:date|day\w*|week\w*|isodow)|%Y-%m-%d",
}
_EQUALITIES = ("COMPARE_EQUAL", "COMPARE_NOTEQUAL", "COMPARE_IN", "COMPARE_NOT_IN")


class Statement:
    """All names are in lower case, as SQL ignores case."""

    def __init__(self, text: str, tree: Json) -> None:
        """Raises UserError for a statement that would do more than read tables."""
        self.text, self._root = text, tree
        self._nodes = list(_walk(tree))
        for node in self._nodes:
            if str(node.get("type")).endswith("_QUERY_NODE"):  # A DELETE, INSERT or UPDATE inside WITH.
                raise UserError(READ_ONLY)
            if node.get("type") == "TABLE_FUNCTION" and (name := _function(node["function"])) not in _TABLE_FUNCTIONS:
                raise UserError(f"{name}() is not available: a statement reads stored results and nothing else.")
        self.tables = list(dict.fromkeys(_path(node) for node in self._of_type("BASE_TABLE")))
        self.own_tables = {entry["key"].lower() for node in self._nodes for entry in node.get("map", ())}
        """Those that it defines by WITH."""
        self.names = _names_in(tree) | {
            name.lower() for node in self._of_type("JOIN") for name in node["using_columns"]
        }
        """Of the columns and fields that it mentions."""

    @property
    def lists_tables(self) -> bool:
        return any(not node.get("query") for node in self._of_type("SHOW_REF"))

    @property
    def has_limit(self) -> bool:
        return any(modifier["type"] == "LIMIT_MODIFIER" for modifier in self._root["modifiers"])

    @property
    def reads_unnamed_columns(self) -> bool:
        """Whether it may need a column that is not among its `names`."""
        tables = self._of_type("BASE_TABLE")
        columns = set(map(_column, self._of_type("COLUMN_REF")))
        every_order = [order["expression"] for node in self._nodes for order in node.get("orders", ())]
        return (
            any(all(star is not order for order in every_order) for star in self._of_type("STAR"))
            or bool(self._of_type("POSITIONAL_REFERENCE") or self._of_type("PIVOT"))
            or any(node["ref_type"] == "NATURAL" for node in self._of_type("JOIN"))
            or any(node["column_name_alias"] for node in tables)
            or bool(columns & {(node["alias"] or node["table_name"]).lower() for node in tables})
        )

    def names_behind(self, position: int) -> set[str]:
        """Those that go into a column of the answer, where that is evident."""
        return _names_in(self._item(position))

    def is_computed(self, position: int) -> bool:
        """Whether a column of the answer is evidently computed, and so is no cell."""
        return _function(self._item(position)) in ("sum", "avg", "round")

    def ranked_names(self) -> set[str]:
        """Of the columns that are sorted or compared as they are, without a cast."""
        ranked = []
        for node in self._nodes:
            kind = str(node.get("type"))
            if kind.startswith("COMPARE_") and kind not in _EQUALITIES and "DISTINCT" not in kind:
                ranked += _operands(node)
            elif _function(node) in _RANKING_FUNCTIONS:
                operands = _operands(node)
                ranked += operands[1:] if _function(node).startswith("arg") or "_by" in _function(node) else operands
            ranked += (order["expression"] for order in node.get("orders", ()))
            for modifier in node.get("modifiers", ()):
                for order in modifier.get("orders", ()):
                    ranked += _selected(order["expression"], node.get("select_list", []))
        return {_column(node) for node in ranked} - {""}

    def time_units(self, name: str) -> set[str]:
        """To what a column of times is taken in each function, cast or comparison: year, month, day or clock.

        A date that it is compared with stands for itself.
        """
        computing = ("FUNCTION", "CAST", "COMPARISON", "BETWEEN")
        nodes = (node for node in self._nodes if node.get("class") in computing)
        uses = (node for node in nodes if _function(node) not in _RANKING_FUNCTIONS | {"count"})
        return {unit for node in uses if name in map(_column, _operands(node)) for unit in _time_units(node)}

    def names_tested_for_null(self) -> set[str]:
        tests = self._of_type("OPERATOR_IS_NULL") + self._of_type("OPERATOR_IS_NOT_NULL")
        counts = [node for node in self._nodes if _function(node) == "count"]
        return {_column(operand) for node in tests + counts for operand in _operands(node)}

    def names_tried_as_numbers(self) -> set[str]:
        return {_column(node["child"]) for node in self._of_type("OPERATOR_CAST") if node["try_cast"]}

    def equalities(self) -> Iterator[tuple[str, str, bool]]:
        """Each column that is to equal a constant, with the constant and whether that is a string."""
        for node in self._of_type("COMPARE_EQUAL") + self._of_type("COMPARE_IN"):
            operands = _operands(node)
            for name in filter(None, map(_column, operands)):
                for literal in (operand["literal"] for operand in operands if "literal" in operand):
                    yield name, literal.get("text", ""), literal["kind"] == "STRING"

    def searches(self) -> Iterator[tuple[str, str]]:
        """Each column that is searched by LIKE or its kin, with the longest word of the pattern."""
        for node in (node for node in self._nodes if _function(node) in _SEARCHING_FUNCTIONS):
            operands = _operands(node)
            patterns = " ".join(str(each["literal"].get("text", "")) for each in operands if "literal" in each)
            if operands and (words := re.findall(r"[\w.@/-]+", patterns)):
                yield _column(operands[0]), max(words, key=len).lower()

    def _item(self, position: int) -> Json:
        items: list[Json] = self._root.get("select_list", [])
        return items[position] if position < len(items) and all(item["type"] != "STAR" for item in items) else {}

    def _of_type(self, kind: str) -> list[Json]:
        return [node for node in self._nodes if node.get("type") == kind]


def _walk(tree: Any) -> Iterator[Json]:
    waiting = [tree]
    while waiting:
        if isinstance(node := waiting.pop(), dict):
            yield node
            waiting += reversed(node.values())
        elif isinstance(node, list):
            waiting += reversed(node)


def _names_in(tree: Json) -> set[str]:
    # `name.upper()` calls a function on a column.
    paths = (node.get("column_names") or _path(node)[:-1] for node in _walk(tree) if "class" in node)
    return {name.lower() for path in paths for name in path}


def _path(node: Json) -> tuple[str, ...]:
    return tuple(name.lower() for name in node.get("qualified_name", {}).get("path", ()))


def _function(node: Json) -> str:
    return str(node.get("function_name", "")).lower()


def _column(node: Json) -> str:
    """Its name if the expression is a bare column."""
    return str(node.get("column_names", [""])[-1]).lower()


def _operands(node: Json) -> list[Json]:
    sides = (node[side] for side in ("left", "right", "input", "child") if side in node)
    return [*sides, *node.get("children", ()), *(argument["expression"] for argument in node.get("arguments", ()))]


def _selected(order: Json, items: list[Json]) -> list[Json]:
    """The items of a select list that an ORDER BY means by their number, by their alias or by ALL."""
    if order["type"] == "STAR":
        return items
    meant = order.get("literal", {}).get("text") or _column(order)
    return [item for number, item in enumerate(items, 1) if meant and meant in (str(number), item["alias"].lower())]


def _time_units(node: Json) -> Iterator[str]:
    """By the function's name, the type of the cast, or each constant: `'month'`, `'%Y'`, `'2026-01-01'`."""
    constants = [str(each["literal"].get("text", "")) for each in _walk(node) if "literal" in each]
    for word in constants or [_function(node) or str(node.get("type_expr", {}).get("type_name", "")).lower()]:
        otherwise = word if re.fullmatch(r"\d{4}-\d\d-\d\d", word) else "clock"
        yield next((unit for unit, pattern in _TIME_UNITS.items() if re.fullmatch(pattern, word)), otherwise)
