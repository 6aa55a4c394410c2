"""Shows a plan as a diff of command lines, with secrets masked.

No line of the file is quoted, so `env`, headers and comments cannot leak, even from a file of one
line. A secret can look like anything, so a server's arguments are hidden unless known to be harmless.
"""

import re
from collections.abc import Iterator

from mcp_cache_proxy.clients.configs.plans import Plan
from mcp_cache_proxy.clients.configs.program import program_name

MASK = "***"

_FLAG = re.compile(r"--|-[A-Za-z]|--[a-z]+(-[a-z]+)*")
_RUNNER = re.compile(r"npx|bunx?|pnpm|yarn|node|deno|uvx?|pipx|py|python[\d.]*|docker|podman|java|cmd")
_RUNNER_WORDS = {"-y", "--yes", "-m", "-i", "--rm", "--init", "-jar", "run", "dlx", "/c", "npx"}
_PACKAGE_OR_SCRIPT = re.compile(r"(?!-)([A-Za-z]:)?[\w@./\\~ -]+")
_SITE = re.compile(r"(?P<scheme>https?://)(?:.*@)?(?P<host>[^/?#]*)", re.IGNORECASE | re.DOTALL)
_URL_SECRETS = re.compile(r"(?<=://).*(?=@)|(?<=\?).*=.*", re.DOTALL)


def diff_lines(plan: Plan) -> Iterator[str]:
    """Three lines for each change: the server's name, then its command before and after."""
    for change in plan.changes:
        command = list(mask_command(change.command))
        yield f"@@ {change.server.label} @@"
        for sign, head in (("-", change.old_head), ("+", change.new_head)):
            words = [*(_URL_SECRETS.sub(MASK, word) for word in head), *command]
            yield " ".join([sign, *(f'"{word}"' if " " in word else word for word in words)])


def mask_command(command: list[str]) -> Iterator[str]:
    """Keep the program, the package or script that it runs, and the names of flags."""
    if site := _SITE.match(command[0]):  # The rest of a URL may hold a key.
        yield f"{site['scheme']}{site['host']}/{MASK}"
    else:
        yield MASK if "=" in command[0] or " -" in command[0] else command[0]
    before_package = _RUNNER.fullmatch(program_name(command[0])) is not None
    for word in command[1:]:
        if before_package and word in _RUNNER_WORDS:
            yield word
            continue
        name, equals, _ = word.partition("=")
        if _FLAG.fullmatch(name):
            yield f"{name}={MASK}" if equals else name
        else:
            yield word if before_package and _PACKAGE_OR_SCRIPT.fullmatch(word) else MASK
        before_package = False


def has_url_secret(word: str) -> bool:
    """Whether `word` is a URL with a login or a query."""
    return "://" in word and _URL_SECRETS.search(word) is not None
