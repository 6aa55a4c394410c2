"""MCP's messages, tool lists and results: reading and changing them, without I/O."""
