opencode.json:
  mcp:
    crm: {type: local, command: [server, start], environment: {SETTING: PRIVATE}}
    far: {type: remote, url: URL, headers: {X-Team: PRIVATE}, oauth: {clientSecret: PRIVATE}}
  provider: {local: {options: {apiKey: PRIVATE}}}
  tools: {crm_delete_*: false}
  permission: {crm_get_*: ask}
  plugin: [kit]
.opencode/agents/helper.md:
  permission: {far_*: deny}
