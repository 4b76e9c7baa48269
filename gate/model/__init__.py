"""Frozen data and enums. Nothing here knows a host, or touches the world."""
