"""`mcp-cache stats`."""

import math
from collections import Counter
from typing import Any

import click

from mcp_cache_proxy.cli.options import json_option, store_options
from mcp_cache_proxy.cli.output import echo, echo_json, echo_table, styled
from mcp_cache_proxy.store import open_store
from mcp_cache_proxy.store.usage import Usage
from mcp_cache_proxy.support.jsontext import Json, dumps
from mcp_cache_proxy.support.settings import Settings
from mcp_cache_proxy.support.units import format_size, plural

_COSTS = ("summary_tokens", "reply_tokens", "definition_tokens")
_MEASURES = ("results", "replies", "reuse_hits", "result_tokens", *_COSTS)
_BAR_CHARS = 20


@click.command()
@store_options
@json_option
def stats(as_json: bool, **options: Any) -> None:
    """Show the tokens kept out of the model's context, by server and tool, less all that the proxy added.

    \b
    Example:
      mcp-cache stats
    """
    settings = Settings(**options)
    by_tool: dict[tuple[str, str], Counter[str]] = {}
    for (server, tool, measure), value in Usage(settings.cache_dir).totals().items():
        by_tool.setdefault((server, tool), Counter())[measure] = value
    rows: list[Json] = [
        {"server": server, "tool": tool} | _figures(counts) for (server, tool), counts in by_tool.items()
    ]
    rows.sort(key=lambda row: -row["saved_tokens"])
    entries = open_store(settings).entries("")
    total = _figures(sum(by_tool.values(), Counter()))
    total |= {"entries": len(entries), "disk_bytes": sum(entry.stored_bytes for entry in entries)}
    if as_json:
        echo_json(dumps(total | {"estimated": True, "tools": rows}))
        return
    if rows:
        _chart(total, rows)
    else:
        echo("No server has run behind the proxy yet. `mcp-cache wrap` sets that up.")
    echo(f"Stored now: {plural(len(entries), 'entry', 'entries')}, {format_size(total['disk_bytes'])} on disk.")
    echo(f"Repeated calls answered from the cache (reuse hits): {total['reuse_hits']:,}.")
    echo("Token figures are estimates. Tool definitions are counted once each time a client lists them.")


def _figures(counts: Counter[str]) -> Json:
    saved = counts["result_tokens"] - sum(counts[cost] for cost in _COSTS)
    return {"saved_tokens": saved} | {measure: counts[measure] for measure in _MEASURES}


def _chart(total: Json, rows: list[Json]) -> None:
    click.echo(styled(f"About {total['saved_tokens']:,} tokens kept out of the context.", bold=True))
    echo(
        f"{total['result_tokens']:,} in {plural(total['results'], 'stored result')}, less "
        f"{total['summary_tokens']:,} in summaries, {total['reply_tokens']:,} in replies and "
        f"{total['definition_tokens']:,} in tool definitions.\n"
    )
    most = max(rows[0]["saved_tokens"], 1)
    table = []
    for row in rows:
        figures = (f"{row[measure]:,}" for measure in ("results", "replies", "saved_tokens"))
        bar = "█" * math.ceil(_BAR_CHARS * row["saved_tokens"] / most)
        table.append((row["server"], row["tool"] or "(tool definitions)", *figures, bar.ljust(_BAR_CHARS)))
    echo_table(("server", "tool", "results", "replies", "tokens saved", ""), table, text_columns=2)
    echo()
