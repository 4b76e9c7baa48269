.gemini/settings.json:
  mcpServers:
    crm: {command: server, args: [start], env: {SETTING: PRIVATE}, cwd: ., includeTools: [get_customer, absent]}
    far: {httpUrl: URL, headers: {X-Team: PRIVATE}, excludeTools: [delete_customer], oauth: {clientSecret: PRIVATE}}
  mcp: {allowed: [crm, far, own], excluded: [other]}
  tools: {exclude: [mcp_far_create_note], allowed: [mcp_crm_get_customer]}
  general: {defaultApprovalMode: plan}
  policyPaths: [rules.toml]
.gemini/agents/helper.md:
  name: helper
  description: Helps.
  mcp_servers: {own: {command: server, args: [start]}}
rules.toml:
  rule: [{mcpName: crm, toolName: get_customer, decision: allow, priority: 100, argsPattern: PRIVATE}]
.gemini/.env: {FROM_FILE: PRIVATE}
