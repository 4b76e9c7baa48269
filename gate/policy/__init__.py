"""`mcp-gate.yaml`: which configs are gated, and what is forbidden."""
