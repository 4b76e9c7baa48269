"""What to do about a difference from the lockfile."""

APPROVE = "if that is meant, run `mcp-gate lock` and commit the lockfile"
LIST_AGAIN = "run `mcp-gate lock` on a machine that can reach it"
