mcp.json:
  mcpServers:
    crm: {command: server, args: [start], env: {SETTING: PRIVATE}, autoApprove: [get_customer], disabledTools: [x]}
mcp-gate.yaml: {configs: [mcp.json]}
