"""The figures of the benchmarks that also run alone, as tables: a header and rows."""

from tests.benchmarks import remote, reuse, stores
from tests.benchmarks.sizes import IS_TRIAL


def urls():
    figures = remote.measure(rounds=1, calls=5) if IS_TRIAL else remote.measure(rounds=5)
    ours, theirs = figures["mcp-cache"], figures["mcp-remote"]
    rows = [[label, ours[row], theirs[row], f"{ours[row] / theirs[row]:.2f}"] for row, label in remote.ROWS.items()]
    return ["", *figures, "Ratio"], rows


def repeated_calls():
    figures = reuse.measure(delay_seconds=0) if IS_TRIAL else reuse.measure()
    labels = {"direct": "Direct", "reuse": "`--reuse fetch=5m`", "across_runs": "With `--reuse-across-runs`, on files"}
    rows = [
        [labels[name], str(run["fetches"]), f"{run['hit_rate']:.0%}", run["median_hit_ms"], f"{run['seconds']:.1f}"]
        for name, run in figures.items()
    ]
    return ["", "Fetches", "Hits", "Median hit, ms", "Whole run, s"], rows


def files_and_redis():
    rows = [
        [f"{row['size_bytes'] / 1e6:g} MB", str(row["proxies"]), row["kind"], *(row[step] for step in stores.STEPS)]
        for row in stores.measure([(200_000, 1, 1)] if IS_TRIAL else stores.CASES)
    ]
    return ["Result", "Proxies", "Kept in", *map(str.capitalize, stores.STEPS)], rows
