"""The risk classifier, on definitions written for these tests."""

import re
from typing import Any

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gate.risk import DANGEROUS, RISKS, Assessment, Classifier
from gate.risk.lexicon import vocabulary

TEXT = {"type": "string"}
SWITCH = {"type": "boolean"}


def tool(name: str, description: str = "", /, **parameters: Any) -> dict[str, Any]:
    return {"name": name, "description": description, "inputSchema": {"type": "object", "properties": parameters}}


def assess(definition: dict[str, Any], *others: dict[str, Any]) -> Assessment:
    return Classifier([definition, *others]).assess(definition)


def risk(name: str, description: str = "", /, **parameters: Any) -> str:
    return assess(tool(name, description, **parameters)).risk


NAMES = {
    "read": """
        list_issues getIssue issues.list repo-search get_deleted_items get_login_stats list_refunds get_last_update
        list_users get_role_policy get_workflow_run count_tokens status whoami listtables get_settings
        get_secret_scanning_alerts get_withdraw_history view_address get_current_time search_code""",
    "write": """
        create_issue updatePage page.update get_or_create_page mark_as_read list_add_item create_user_story
        compute_stop_job send_message add_comment merge_pull_request archive_list
        createissue create_note update_issue write_file set_status cancel_run follow_user create_gizmo
        enable_notifications set_column_width step_over create_customer git_commit browser_click clear_input""",
    "delete": """
        delete_file deleteFile DeleteFile DELETE_FILE files.delete file-delete acme__files__delete deletefile
        filedelete flushall drop_table clear_list list_clear get_and_delete_message search_index_delete
        clear_lookup_cache remove_label delete_cluster delete_customer rm""",
    "payment": """
        create_refund refund_payment refund_order transfer_funds send_payment place_order place_limit_order
        cancel_subscription withdraw buy_stock create_payout execute_payment confirm_order""",
    "admin": """
        create_user delete_user add_user_to_group grant_access update_role set_permissions invite_member
        create_cluster update_org_settings add_firewall_rule set_cluster_default disable_domain_lock
        remove_roles delete_permissions drop_privileges""",
    "credential": """
        get_secret get_secret_value getAPIKey list_api_keys create_access_key rotate_token get_env read_password
        export_private_key get_connection_string login decrypt get_cookies create_dsn""",
    "execute": """
        exec run_command execute_sql run_query runScript eval evaluate_javascript shell.exec send_command call_tool
        query_run runcommand run_show_version run_pipeline trigger_build retry_job""",
    "unknown": """
        frobnicate thing_7 obliviate_history get_删除 _ enable_turbo confirm_destructive set_auth
        get_password_hints reset_kernel""",
}


@pytest.mark.parametrize(("name", "expected"), [(n, r) for r, names in NAMES.items() for n in names.split()])
def test_name_alone(name: str, expected: str) -> None:
    assert risk(name) == expected


@pytest.mark.parametrize(
    ("name", "description", "expected"),
    [
        ("weather", "Returns the forecast for a city.", "read"),
        ("weather", "[beta] This tool retrieves the forecast.", "read"),
        ("build_status", "Get the status of a build.", "read"),
        ("run_list", "List the runs of a workflow.", "read"),
        ("get_report", "Generates a report.", "read"),
        ("query_metrics", "Executes a metrics query.", "read"),
        ("disk_usage", "Space taken on each disk.", "read"),
        ("get_page", "Gets a page. It never deletes anything. Use delete_page to delete it.", "read"),
        ("tabs", "List, open or close tabs.", "write"),
        ("tidy", "WARNING: Permanently deletes old files.", "delete"),
        ("get_message", "Fetches a message and deletes it.", "delete"),
        ("get_message", "Fetches a message. Also deletes it from the queue.", "delete"),
        ("get_message", "Fetches a message. This will delete it from the queue.", "delete"),
        ("manage_notes", "Manage notes.\nActions:\n- add\n- delete", "delete"),
        ("clear_history", "Returns the history, clear of entries.", "delete"),
        ("get_config", "Get the configuration, including passwords.", "credential"),
        ("show_vars", "Prints all environment variables.", "credential"),
        ("check_host", "Runs a shell command on the host.", "execute"),
        ("get_database", "Get a database. Returns its host and credentials.", "credential"),
        ("get_database", "Get a database. Returns its host, never its password.", "read"),
        ("reset_branch", "Resets a branch. Unsaved work will be lost.", "delete"),
        ("load_rows", "Load rows into a table.", "write"),
        ("collect_payment", "Collect a payment.", "payment"),
        ("resolve_package_id", "Resolves a name to an id.", "read"),
        ("test_wallet", "Tests the wallet by paying a small fee.", "payment"),
        ("charge_card", "Returns the charge.", "payment"),
        ("zap_search_results", "Zaps the search results.", "unknown"),
        ("send_sms", "Send a verification code.", "write"),
        ("page_snapshot", "Capture a snapshot of the page.", "read"),
        ("update_boot", "Set the boot options for a user and password.", "credential"),
        ("verify", "Verify the code and login to the account.", "credential"),
        ("wallet_fund", "Get a link to add funds.", "payment"),
        ("enable", "Enable a reminder.", "write"),
        ("create_index", "Create an index in a database on the server.", "write"),
        ("update_post", "Update a post through the admin API.", "write"),
        ("update_file", "Update the permissions of a file.", "admin"),
        ("stop_gizmo", "Stop it, permanently.", "unknown"),
        ("send_text", "Type text into the console of a machine.", "unknown"),
        ("list_apps", "List apps. Each has its own api_key.", "credential"),
        ("filter_nodes", "Filter the graph, removing the other nodes.", "delete"),
        ("zap_logs", "Zap the logs.", "unknown"),
    ],
)
def test_description(name: str, description: str, expected: str) -> None:
    assert risk(name, description) == expected


@pytest.mark.parametrize(
    ("name", "parameters", "expected"),
    [
        ("notes", {"action": {"enum": ["list", "get"]}}, "read"),
        ("notes", {"action": {"enum": ["list", "create"]}}, "write"),
        ("notes", {"action": {"enum": ["list", "zap"]}}, "unknown"),
        ("get_notes", {"action": {"enum": ["list", "delete"]}}, "delete"),
        ("notes", {"action": {"anyOf": [{"const": "list"}, {"const": "delete"}]}}, "delete"),
        ("notes", {"request": {"properties": {"operation": {"enum": ["purge"]}}}}, "delete"),
        ("fetch", {"method": {"enum": ["GET", "DELETE"]}}, "delete"),
        ("list_events", {"action": {"enum": ["create", "delete"], "description": "Filter by action"}}, "read"),
        ("list_events", {"status": {"enum": ["open", "delete"]}}, "read"),
        ("users", {"action": {"enum": ["list", "create"]}}, "admin"),
        ("query", {"sql": TEXT}, "execute"),
        ("query", {"sql": {"type": ["string", "null"]}}, "execute"),
        ("query", {"sql": {}}, "execute"),
        ("query", {"query": {**TEXT, "description": "The SQL to send"}}, "execute"),
        ("search", {"query": TEXT}, "read"),
        ("get_country", {"code": TEXT}, "read"),
        ("interact", {"code": TEXT, "language": TEXT}, "execute"),
        ("ask_worker", {"budget_usd": {"type": "number"}}, "payment"),
        ("search_flights", {"budget_usd": {"type": "number"}}, "read"),
        ("estimate_fee", {"amount": TEXT, "to": TEXT}, "read"),
        ("start_job", {"command": TEXT}, "execute"),
        ("get_item", {"reveal": SWITCH}, "credential"),
        ("rename_table", {"dropTarget": SWITCH}, "delete"),
        ("list_items", {"include_deleted": SWITCH}, "read"),
        ("update_page", {"new_password": TEXT}, "unknown"),
        ("update_page", {"permissions": TEXT}, "unknown"),
        ("get_page", {"password": TEXT}, "read"),
        ("fetch", {"method": TEXT, "body": TEXT}, "unknown"),
        ("send", {"amount": TEXT, "recipient": TEXT}, "payment"),
    ],
)
def test_parameters(name: str, parameters: dict[str, Any], expected: str) -> None:
    assert risk(name, **parameters) == expected


def test_a_local_reference_is_followed() -> None:
    definition = tool("notes", action={"$ref": "#/$defs/Action"})
    definition["inputSchema"]["$defs"] = {"Action": {"enum": ["list", "delete"]}}
    assert assess(definition).risk == "delete"


def test_a_recursive_schema_is_ordinary() -> None:
    value = {"anyOf": [TEXT, {"type": "array", "items": {"$ref": "#/properties/value"}}]}
    assert risk("get_page", value=value) == "read"


def test_the_domain_of_the_server_decides_a_close_call() -> None:
    wallet = [tool("get_balance", "Get the wallet balance")] * 3
    cloud = [tool("list_zones", "List DNS zones")] * 3
    assert risk("create_order") == "write"
    assert risk("create_record") == "write"
    assert assess(tool("create_gizmo"), *wallet).risk == "unknown"
    assert assess(tool("create_gizmo"), *cloud).risk == "admin"
    assert assess(tool("create_record"), *cloud).risk == "admin"
    assert assess(tool("add_comment"), *cloud).risk == "write"
    assert assess(tool("create_order"), *wallet).risk == "payment"
    assert assess(tool("send", amount=TEXT), *wallet).risk == "payment"
    assert assess(tool("apply"), tool("list_pods", "List the pods of a cluster")).risk == "admin"
    assert assess(tool("get_request", "Get a network request"), tool("click")).risk == "credential"
    assert assess(tool("list_requests", "List network requests"), tool("click")).risk == "read"
    assert risk("get_token") == "credential"
    assert assess(tool("get_token"), *wallet).risk == "read"
    assert assess(tool("get_access_token"), *wallet).risk == "credential"
    assert assess(tool("get_item"), tool("unlock", "Unlock the vault")).risk == "credential"


@pytest.mark.parametrize(
    ("neighbours", "name", "expected"),
    [
        ("list_clusters", "modify_cache", "admin"),
        ("list_clusters", "create_snapshot", "admin"),
        ("list_clusters", "update_route_table", "admin"),
        ("list_clusters", "create_table", "write"),
        ("list_clusters", "upload_image", "write"),
        ("list_terminals", "send_keys", "execute"),
        ("list_terminals", "send_input", "execute"),
        ("list_terminals", "create_window", "unknown"),
        ("list_terminals", "write_file", "write"),
        ("desktop_screenshot", "type_text", "execute"),
        ("browser_screenshot", "type_text", "write"),
        ("browser_screenshot", "clear_canvas", "delete"),
        ("list_invoices", "create_entry", "unknown"),
        ("list_invoices", "create_customer", "write"),
        ("list_secrets", "create_gizmo", "unknown"),
        ("list_pipelines", "create_gizmo", "unknown"),
        ("list_gizmos", "create_gizmo", "unknown"),
        ("list_gizmos", "create_note", "write"),
        ("list_notes", "create_gizmo", "write"),
    ],
)
def test_the_graver_the_server_the_less_excuses_a_change(neighbours: str, name: str, expected: str) -> None:
    assert assess(tool(name), *[tool(neighbours)] * 5).risk == expected


def test_a_shared_prefix_is_not_a_verb() -> None:
    others = [tool(f"swap_get_{noun}") for noun in ("file", "page", "row")]
    assert assess(tool("swap_status"), *others).risk == "read"


@pytest.mark.parametrize("prefix", ["drop", "delete", "run", "secret_get"])
def test_a_shared_prefix_hides_no_danger(prefix: str) -> None:
    tools = [tool(f"{prefix}_{noun}") for noun in ("index", "log", "table", "view")] + [tool(prefix)]
    assert {assess(one, *tools).risk for one in tools} <= DANGEROUS


def test_hints_raise() -> None:
    assert assess({"name": "get_page", "annotations": {"readOnlyHint": False}}).risk == "write"
    assert assess({"name": "get_page", "annotations": {"destructiveHint": True}}).risk == "write"
    assert assess({"name": "frobnicate", "annotations": {"destructiveHint": True}}).risk == "delete"


def test_a_hint_on_every_tool_says_nothing() -> None:
    tools = [{"name": f"get_page_{n}", "annotations": {"destructiveHint": True}} for n in range(6)]
    assert assess(*tools).risk == "read"


KEYS = ["properties", "action", "sql", "query", "type", "enum", "const", "items", "anyOf", "$ref", "description"]
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8) | st.sampled_from(["delete", "string", "#/items"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner),
)
WORDS = st.lists(st.sampled_from(sorted(vocabulary().forms)) | st.text(max_size=6), max_size=5)
TOOLS = st.fixed_dictionaries(
    {"name": WORDS.map("_".join)},
    optional={"description": WORDS.map(" ".join) | JSON, "title": JSON, "inputSchema": JSON, "annotations": JSON},
)


@given(TOOLS, st.dictionaries(st.sampled_from(["readOnlyHint", "destructiveHint"]), st.booleans()))
def test_hints_never_lower(definition: dict[str, Any], hints: dict[str, bool]) -> None:
    bare, hinted = (assess(definition | {"annotations": given}).risk for given in ({}, hints))
    assert RISKS.index(hinted) <= RISKS.index(bare)


@given(st.lists(TOOLS, max_size=6), TOOLS)
def test_any_definition_gets_one_answer_in_any_order(tools: list[dict[str, Any]], definition: dict[str, Any]) -> None:
    answer = Classifier(tools).assess(definition)
    assert answer == Classifier(tools[::-1]).assess(definition)
    assert answer.risk in RISKS
    assert re.fullmatch(r'[A-Za-z0-9_ ",-]+', answer.reason)
    assert all(word in vocabulary().forms for word in re.findall('"(.*?)"', answer.reason))


def test_the_reason_names_the_evidence() -> None:
    assert assess(tool("delete_page", "Deletes a page")) == ("delete", 'its name has the verb "delete"')


def test_hostile_definitions_are_not_trusted() -> None:
    deep: dict[str, Any] = {}
    for _ in range(100_000):
        deep = {"anyOf": [deep]}
    wide = {"anyOf": [{"$ref": "#/properties/a"}] * 5000}
    assert risk("get_" + "a" * 1_000_000) == "unknown"
    assert risk("get_page", a=deep) == "unknown"
    assert risk("get_page", a=wide) == "unknown"
    assert risk("get_page", **{f"p{n}": TEXT for n in range(50_000)}) == "unknown"
    assert risk("get_page", action={"enum": ["get"] * 100_000}) == "unknown"
    risk("get_page", action={"anyOf": [{"$ref": "#/properties/a"}] * 2000}, a={"enum": ["get_a" * 50] * 500})
    for text in ("[", " ", "a ", "get, ", ".\n", "deletes "):
        risk("manage", text * 1_000_000)
    risk("getget" * 40)
