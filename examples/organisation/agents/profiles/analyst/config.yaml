mcp_servers:
  warehouse:
    command: python3
    args: [servers.py, warehouse]
    tools:
      include:
        - list_tables
        - run_query
      resources: false
      prompts: false
  pages:
    command: python3
    args: [servers.py, pages]
    tools:
      include:
        - fetch
      resources: false
      prompts: false
platform_toolsets:
  cli: ["hermes-cli", "warehouse"]
  telegram: ["hermes-telegram", "no_mcp"]
  discord: ["hermes-cli", "no_mcp"]
  slack: ["hermes-slack", "pages"]
  whatsapp: ["hermes-whatsapp", "no_mcp"]
  whatsapp_cloud: ["hermes-whatsapp", "no_mcp"]
  signal: ["hermes-signal", "no_mcp"]
  bluebubbles: ["hermes-bluebubbles", "no_mcp"]
  email: ["hermes-email", "no_mcp"]
  homeassistant: ["hermes-homeassistant", "no_mcp"]
  mattermost: ["hermes-mattermost", "no_mcp"]
  matrix: ["hermes-matrix", "no_mcp"]
  dingtalk: ["hermes-dingtalk", "no_mcp"]
  feishu: ["hermes-feishu", "no_mcp"]
  wecom: ["hermes-wecom", "no_mcp"]
  wecom_callback: ["hermes-wecom-callback", "no_mcp"]
  weixin: ["hermes-weixin", "no_mcp"]
  qqbot: ["hermes-qqbot", "no_mcp"]
  yuanbao: ["hermes-yuanbao", "no_mcp"]
  webhook: ["hermes-webhook", "no_mcp"]
  api_server: ["hermes-api-server", "no_mcp"]
  cron: ["hermes-cron", "no_mcp"]
  acp: ["hermes-acp", "no_mcp"]
