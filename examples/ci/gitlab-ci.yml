mcp-gate:
  image: python:3.13 # it has no Node: for `npx` servers, use an image that has both, or add `--offline`
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - pip install "git+https://github.com/OWNER/mcp-gate@COMMIT"
    # The target branch's tip, not the fork point: a ban that it has gained since then binds too.
    - git fetch origin "refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
    - mcp-gate check --base FETCH_HEAD --report mcp-gate-report.md
  artifacts:
    when: always
    paths: [mcp-gate-report.md]
