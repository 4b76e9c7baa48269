mcp-gate.yaml:
  hermes: 0.22.2
  configs: [{path: config.yaml, host: hermes, platforms: [cli]}]
  allow: {origins: ["command:*"]}
  forbid:
    tools: [run_*]
    risks: [execute]
    except: [{server: crm, tool: get_customer, reason: it reads}]
    together: [{sets: [[get_*], [delete_*]], reason: apart}]
  servers:
    crm:
      risks: {get_customer: read}
      smoke: {tool: get_customer, arguments: {id: PRIVATE}}
      launch: {command: server, args: [start], env: {SETTING: PRIVATE}}
  rules: {no-allowlist: warning}
  waivers: [{rule: new-tool, tool: absent, reason: soon, until: "2020-01-01"}]
config.yaml:
  mcp_servers: {crm: {command: absent}}
