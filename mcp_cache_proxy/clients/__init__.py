"""The MCP clients on this machine: their config files, and checks of the set-up."""
