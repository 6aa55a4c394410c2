"""Fuzz the unwrapping and the formats: `python -m tests.fuzz.formats TARGET [libFuzzer's options]`. Needs atheris.

TARGET is `unwrap` or a key of `FORMATS`. The product hides a format's failure behind plain text; this does not.
"""

import json
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["mcp_cache_proxy"]):
    from tests.formats.exercise import exercise
    from tests.support.payloads import FORMATS, payload


def main():
    target, *options = sys.argv[1:]
    seeds = [payload(kind, 2500) for kind in FORMATS if target in ("unwrap", kind)]
    if target == "unwrap":
        seeds = [wrapped for seed in seeds for wrapped in (json.dumps({"a": 1, "b": seed}), f"See:\n```\n{seed}\n```")]
    with tempfile.TemporaryDirectory() as folder:
        for number, seed in enumerate(seeds):
            Path(folder, str(number)).write_text(seed)
        atheris.Setup(
            [target, folder, "-max_len=8000", "-timeout=5", *options],
            lambda data: exercise(data.decode(errors="replace")),
        )
        atheris.Fuzz()


if __name__ == "__main__":
    main()
