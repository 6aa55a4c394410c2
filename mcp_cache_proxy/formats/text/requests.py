"""A page's network requests, as Playwright and Chrome DevTools list them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from mcp_cache_proxy.documents.lazy import Lazy
from mcp_cache_proxy.documents.part import Trail
from mcp_cache_proxy.documents.sections import Sectioned
from mcp_cache_proxy.documents.table import Table
from mcp_cache_proxy.formats.looks import head_lines, share
from mcp_cache_proxy.support.units import plural
from mcp_cache_proxy.support.wording import clip, listing, stack

# `7. [GET] URL => [404] Not Found`, or `reqid=7 GET URL [404]`.
_START = r"(?:\d++\. |reqid=\d++ |(?=\[))\[?(?P<method>[A-Z]{3,10})\]? (?P<url>[a-z-]{2,20}:\S++)(?= => | \[|$)"
_REQUEST = re.compile(rf"(?m)^{_START}(?P<outcome>.*)")
_OUTCOME = re.compile(r"\[(?:(?:success|failed) - )?(?:(?P<status>\d{3})|FAILED\] (?P<cause>.*)|(?P<other>[^\]]*+))")
_LEAST_SHARE = 0.5
_LONGEST_TRAILER = 3000
_URL_CHARS, _OUTCOME_CHARS = 120, 60
_FIRST_FAILING_STATUS = 400


class _NetworkRequest(NamedTuple):
    method: str
    url: str
    status: int | None
    error: str | None
    """Why no response came."""


class Requests(Sectioned):
    name = "network requests"
    folds = False

    @classmethod
    def start_in(cls, text: str) -> int | None:
        first = _REQUEST.search(text) if share(_START, head_lines(text)) > _LEAST_SHARE else None
        return first.start() if first else None

    @classmethod
    def end_in(cls, text: str, start: int) -> int:
        return before_next_heading(text, start)

    @cached_property
    def tables(self) -> Sequence[Table]:
        table = Table(
            _NetworkRequest._fields,
            Lazy(len(self._lines), lambda row: _request(self._lines[row])),
            address_of=lambda row: self.locator(self.line_at(self._lines[row].start())),
            types={"url": "text", "status": "integer"},
        )
        return [table]

    def sections(self) -> Iterable[tuple[int, Trail]]:
        return [(line.start(), ()) for line in self._lines]

    def outline(self, room: int) -> str:
        outcomes = Counter(line["outcome"] for line in self._lines)
        meanings = {outcome: _outcome(outcome) for outcome in outcomes}
        failing = {outcome for outcome, (status, error) in meanings.items() if error or _is_failure(status)}
        failures = Counter(
            f"{line['method']} {clip(line['url'], _URL_CHARS)}{clip(line['outcome'], _OUTCOME_CHARS)}"
            for line in self._lines
            if line["outcome"] in failing
        )
        statuses: Counter[object] = Counter()
        for outcome, (status, error) in meanings.items():
            statuses[status or ("no response" if error else "pending")] += outcomes[outcome]
        return stack(
            listing(
                f"{failures.total():,} of {plural(len(self._lines), 'request')} failed",
                (line if count == 1 else f"{count:,}× {line}" for line, count in failures.items()),
                len(failures),
                room,
                "\n",
            )
            or f"{plural(len(self._lines), 'request')}; none failed.",
            listing("By status", (f"{s} ×{n:,}" for s, n in statuses.most_common()), len(statuses), room // 4, ", "),
        )

    @cached_property
    def _lines(self) -> list[re.Match[str]]:
        return list(_REQUEST.finditer(self.text))


def before_next_heading(text: str, start: int) -> int:
    """A browser's server follows its list with sections of its own."""
    heading = re.compile(r"\n+(?:###? (?:Page|Events|Open tabs|Modal state|Snapshot)\b|Note: \d+ static request)")
    found = heading.search(text, max(start, len(text) - _LONGEST_TRAILER))
    return found.start() if found else len(text)


def _request(line: re.Match[str]) -> _NetworkRequest:
    return _NetworkRequest(line["method"], line["url"], *_outcome(line["outcome"]))


def _outcome(text: str) -> tuple[int | None, str | None]:
    if not (found := _OUTCOME.search(text)) or found["other"] == "pending":
        return None, None
    return (int(found["status"]), None) if found["status"] else (None, found["cause"] or found["other"])


def _is_failure(status: int | None) -> bool:
    return status is not None and status >= _FIRST_FAILING_STATUS
