"""Keeping a machine connected to its yard."""

import asyncio
import ipaddress
from datetime import timedelta

import aiohttp
from pydantic import ValidationError
from yarl import URL

from botyard.common.clock import Clock, backoff
from botyard.common.errors import BotyardError
from botyard.common.logs import get_logger
from botyard.connect.loading import TOKEN_VARIABLE, Machine
from botyard.connect.serving import Server
from botyard.runtime.machines import wire

CONNECT_WITHIN_S = 30
STEADY = timedelta(minutes=1)
"""After a connection that lasted this long, the waits start short again."""

_SCHEMES = {"http": "ws", "https": "wss", "ws": "ws", "wss": "wss"}
_MISMATCH = "The yard and this machine do not understand each other. Install the same Botyard on both."
_FAREWELLS: dict[int | None, str] = {
    wire.REPLACED: "Another `botyard connect` has joined with this token, and has taken this one's place.",
    wire.NOT_UNDERSTOOD: _MISMATCH,
}

log = get_logger(__name__)


def address(text: str, *, insecure: bool = False) -> URL:
    try:
        url = URL(text)
    except ValueError:
        url = URL()
    if url.scheme not in _SCHEMES or not url.host:
        raise BotyardError("Give the yard's address in full, like https://yard.example.com.")
    if url.user or url.password or url.query_string:
        raise BotyardError(f"The address takes no password or query. Put the token in {TOKEN_VARIABLE}.")
    path = url.path.rstrip("/").removesuffix(wire.ROUTE) + wire.ROUTE
    url = url.with_scheme(_SCHEMES[url.scheme]).with_path(path)
    if url.scheme == "ws" and not (insecure or _is_loopback(url.host or "")):
        raise BotyardError(
            f"The token would travel to {url.host} unencrypted. "
            "Use https://, or give --insecure if the network itself is private, as a VPN is."
        )
    return url


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


async def stay_connected(url: URL, machine: Machine, clock: Clock) -> None:
    """Until it is cancelled. Raises `BotyardError` where dialling again would not help."""
    headers = {"Authorization": f"Bearer {machine.settings.token.get_secret_value()}"}
    # A proxy would be able to read a token that is not encrypted.
    session = aiohttp.ClientSession(trust_env=url.scheme == "wss")
    async with session, Server(machine, clock) as server:
        failures = 0
        while True:
            began = clock.now()
            why = await _dial(session, url, headers, server)
            failures = 1 if clock.now() - began > STEADY else failures + 1
            log.warning("%s Dialling again in %g s", why, wait := backoff(failures, longest=30))
            await clock.sleep(wait)


async def _dial(session: aiohttp.ClientSession, url: URL, headers: dict[str, str], server: Server) -> str:
    """Returns why there is no connection, or no longer."""
    try:
        async with asyncio.timeout(CONNECT_WITHIN_S):
            socket = await session.ws_connect(
                url, headers=headers, heartbeat=wire.HEARTBEAT_S, max_msg_size=wire.LARGEST_MESSAGE
            )
        async with socket:
            await server.serve(socket)
    except aiohttp.WSServerHandshakeError as error:
        if error.status == 401:
            raise BotyardError(
                "The yard refused the token. It must be that of an entry under `machines:` in a bot's file."
            ) from None
        hint = " Is this the yard, and has a machine there a token?" if error.status in (200, 404) else ""
        return f"{url} answered with the status {error.status}.{hint}"
    except ValidationError:
        raise BotyardError(_MISMATCH) from None
    except aiohttp.ClientConnectorCertificateError as error:
        # Not final, as a hotel's network answers so until one has logged in to it.
        why = getattr(error.certificate_error, "verify_message", error)
        return f"The certificate of {url.host} is refused: {why}. SSL_CERT_FILE can name your own authority."
    except (aiohttp.ClientError, OSError) as error:
        cause = getattr(error, "os_error", error)
        return f"Cannot reach {url}: {str(cause) or 'it does not answer'}."
    if farewell := _FAREWELLS.get(socket.close_code):
        raise BotyardError(farewell)
    return "The connection has ended."
