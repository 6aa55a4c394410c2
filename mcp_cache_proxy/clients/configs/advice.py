"""What a user should know about the servers that were wrapped, or were not."""

import json
import re
from collections.abc import Iterator

from mcp_cache_proxy.clients.configs.locations import CLAUDE_CODE
from mcp_cache_proxy.clients.configs.plans import Plan
from mcp_cache_proxy.clients.configs.servers import find_commandless

# A summary is of no use without these two.
_NEEDED_TOOLS = ("query_response", "get_chunk")
# In Codex, Gemini CLI, Copilot CLI and goose.
_ALLOW_LISTS = ("enabled_tools", "includeTools", "tools", "available_tools")


def wrap_notes(plan: Plan) -> Iterator[str]:
    """Lines about the entries that were passed over, and allow-lists that hide the proxy's tools."""
    changed = [change.server for change in plan.changes]
    refused = [server for server, _ in plan.refusals]
    local = [server for server in plan.servers if not server.remote and server not in refused]
    if done := [server.label for server in local if server not in changed]:
        yield f"Already wrapped: {', '.join(done)}."
    if remote := [server.label for server in plan.servers if server.remote]:
        yield (
            f"Skipped as remote: {', '.join(remote)}. "
            "To wrap one, replace its URL with the command `npx -y mcp-remote URL` and run wrap again."
        )
    if commandless := find_commandless(plan.document.data):
        yield f"Skipped for want of a command: {', '.join(commandless)}."
    for server in local:
        for key in _ALLOW_LISTS:
            allowed = server.entry.get(key)
            if not isinstance(allowed, list) or not allowed or "*" in allowed:
                continue
            if hidden := [tool for tool in _NEEDED_TOOLS if tool not in allowed]:
                yield (
                    f"Warning: {key} of {server.label} hides the tools that read a stored result. "
                    f"Add {' and '.join(hidden)} to it."
                )


def approval_rule(plans: list[Plan]) -> str | None:
    """The setting that lets Claude Code search the newly wrapped servers' results without asking."""
    rules = {
        f"mcp__{re.sub(r'[^A-Za-z0-9_-]', '_', change.server.name)}__{tool}": None
        for plan in plans
        if plan.location.client == CLAUDE_CODE
        for change in plan.changes
        for tool in _NEEDED_TOOLS
    }
    return json.dumps({"permissions": {"allow": list(rules)}}, indent=2) if rules else None
