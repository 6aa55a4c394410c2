"""A transparent MCP proxy that turns oversized tool results into summaries the model can search."""

__version__ = "0.1.0"
