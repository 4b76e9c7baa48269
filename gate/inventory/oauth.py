"""Signing in to a server at a terminal. Tokens live in this process's memory, and end with it."""

from collections.abc import Mapping, Sequence
from typing import Any

import httpx2
from mcp.client.oauth import BrowserAuth, Discovery, OAuthSteps, RegisteredClient, ServerSettings, StepContext

from gate.inventory.http import client
from gate.model.launch import Spec


class _Steps(OAuthSteps):
    """A config names its registered client without the issuer, which is known only after discovery."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self._settings = settings

    async def get_client(self, ctx: StepContext, discovery: Discovery, scopes: Sequence[str], /) -> RegisteredClient:
        if not (client_id := self._settings.get("client_id")):
            return await super().get_client(ctx, discovery, scopes)
        secret = self._settings.get("client_secret")
        return RegisteredClient(
            issuer=discovery.authorization_server.issuer, client_id=str(client_id), client_secret=secret
        )


def sign_in(spec: Spec) -> httpx2.Auth:
    settings = spec.oauth or {}
    port, scope = settings.get("redirect_port"), settings.get("scope")
    redirect = settings.get("redirect_uri") or (f"http://127.0.0.1:{port}/callback" if port else None)
    scopes = str(scope).split() if scope else None
    server = ServerSettings(scopes=scopes, redirect_uri=redirect, allow_fixed_redirect_uri=bool(redirect))
    return BrowserAuth(
        str(settings.get("client_name") or "mcp-gate"),
        server_settings={spec.url: server},
        steps=_Steps(settings),
        http_client_factory=lambda: client(spec),
    )
