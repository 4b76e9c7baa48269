.codex/config.toml:
  approval_policy: never
  sandbox_mode: read-only
  plugins: {kit@market: {enabled: true}}
  mcp_servers:
    crm:
      command: server
      args: [start]
      env: {SETTING: PRIVATE}
      env_vars: [HOME]
      enabled_tools: [get_customer, absent]
      disabled_tools: [delete_customer]
      tools: {get_customer: {approval_mode: approve}}
    far:
      url: URL
      http_headers: {X-Team: PRIVATE}
      env_http_headers: {X-Other: HOME}
      bearer_token_env_var: HOME
