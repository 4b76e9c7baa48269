name: hosts

# These hosts release weekly, so the newest of each is held against the gate's model of it.
on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions: {}

jobs:
  hosts:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.13"
      # Each run gets projects of its own. A failed test has its seed in its name.
      - run: sudo env "PATH=$PATH" MCP_GATE_SEEDS=40 "MCP_GATE_FIRST_SEED=$((GITHUB_RUN_NUMBER * 40))" .ci/hosts
