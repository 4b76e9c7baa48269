"""The rules: pure functions from what was read and listed to findings."""
