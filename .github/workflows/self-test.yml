name: self-test

on:
  push:
    branches: [main]
  pull_request:
  merge_group:

permissions: {}

# `uses` cannot come from a matrix, so each action has its own job.
jobs:
  container:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - id: passing
        uses: ./ # zizmor: ignore[self-repository] actionlint does not know `$/`
        with:
          working-directory: examples/crm
      - id: failing
        continue-on-error: true
        uses: ./ # zizmor: ignore[self-repository] actionlint does not know `$/`
        with:
          working-directory: examples/upgrade
      - id: locking
        uses: ./ # zizmor: ignore[self-repository] actionlint does not know `$/`
        with:
          command: lock
          working-directory: examples/upgrade
      - name: Hold each path to its outcome
        env:
          PASSING: ${{ steps.passing.outputs.verdict }}
          FAILING: ${{ steps.failing.outcome }} ${{ steps.failing.outputs.verdict }} ${{ steps.failing.outputs.new-tools }}
          LOCKING: ${{ steps.locking.outputs.lockfile-changed }}
          LOCKFILE: ${{ steps.locking.outputs.lockfile }}
        run: |
          test "$PASSING" = pass
          test "$FAILING" = "failure fail 2"
          test "$LOCKING" = true
          test -O "$LOCKFILE"

  runner:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - id: passing
        uses: ./runner # zizmor: ignore[self-repository] actionlint does not know `$/`
        with:
          working-directory: examples/crm
      - id: failing
        continue-on-error: true
        uses: ./runner # zizmor: ignore[self-repository] actionlint does not know `$/`
        with:
          working-directory: examples/upgrade
      - id: locking
        uses: ./runner # zizmor: ignore[self-repository] actionlint does not know `$/`
        with:
          command: lock
          working-directory: examples/upgrade
      - name: Hold each path to its outcome
        env:
          PASSING: ${{ steps.passing.outputs.verdict }}
          FAILING: ${{ steps.failing.outcome }} ${{ steps.failing.outputs.verdict }} ${{ steps.failing.outputs.new-tools }}
          LOCKING: ${{ steps.locking.outputs.lockfile-changed }}
          LOCKFILE: ${{ steps.locking.outputs.lockfile }}
        run: |
          test "$PASSING" = pass
          test "$FAILING" = "failure fail 2"
          test "$LOCKING" = true
          test -O "$LOCKFILE"
