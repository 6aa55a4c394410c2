"""What a user should know about the servers that were wrapped, or were not."""

import json
import re
from collections.abc import Iterator

from mcp_cache_proxy.clients.configs.locations import CLAUDE_CODE, CURSOR, GEMINI
from mcp_cache_proxy.clients.configs.plans import Plan, is_minimal
from mcp_cache_proxy.clients.configs.remote import is_convertible
from mcp_cache_proxy.clients.configs.servers import find_commandless

# A summary is of no use without these two.
_NEEDED_TOOLS = ("query_response", "get_chunk")
# In Codex, Gemini CLI, Copilot CLI and goose.
_ALLOW_LISTS = ("enabled_tools", "includeTools", "tools", "available_tools")
# Cursor wants a server's name and a tool's to be below 60 characters together.
_CURSOR_NAME_CHARS = 59


def wrap_notes(plan: Plan) -> Iterator[str]:
    """Lines about the entries that were passed over, and allow-lists that hide the proxy's tools."""
    changed = [change.server for change in plan.changes]
    refused = [server for server, _ in plan.refusals]
    local = [server for server in plan.servers if not server.remote and server not in refused]
    if done := [server.label for server in local if server not in changed]:
        yield f"Already wrapped: {', '.join(done)}."
    remote = [server for server in plan.servers if server.remote and server not in changed + refused]
    if remote:
        count = sum(is_convertible(plan.file.config, server, plan.location) for server in remote)
        offer = f"`mcp-cache wrap --remote` could convert {count} of them, and says why it leaves any."
        yield f"Skipped as remote: {', '.join(server.label for server in remote)}. {offer}"
    if plan.location.client == CURSOR:
        yield from _long_names(plan)
    if commandless := find_commandless(plan.config.data):
        yield f"Skipped for want of a command: {', '.join(commandless)}."
    for server in local + [server for server in changed if server.remote]:
        for key in _ALLOW_LISTS:
            allowed = server.entry.get(key)
            if not isinstance(allowed, list) or not allowed or "*" in allowed:
                continue
            if hidden := [tool for tool in _NEEDED_TOOLS if tool not in allowed]:
                yield (
                    f"Warning: {key} of {server.label} hides the tools that read a stored result. "
                    f"Add {' and '.join(hidden)} to it."
                )


def _long_names(plan: Plan) -> Iterator[str]:
    for change in plan.changes:
        longest = "query_response" if is_minimal(change.new_head) else "get_response_info"
        room = _CURSOR_NAME_CHARS - len(longest)
        if len(change.server.name) > room:
            yield (
                f"Warning: the name {change.server.name} is too long for Cursor, which may then hide {longest}. "
                f"Shorten it to {room} characters."
            )


def approval_rules(plans: list[Plan]) -> Iterator[str]:
    """The settings that let each client search the newly wrapped servers' results without asking."""
    if names := _wrapped_names(plans, CLAUDE_CODE):
        allowed = [f"mcp__{re.sub(r'[^A-Za-z0-9_-]', '_', name)}__{tool}" for name in names for tool in _NEEDED_TOOLS]
        yield (
            "Claude Code asks before each search. To allow them, add to ~/.claude/settings.json:\n"
            + json.dumps({"permissions": {"allow": allowed}}, indent=2)
        )
    if names := _wrapped_names(plans, GEMINI):
        yield (
            "Gemini CLI asks before each search, and hides the tools when it runs headless. "
            "To allow them, add to ~/.gemini/policies/mcp-cache.toml:\n" + "\n\n".join(map(_gemini_rule, names))
        )


def _wrapped_names(plans: list[Plan], client: str) -> list[str]:
    names = (change.server.name for plan in plans if plan.location.client == client for change in plan.changes)
    return list(dict.fromkeys(names))


def _gemini_rule(name: str) -> str:
    return (
        f"[[rule]]\nmcpName = {json.dumps(name, ensure_ascii=False)}\ntoolName = {json.dumps(_NEEDED_TOOLS)}\n"
        'decision = "allow"\npriority = 100'
    )
