hermes: "0.22.2"
variables: {API_TOKEN: dummy-token}
servers:
  billing: {inventory: recorded}
  copy: {launch: {command: python3, args: [server.py, crm.catalog]}}
