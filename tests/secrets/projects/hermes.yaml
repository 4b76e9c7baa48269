config.yaml:
  model: {provider: local, api_key: PRIVATE}
  mcp_servers:
    crm:
      command: server
      args: [start, --token, PRIVATE]
      env: {SETTING: PRIVATE}
      cwd: .
      tools: {include: [get_*, absent], exclude: [delete_customer], prompts: "no"}
      sampling: {allowed_models: [small], model: small}
      trust: untrusted
      extra: {note: PRIVATE}
    far:
      url: URL
      transport: sse
      headers: {X-Team: PRIVATE}
      oauth: {client_secret: PRIVATE}
  platform_toolsets: {telegram: [hermes-telegram, crm]}
  agent: {disabled_toolsets: [web]}
  plugins: {enabled: [kit]}
  platforms: {webhook: {extra: {routes: {push: {secret: PRIVATE, toolsets: [web]}}}}}
cron/jobs.json:
  jobs: [{name: nightly, prompt: PRIVATE, enabled_toolsets: [crm]}]
plugins/kit/plugin.json:
  $schema: https://agent-plugins.org/schemas/1.0.0/plugin.schema.json
  name: kit
plugins/kit/mcp.json:
  $schema: https://agent-plugins.org/schemas/1.0.0/mcp.schema.json
  mcpServers: {notes: {type: stdio, command: server, args: [start], env: {SETTING: PRIVATE}}}
.env: {FROM_FILE: PRIVATE}
