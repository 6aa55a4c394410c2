"""A page as a stream of nodes in reading order. HTML and both kinds of snapshot are read into this one shape."""

import re

type Anchor = str | int
"""What finds a node again: a snapshot's handle, or an element's number. Empty for a node that has neither."""

type Node = tuple[int, str, str, Anchor, str, str]
"""Depth, role, name, anchor, state (` [checked] [level=2]`) and text. A node ends where the next is no deeper."""

# Roles are those of ARIA, and these:
TEXT = "text"
SPAN = ""
"""An element that means nothing here. It only ends what came before it."""
TARGET = "/url"
"""Its text is where the link above it leads."""
BREAK = "/break"
VERBATIM = "/verbatim"
"""Its text keeps its lines and indentation."""
UNSEEN = "/unseen"
"""A script or a style."""
GAP = "/gap"
"""Nodes were skipped here. Its state has the level of the top heading among them."""

CLICKABLE = " [cursor=pointer]"
"""The state of a node that reacts to a click, whatever its role."""

FOOTER = " [footer]"
"""The state of the last group of rows in a table, if it is set apart."""
INFERRED = " [inferred]"
"""The state of a table that the page did not mark as one."""

DIALOGS = frozenset(("dialog", "alertdialog"))
NOTICES = frozenset(("alert", "status"))
LANDMARKS = frozenset(("banner", "navigation", "main", "complementary", "contentinfo", "search", "form", "region"))
REGIONS = (DIALOGS | LANDMARKS | {"alert", "article", "tabpanel"}) - {"main"}
"""They have a name in the trail, and the headings inside them end with them."""

TICKS = frozenset(("checkbox", "radio", "switch", "menuitemcheckbox", "menuitemradio"))
FIELDS = frozenset(("textbox", "searchbox", "combobox", "listbox", "slider", "spinbutton"))
CONTROLS = TICKS | FIELDS | {"button", "tab", "menuitem", "option", "treeitem", "hidden"}

TABLES = frozenset(("table", "grid", "treegrid"))
CELLS = frozenset(("cell", "gridcell", "columnheader", "rowheader"))
PHRASES = frozenset(
    (TEXT, "code", "emphasis", "strong", "superscript", "subscript", "insertion", "deletion", "mark", "time", "img")
)

HEADING_LEVELS = range(1, 7)
TERM_LEVEL = HEADING_LEVELS.stop
"""A term in a definition list heads its definition, below any heading."""
_USUAL_LEVEL = 2
_MOST_DIGITS = 8
"""Of a level or a span. A longer number is ignored."""

DOTS = "••••••"
"""What a person sees of a password."""
names_password = re.compile(
    r"""
    pass.?(?:word|wort|code|phrase) | kennwort | wachtwoord | mot\ de\ passe | contraseña | lösenord | hasło | şifre
    | пароль | 密码 | 密碼 | パスワード | 비밀번호 | \b(?:pass|pwd|passwd|pin|cvc|cvv|senha)\b
    """,
    re.IGNORECASE | re.VERBOSE,
).search
"""A snapshot does not say which fields are passwords, so their names must."""


def number_in(state: str, key: str, default: int) -> int:
    """The 3 of ` [colspan=3]`."""
    digits = state.partition(f"[{key}=")[2].partition("]")[0]
    return int(digits) if digits.isdecimal() and len(digits) <= _MOST_DIGITS else default


def heading_level(state: str) -> int:
    return min(number_in(state, "level", _USUAL_LEVEL) or _USUAL_LEVEL, HEADING_LEVELS[-1])


def quoted_in(state: str, key: str) -> str:
    """The `Too short` of ` [description="Too short"]`."""
    return state.partition(f'[{key}="')[2].partition('"]')[0]
