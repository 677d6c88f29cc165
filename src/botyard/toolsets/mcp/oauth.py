"""A yard's login at a remote server. The SDK does OAuth, and we keep its tokens sealed."""

import json
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import httpx2
from mcp.client import oauth

from botyard.common import secrets
from botyard.common.errors import BotyardError
from botyard.definitions.mcp import McpSpec, OAuthSpec
from botyard.runtime.facilities import Facilities
from botyard.store import Transaction
from botyard.store.records import Credential

_NOBODY_LISTENS = "http://127.0.0.1:8765/{issuer_hash}/callback"
_SESSION = "terminal"
_SECRET_FIELDS = ("access_token", "refresh_token", "id_token", "client_secret")


class Login:
    def __init__(self, toolset: str, spec: McpSpec, facilities: Facilities) -> None:
        self.toolset = toolset
        self._spec = spec
        self._url = spec.url or ""
        self._store = _SealedStore(toolset, facilities)
        settings = {self._url: _settings(spec.oauth)}
        # Without an authorization handler it never prompts, and raises instead.
        app = oauth.OAuthApp("Botyard", store=self._store, server_settings=settings)
        self.auth = app.auth(self._url, user_id=toolset)

    async def in_browser(self) -> None:
        with self._explained():
            await oauth.authorize_in_browser(self.auth, await self._challenge())

    async def by_hand(self, visit: Callable[[str], Awaitable[str]]) -> None:
        """`visit` has a person open an address, and returns the one that their browser ended at."""
        with self._explained():
            request = await self.auth.start_authorization(
                await self._challenge(),
                session_id=_SESSION,
                redirect_uri=self._spec.oauth.redirect_uri or _NOBODY_LISTENS,
            )
            await self.auth.finish_authorization(await visit(request.url), session_id=_SESSION)

    async def forget(self) -> bool:
        """Say whether the authorization server has revoked the tokens as well."""
        revoked = False
        with suppress(oauth.OAuthError):  # Tokens that cannot be read must go too.
            revoked = await self.auth.delete_tokens()
        await self._store.clear()
        return revoked

    async def _challenge(self) -> oauth.Challenge | None:
        """A server may name its authorization server only when it turns a request away."""
        headers = {name: value.get_secret_value() for name, value in self._spec.headers.items()}
        async with httpx2.AsyncClient(headers=headers, timeout=30) as http:
            response = await http.post(self._url, json={"jsonrpc": "2.0", "id": 1, "method": "ping"})
        return oauth.Challenge.from_response(response, self._url)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except oauth.PreRegistrationRequiredError as error:
            raise BotyardError(
                f"{error.issuer} does not let clients register themselves. Register one there, and give its "
                f"client_id, issuer and redirect_uri under catalog.{self.toolset}.mcp.oauth."
            ) from None
        except (oauth.OAuthError, httpx2.RequestError) as error:
            why = error.__cause__ if isinstance(error.__cause__, BotyardError) else error
            raise BotyardError(f"The login to {self.toolset} failed: {why}") from None


def _settings(spec: OAuthSpec) -> oauth.ServerSettings:
    client = None
    if spec.client_id and spec.issuer:
        secret = spec.client_secret.get_secret_value() if spec.client_secret else None
        client = oauth.RegisteredClient(issuer=spec.issuer, client_id=spec.client_id, client_secret=secret)
    unattended = spec.grant == "client_credentials"
    return oauth.ServerSettings(
        client=client,
        issuer=spec.issuer,
        grant=oauth.client_credentials if unattended else None,
        scopes=(spec.scopes or []) if unattended else spec.scopes,
        redirect_uri=spec.redirect_uri,
        allow_fixed_redirect_uri=bool(spec.redirect_uri and spec.issuer),
    )


class _SealedStore:
    """The SDK's `OAuthStore`. A login that is under way has no context, and stays in memory."""

    def __init__(self, toolset: str, facilities: Facilities) -> None:
        self._toolset = toolset
        self._prefix = f"oauth:{toolset}:"
        self._facilities = facilities
        self._under_way = oauth.InMemoryOAuthStore()

    async def get(self, key: oauth.StoreKey, /) -> str | None:
        if key.context is None:
            return await self._under_way.get(key)
        return await self._facilities.store.read(lambda tx: self._get(tx, key))

    async def compare_and_set(
        self, key: oauth.StoreKey, expected: str | None, value: str | None, ttl: int | None, /
    ) -> bool:
        if key.context is None:
            return await self._under_way.compare_and_set(key, expected, value, ttl)

        def swap(tx: Transaction) -> bool:
            if self._get(tx, key) != expected:
                return False
            name = f"{self._prefix}{key}"
            tx.credentials.delete(name=name)
            if value is not None:
                sealed = self._facilities.sealer.seal(tx, _remembered(value))
                tx.credentials.add(Credential(name=name, sealed=sealed, updated_at=tx.now))
            return True

        return await self._facilities.store.write(swap)

    async def clear(self) -> None:
        def delete(tx: Transaction) -> None:
            for each in tx.credentials.find():
                if each.name.startswith(self._prefix):
                    tx.credentials.delete(id=each.id)

        await self._facilities.store.write(delete)

    def _get(self, tx: Transaction, key: oauth.StoreKey) -> str | None:
        if (row := tx.credentials.first(name=f"{self._prefix}{key}")) is None:
            return None
        way_out = f"run `botyard mcp logout {self._toolset}` and log in again"
        return _remembered(self._facilities.sealer.unseal(row.sealed, "Its tokens", way_out))


def _remembered(stored: str) -> str:
    def remember(fields: dict[str, Any]) -> None:
        for secret in filter(None, map(fields.get, _SECRET_FIELDS)):
            secrets.remember(str(secret))

    json.loads(stored, object_hook=remember)
    return stored
