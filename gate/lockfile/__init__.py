"""`mcp-gate.lock.json`: what is approved, and what each server offered."""
