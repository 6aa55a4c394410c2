"""The material of `mcp-cache demo`."""
