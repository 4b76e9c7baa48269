.mcp.json:
  mcpServers:
    crm: {command: server, args: [start], env: {SETTING: PRIVATE}}
    far: {type: http, url: URL, headers: {X-Team: PRIVATE}, headersHelper: helper --token PRIVATE}
.claude/settings.json:
  env: {OTHER: PRIVATE}
  permissions: {deny: [mcp__crm__delete_*], allow: [mcp__crm], ask: [mcp__far__get_customer], defaultMode: plan}
  deniedMcpServers: [{serverName: other}]
  enabledPlugins: {kit@market: true}
  extraKnownMarketplaces: {market: {source: {source: github, repo: acme/market}}}
  hooks: {PreToolUse: [{matcher: mcp__.*, hooks: [{type: command, command: hook --token PRIVATE}]}]}
.claude/agents/helper.md:
  name: helper
  description: Helps.
  mcpServers: [{own: {command: server, args: [start], env: {SETTING: PRIVATE}}}]
.claude/skills/notes/SKILL.md: {allowed-tools: mcp__crm__get_customer}
.claude/skills/notes/.claude-plugin/plugin.json:
  name: notes
  mcpServers: {notes: {command: server, args: [start]}}
