extends: [../org/policy.yaml]
hermes: "0.22.2"
configs:
  - profiles/*/config.yaml
  # It answers customers, so it only reads.
  - path: profiles/support/config.yaml
    platforms: [telegram, slack]
    forbid: {risks: [write, delete, execute]}
  - path: profiles/analyst/config.yaml
    platforms: [cli, slack]
    forbid:
      risks: [delete, execute]
      except:
        - {server: warehouse, tool: run_query, reason: its database role is read-only}
    servers:
      warehouse: {platforms: [cli]}
      pages: {platforms: [slack]}
  # It may execute, but only for somebody at a terminal.
  - path: profiles/coder/config.yaml
    platforms: [cli]
waivers:
  - {rule: built-in-shell, config: profiles/analyst/config.yaml, reason: analysts work in a sandbox}
