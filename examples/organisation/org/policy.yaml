# For every agent of the organisation. No repository can lift any of it.
allow:
  origins:
    - "npm:@modelcontextprotocol/*"
    - "url:*.acme.example"
    - "command:python3"
forbid:
  risks: [payment, credential, admin]
  together:
    - sets: [["mcp__warehouse__*"], [fetch, "browser_*"]]
      reason: private data must not meet the open web
rules:
  no-allowlist: error
