"""The cache's counts, for the model and for the user."""

from collections import Counter

from mcp_cache_proxy.support.jsontext import Json
from mcp_cache_proxy.support.units import plural

_MEASURES = ("hits", "misses", "stale_hits", "fetches", "back_offs", "revalidations", "invalidations")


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
