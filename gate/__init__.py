"""A CI gate for the MCP tools that an agent really gets."""

__version__ = "0.2.0"
