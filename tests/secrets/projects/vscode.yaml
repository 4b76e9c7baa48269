.vscode/mcp.json:
  inputs: [{id: team, type: promptString, default: PRIVATE}]
  servers:
    crm: {type: stdio, command: server, args: [start], env: {SETTING: "${input:team}"}}
  sandbox: {network: {allowedDomains: [localhost]}}
.vscode/settings.json:
  chat.permissions.default: default
  chat.tools.eligibleForAutoApproval: {crm/get_customer: false}
