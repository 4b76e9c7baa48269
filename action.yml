name: mcp-gate
description: Fail the build when an agent would get an MCP tool that is new or forbidden.
branding:
  icon: shield
  color: blue

# Only the token has a default here: any other would mask what the policy file says.
inputs:
  command:
    description: "`check` (the default), `lock`, `upgrade` or `validate`."
  config:
    description: Configs or globs, one on each line. By default, those of the policy.
  policy:
    description: The policy. By default, mcp-gate.yaml.
  extends:
    description: More policies that bind above the repository's, one on each line.
  lockfile:
    description: The lockfile. By default, mcp-gate.lock.json beside the policy.
  hermes:
    description: The Hermes release whose rules apply. By default, the policy's.
  server:
    description: Only these servers, one on each line.
  offline:
    description: "`true` starts no server, and judges the lockfile's record."
  changed:
    description: "`true` starts only the servers that the change could affect. A run with no base starts them all."
  min-age:
    description: For `upgrade`, how many days old a release must be. By default, 7.
  strict:
    description: "`true` fails on warnings too."
  working-directory:
    description: The folder to run in. Other paths are relative to it.
  base:
    description: The commit to hold the change to. By default, the base of the pull request or merge group.
  sarif:
    description: A path to write SARIF to.
  report:
    description: A path to write the Markdown report to. By default, mcp-gate-report.md.
  comment:
    description: "`true` keeps the report in one comment on the pull request. It needs `pull-requests: write`."
  start-servers:
    description: "`true` starts servers even under pull_request_target and workflow_run, which have secrets."
  token:
    description: Fetches the base commit and posts the comment. No server or config can get it.
    default: ${{ github.token }}

outputs:
  verdict:
    description: "`pass`, `fail`, or `error` if the gate could not decide."
  errors:
    description: The number of errors.
  warnings:
    description: The number of warnings.
  new-tools:
    description: The number of tools that would register and are not approved.
  forbidden-tools:
    description: The number of forbidden tools.
  changed-tools:
    description: The number of approved tools whose definitions changed.
  removed-tools:
    description: The number of approved tools that no longer register.
  report:
    description: The Markdown report's path, relative to the workspace.
  lockfile:
    description: After `lock` or `upgrade`, the lockfile's path, relative to the workspace.
  lockfile-changed:
    description: "`true` if `lock` or `upgrade` changed the lockfile."

runs:
  using: docker
  image: Dockerfile
