"""Four small MCP servers over stdio: servers.py NAME"""

import json
import sys

TOOLS = {
    "crm": {
        "get_customer": "Get one customer.",
        "list_customers": "List the customers.",
        "create_note": "Add a note to a customer.",
        "refund_payment": "Refund a customer's payment.",
    },
    "warehouse": {"list_tables": "List the tables.", "run_query": "Execute any SQL statement."},
    "pages": {"fetch": "Fetch a web page and return its text."},
    "sandbox": {"read_file": "Read a file.", "run_command": "Run a shell command."},
}[sys.argv[1]]
ANSWERS = {
    "initialize": {
        "protocolVersion": "2025-11-25",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": sys.argv[1], "version": "1.0.0"},
    },
    "tools/list": {
        "tools": [
            {"name": name, "description": text, "inputSchema": {"type": "object"}} for name, text in TOOLS.items()
        ]
    },
}

for request in map(json.loads, sys.stdin):
    if "id" in request:
        print(
            json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": ANSWERS.get(request["method"], {})}),
            flush=True,
        )
