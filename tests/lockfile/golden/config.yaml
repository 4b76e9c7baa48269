mcp_servers:
  crm:
    command: python3
    args: [server.py, crm.catalog]
    env: {API_TOKEN: "${API_TOKEN}"}
    sampling: {enabled: false}
    trust: untrusted
    tools: {include: [get_customer, to_come]}
  billing:
    url: http://127.0.0.1:9/mcp
    transport: sse
    headers: {Authorization: "Bearer ${API_TOKEN}"}
  copy:
    url: http://127.0.0.1:9/copy
    auth: oauth
platform_toolsets:
  slack: [hermes-slack, no_mcp]
