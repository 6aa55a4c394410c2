"""List, call and search with `mcp` 1.x, and print what came back. Arguments: the query, then the command."""

import asyncio
import json
import re
import sys

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client


async def main(query, command, *arguments):
    server = StdioServerParameters(command=command, args=list(arguments))
    async with stdio_client(server) as streams, ClientSession(*streams) as client:
        await client.initialize()
        seen = {
            "list": await client.list_tools(),
            "small": await client.call_tool("add", {"a": 2, "b": 3}),
            "summary": await client.call_tool("export_orders", {}),
        }
        response_id = re.search(r"resp_[0-9a-f]{12}", seen["summary"].content[0].text)[0]
        seen["search"] = await client.call_tool("query_response", {"response_id": response_id, "query": query})
    print(json.dumps({step: model.model_dump(mode="json", exclude_none=True) for step, model in seen.items()}))


asyncio.run(main(*sys.argv[1:]))
