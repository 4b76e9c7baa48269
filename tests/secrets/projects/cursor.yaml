.cursor/mcp.json:
  mcpServers:
    crm: {command: server, args: [start], env: {SETTING: PRIVATE}, envFile: own.env}
    far: {url: URL, headers: {X-Team: PRIVATE}, auth: {CLIENT_SECRET: PRIVATE}}
.cursor/permissions.json: {mcpAllowlist: ["crm:get_customer"]}
.cursor/cli.json: {permissions: {allow: ["Mcp(crm:*)"]}}
own.env: {FROM_FILE: PRIVATE}
