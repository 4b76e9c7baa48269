"""One comment on the pull request, updated in place."""

import os
from typing import Any

import httpx2

from gate import github
from gate.basics.network import is_loopback
from gate.basics.values import digest

_PAGES = 100


def post(body: str, scope: str) -> str | None:
    """Returns why it could not, which is never a failure: a fork's token is read-only.

    `scope` tells apart the jobs of one pull request that gate different files.
    """
    number, token = github.event("pull_request", "number"), github.token() or os.environ.get("GITHUB_TOKEN")
    if not isinstance(number, int):
        return None
    if not token:
        return "there is no token; set `MCP_GATE_TOKEN`"
    api = os.environ.get("GITHUB_API_URL", "https://api.github.com")
    marker = f"<!-- mcp-gate {digest(scope)[7:19]} -->"
    headers = {"authorization": f"Bearer {token}", "accept": "application/vnd.github+json", "user-agent": "mcp-gate"}
    issues = f"{api}/repos/{os.environ.get('GITHUB_REPOSITORY')}/issues"
    try:
        with httpx2.Client(headers=headers, timeout=20, trust_env=not is_loopback(api)) as client:
            earlier = _find(client, api, f"{issues}/{number}/comments?per_page=100", marker)
            method, url = (
                ("PATCH", f"{issues}/comments/{earlier}") if earlier else ("POST", f"{issues}/{number}/comments")
            )
            client.request(method, url, json={"body": f"{marker}\n{body}"}).raise_for_status()
    except httpx2.HTTPStatusError as error:
        status = error.response.status_code
        return f"GitHub answered {status}" + (
            "; the token needs `pull-requests: write`" if status in (403, 404) else ""
        )
    except (httpx2.HTTPError, ValueError, TypeError, KeyError) as error:
        return f"GitHub could not be reached or understood ({type(error).__name__})"
    return None


def _find(client: httpx2.Client, api: str, url: str, marker: str) -> int | None:
    for _ in range(_PAGES):
        response = client.get(url).raise_for_status()
        for comment in response.json():
            if (comment.get("body") or "").startswith(marker) and _is_ours(client, api, comment.get("user") or {}):
                return int(comment["id"])
        url = response.links.get("next", {}).get("url", "")
        if not url.startswith(f"{api}/"):  # the token goes nowhere else
            break
    return None


def _is_ours(client: httpx2.Client, api: str, author: dict[str, Any]) -> bool:
    """Anyone can paste the marker, and could then edit the report that was written into their comment."""
    if author.get("type") == "Bot" or str(author.get("login")).endswith("[bot]"):
        return True
    me = client.get(f"{api}/user")
    return me.is_success and me.json()["login"] == author.get("login")
