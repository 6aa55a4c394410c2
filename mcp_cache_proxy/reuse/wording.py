"""What the cache says to the model and to the user."""

import math
from collections import Counter

from mcp_cache_proxy.reuse.answers import Failure
from mcp_cache_proxy.reuse.decision import BACK_OFF_SECONDS
from mcp_cache_proxy.support.jsontext import Json
from mcp_cache_proxy.support.units import format_duration, plural
from mcp_cache_proxy.tools.definitions import tool

INVALIDATE_TOOL = tool(
    "invalidate_cache",
    "Drop cached answers: for a url, of a tool, or all.",
    {},
    {"url": {"type": "string"}, "tool": {"type": "string"}},
    read_only=False,
)
STATS_TOOL = tool("cache_stats", "Hits and misses of the call cache.", {}, {})

BAD_TTL = "cache_ttl must be a number of seconds, from 0 up. Repeat the call with cache_ttl=0, or without."
BAD_INVALIDATION = "invalidate_cache takes url, tool, both, or nothing to drop every cached answer."
STORE_FAILED = "Dropped for this run. The store has failed, so other runs may reuse them until it is back."
NONE_MATCHES = (
    "No cached answer matches. Give the whole URL and the tool's own name, or call invalidate_cache() for all."
)

_MEASURES = ("hits", "misses", "stale_hits", "fetches", "back_offs", "revalidations", "invalidations")


def age_note(age_seconds: float, how: str, can_force: bool) -> str:
    force = " For a live one, repeat the call with cache_ttl=0." if can_force else ""
    return f"[Cached answer, {format_duration(age_seconds)} old{how}.{force}]"


def back_off(failure: Failure, now: float, can_force: bool) -> str:
    elapsed_seconds = now - failure.at
    text = (
        f"Not called: the same call failed {elapsed_seconds:.0f} s ago, so mcp-cache is backing off for another "
        f"{math.ceil(BACK_OFF_SECONDS - elapsed_seconds)} s.{' To try now, add cache_ttl=0.' if can_force else ''}"
    )
    return f"{text}\nThe failure began: {failure.text}" if failure.text else text


def stats(counts: Counter[str], entries: int) -> Json:
    return {name: counts[name] for name in _MEASURES} | {"entries": entries, "hit_rate": round(_hit_rate(counts), 3)}


def closing_line(counts: Counter[str]) -> str:
    parts = (
        plural(counts["hits"], "hit"),
        plural(counts["stale_hits"], "stale hit"),
        plural(counts["misses"], "miss", "misses"),
        plural(counts["fetches"], "fetch", "fetches"),
        plural(counts["back_offs"], "back-off"),
        plural(counts["invalidations"], "invalidation"),
    )
    return f"reuse: {', '.join(parts)}; hit rate {_hit_rate(counts):.0%}"


def _hit_rate(counts: Counter[str]) -> float:
    hits = counts["hits"] + counts["stale_hits"]
    return hits / max(hits + counts["misses"], 1)
