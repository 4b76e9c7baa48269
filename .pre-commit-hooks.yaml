- id: mcp-gate
  name: mcp-gate
  description: Judge MCP configs from the lockfile's record, for each policy in the repository. Starts no server.
  entry: python -I -m gate.hook
  language: python
  pass_filenames: false
  always_run: true # also when a commit only deletes a file
