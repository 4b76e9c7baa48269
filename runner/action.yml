name: mcp-gate on the runner
description: mcp-gate with no container. It starts sooner and reaches Docker and localhost, but servers have no sandbox.

# The inputs and outputs are those of ../action.yml.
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
    description: Fetches the base commit and posts the comment. No config can ask for it.
    default: ${{ github.token }}

outputs:
  verdict:
    description: "`pass`, `fail`, or `error` if the gate could not decide."
    value: ${{ steps.gate.outputs.verdict }}
  errors:
    description: The number of errors.
    value: ${{ steps.gate.outputs.errors }}
  warnings:
    description: The number of warnings.
    value: ${{ steps.gate.outputs.warnings }}
  new-tools:
    description: The number of tools that would register and are not approved.
    value: ${{ steps.gate.outputs.new-tools }}
  forbidden-tools:
    description: The number of forbidden tools.
    value: ${{ steps.gate.outputs.forbidden-tools }}
  changed-tools:
    description: The number of approved tools whose definitions changed.
    value: ${{ steps.gate.outputs.changed-tools }}
  removed-tools:
    description: The number of approved tools that no longer register.
    value: ${{ steps.gate.outputs.removed-tools }}
  report:
    description: The Markdown report's path, relative to the workspace.
    value: ${{ steps.gate.outputs.report }}
  lockfile:
    description: After `lock` or `upgrade`, the lockfile's path, relative to the workspace.
    value: ${{ steps.gate.outputs.lockfile }}
  lockfile-changed:
    description: "`true` if `lock` or `upgrade` changed the lockfile."
    value: ${{ steps.gate.outputs.lockfile-changed }}

runs:
  using: composite
  steps:
    - name: Install the gate
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/install" "$RUNNER_TEMP/mcp-gate-runner"
    - id: gate
      name: Run the gate
      shell: bash
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_POLICY: ${{ inputs.policy }}
        INPUT_EXTENDS: ${{ inputs.extends }}
        INPUT_LOCKFILE: ${{ inputs.lockfile }}
        INPUT_HERMES: ${{ inputs.hermes }}
        INPUT_SERVER: ${{ inputs.server }}
        INPUT_OFFLINE: ${{ inputs.offline }}
        INPUT_CHANGED: ${{ inputs.changed }}
        INPUT_MIN_AGE: ${{ inputs.min-age }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_SARIF: ${{ inputs.sarif }}
        INPUT_REPORT: ${{ inputs.report }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_START_SERVERS: ${{ inputs.start-servers }}
        INPUT_TOKEN: ${{ inputs.token }}
      run: |
        export PATH="$PATH:$RUNNER_TEMP/mcp-gate-runner/uv/bin" # for `uvx` servers, if the job has no uv of its own
        exec "$RUNNER_TEMP/mcp-gate-runner/env/bin/python" -I -m gate.action
