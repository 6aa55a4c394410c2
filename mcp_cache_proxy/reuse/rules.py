"""`--reuse` rules: which calls are covered, and for how long."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from mcp_cache_proxy.support.units import parse_duration


class Life(NamedTuple):
    """Two ages of an answer, in seconds."""

    fresh: float
    stale: float


class Rule(NamedTuple):
    tool: str
    url: str | None
    life: Life

    def covers(self, tool: str, globs: bool) -> bool:
        """`globs` says whether a pattern is enough for this tool, or it must be named in full."""
        return self.tool == tool or ((globs or not self.life.fresh) and fnmatchcase(tool, self.tool))

    def matches(self, url: str | None) -> bool:
        return self.url is None or (url is not None and fnmatchcase(url, self.url))


def parse_rule(text: str) -> Rule:
    """Raises ValueError."""
    target, _, times = text.rpartition("=")
    tool, at, url = target.strip().partition("@")
    if not tool or (at and not url):
        raise ValueError("a rule is TOOL[@URL_GLOB]=FRESH[/STALE], such as fetch=5m or 'fetch@*/docs/*=1h/1d'")
    fresh, slash, stale = times.partition("/")
    life = Life(parse_duration(fresh), parse_duration(stale if slash else fresh))
    if life.stale < life.fresh:
        raise ValueError(f"STALE ({stale}) is an age like FRESH ({fresh}), so it cannot be less")
    if life.stale and not life.fresh:
        raise ValueError("a FRESH of 0 means never, so it takes no STALE")
    return Rule(tool, url or None, life)


class Rules:
    def __init__(self, texts: Iterable[str]) -> None:
        self._rules = [parse_rule(text) for text in texts]
        self.longest_seconds = max(rule.life.stale for rule in self._rules)

    def may_cover(self, tool: str, globs: bool) -> bool:
        """Whether any call of this tool can be reused."""
        for rule in self._rules:
            if rule.covers(tool, globs) and (rule.life.fresh or rule.url is None):
                return bool(rule.life.fresh)
        return False

    def life(self, tool: str, globs: bool, urls: Sequence[str]) -> Life | None:
        """The first match for each URL, and of those the shortest. None means that the call is not reused."""
        rules = [rule for rule in self._rules if rule.covers(tool, globs)]
        lives = [next((rule.life for rule in rules if rule.matches(url)), Life(0, 0)) for url in _each(urls)]
        life = Life(min(life.fresh for life in lives), min(life.stale for life in lives))
        return life if life.fresh else None

    def vouch_for(self, tool: str, urls: Sequence[str]) -> bool:
        """Whether the user has said that this call only reads. A rule of zero says no such thing."""
        rules = [rule for rule in self._rules if rule.tool == tool and rule.life.fresh]
        return all(any(rule.matches(url) for rule in rules) for url in _each(urls))


def _each(urls: Sequence[str]) -> Sequence[str | None]:
    return urls or [None]
