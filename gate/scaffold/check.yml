name: mcp-gate

# No path filter: a required check that is skipped by one stays pending.
on:
  pull_request:
    types: [opened, synchronize, reopened, edited] # `edited` is how a new base branch is announced
  merge_group:

permissions: {}

concurrency:
  group: mcp-gate-${{ github.ref }}
  cancel-in-progress: true

env:
  GATE_FOLDER: "."

jobs:
  check:
    name: mcp-gate
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
      # For the report as a comment, add `pull-requests: write` here and `comment: true` below.
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false # servers can read the workspace
      - uses: OWNER/mcp-gate@0000000000000000000000000000000000000000
        with:
          working-directory: ${{ env.GATE_FOLDER }}
