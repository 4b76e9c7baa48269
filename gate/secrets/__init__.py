"""Recognising secrets, and keeping them out of what the gate writes."""
