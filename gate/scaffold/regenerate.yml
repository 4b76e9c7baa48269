name: mcp-gate regenerate

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions: {}

concurrency:
  group: mcp-gate-regenerate

env:
  GATE_FOLDER: "."

jobs:
  # This job starts other people's programs, so it holds no token that can write.
  inventory:
    name: Take the inventory
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
    outputs:
      changed: ${{ steps.lock.outputs.lockfile-changed == 'true' || steps.upgrade.outputs.lockfile-changed == 'true' }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - id: lock
        uses: OWNER/mcp-gate@0000000000000000000000000000000000000000
        with:
          command: lock
          working-directory: ${{ env.GATE_FOLDER }}
          report: mcp-gate-lock.md
      # These also run after a failure: a forbidden tool is never approved, and the maintainer has to hear of it.
      - id: upgrade
        if: ${{ !cancelled() }}
        uses: OWNER/mcp-gate@0000000000000000000000000000000000000000
        with:
          command: upgrade
          working-directory: ${{ env.GATE_FOLDER }}
          report: mcp-gate-upgrade.md
      - name: Gather the lockfile, the edited files and the reports
        if: ${{ !cancelled() }}
        env:
          LOCK_HAS_NO_NEWS: ${{ steps.lock.outcome == 'success' && steps.lock.outputs.lockfile-changed != 'true' }}
        run: |
          proposal="$RUNNER_TEMP/mcp-gate"
          mkdir -p "$proposal/edited"
          cp "$GATE_FOLDER/mcp-gate.lock.json" "$proposal/"
          git diff --name-only -z | xargs -0 -r cp --parents --target-directory "$proposal/edited" --
          [ "$LOCK_HAS_NO_NEWS" != true ] || : >"$GATE_FOLDER/mcp-gate-lock.md"
          # A pull request's body holds 65,536 characters.
          { cat "$GATE_FOLDER/mcp-gate-lock.md"; echo; cat "$GATE_FOLDER/mcp-gate-upgrade.md"; } |
            LC_ALL=C awk '(size += length + 1) < 65000' >"$proposal/mcp-gate-report.md"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: mcp-gate
          path: ${{ runner.temp }}/mcp-gate
          include-hidden-files: true

  # This job can write, so it starts no server.
  propose:
    name: Open or update the pull request
    needs: inventory
    if: ${{ !cancelled() && needs.inventory.outputs.changed == 'true' }}
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      contents: write # to push the branch
      pull-requests: write # to open the pull request
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: mcp-gate
          path: ${{ runner.temp }}/mcp-gate
      - name: Push the lockfile and the configs, with the reports as the pull request's body
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          proposal="$RUNNER_TEMP/mcp-gate"
          branch="mcp-gate-regenerate-$GITHUB_REF_NAME"
          bot="41898282+github-actions[bot]@users.noreply.github.com"
          lockfile="$GATE_FOLDER/mcp-gate.lock.json"
          export GIT_LITERAL_PATHSPECS=1

          # A server may have had a hand in the proposal, so this commit's own lockfile says which files to take.
          gated=("$lockfile")
          while IFS= read -r config; do
            path=$(realpath --canonicalize-missing --relative-to=. "$GATE_FOLDER/$config")
            if [ -f "$path" ] && git ls-files --error-unmatch -- "$path" &>/dev/null; then
              gated+=("$path")
              [ ! -f "$proposal/edited/$path" ] || cp -- "$proposal/edited/$path" "$path"
            fi
          done < <(jq --raw-output '.configs | keys[] | ., split("#")[0]' "$lockfile")
          cp "$proposal/mcp-gate.lock.json" "$lockfile"
          git add -- "${gated[@]}"
          GIT_AUTHOR_NAME="github-actions[bot]" GIT_AUTHOR_EMAIL=$bot GIT_COMMITTER_NAME="github-actions[bot]" \
            GIT_COMMITTER_EMAIL=$bot git commit --message "Regenerate the MCP lockfile"

          gh auth setup-git
          earlier=$(git ls-remote origin "refs/heads/$branch" | cut -f1)
          if [ -n "$earlier" ]; then
            git fetch --depth=1 origin "refs/heads/$branch"
            merged=$(gh pr list --head "$branch" --state merged --json headRefOid --jq '.[].headRefOid')
            if [ "$(git log -1 --format='%ae %ce' FETCH_HEAD)" != "$bot $bot" ] && [[ $merged != *"$earlier"* ]]; then
              echo "::warning::Nothing was proposed, since $branch has a person's commit. Merge or delete that branch."
              exit 0
            fi
          fi
          # An unchanged proposal is not pushed again, which would dismiss its reviews.
          if [ -z "$earlier" ] || ! git diff --quiet FETCH_HEAD HEAD -- "${gated[@]}"; then
            git push --force-with-lease="refs/heads/$branch:$earlier" origin "HEAD:refs/heads/$branch"
          fi

          report="$proposal/mcp-gate-report.md"
          number=$(gh pr list --head "$branch" --state open --json number,isCrossRepository \
            --jq 'map(select(.isCrossRepository | not))[0].number // empty')
          if [ -n "$number" ]; then
            gh pr edit "$number" --body-file "$report"
          else
            gh pr create --base "$GITHUB_REF_NAME" --head "$branch" --title "MCP servers changed" --body-file "$report"
          fi
