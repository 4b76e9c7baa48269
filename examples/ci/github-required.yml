# An organisation's required workflow. Keep it in the policy's repository, and name it in an organisation's ruleset under
# "Require workflows to pass before merging". It then runs in each repository, where no pull request can edit it.
name: mcp-gate

on:
  pull_request:
  merge_group:

permissions: {}

jobs:
  check:
    name: mcp-gate
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          path: .git/organisation # in the container's reach, and where no pull request can put a file
          repository: ORG/mcp-policy
          # The job's own token reads only this repository and public ones.
          token: ${{ secrets.MCP_POLICY_READ_TOKEN || github.token }}
      - uses: OWNER/mcp-gate@0000000000000000000000000000000000000000
        with:
          extends: .git/organisation/mcp-gate.yaml
