"""The built-in server that `mcp-cache demo` puts behind the proxy."""
