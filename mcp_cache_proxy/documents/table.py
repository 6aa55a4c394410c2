"""Rows and columns, whatever format they came in. The outline, jq and SQL all read this, so they cannot disagree."""

from collections.abc import Callable, Sequence

from mcp_cache_proxy.documents.address import Address


class Table:
    def __init__(
        self,
        names: Sequence[str],
        rows: Sequence[Sequence[object]],
        *,
        title: str = "",
        address_of: Callable[[int], Address] | None = None,
        left_out: Sequence[str] = (),
    ) -> None:
        """A cell is its text as the result spells it, a JSON value, or None.

        `address_of` gives the place of a row, counted from 0. `left_out` says which lines are no rows, and why.
        """
        self.names, self.rows, self.title = names, rows, title
        self.address_of, self.left_out = address_of, left_out
