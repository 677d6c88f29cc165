"""An outside agent, through the SDK's client."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

import httpx2
from a2a.client import A2ACardResolver, Client, ClientConfig, ClientFactory
from a2a.client.errors import A2AClientError
from a2a.types import CancelTaskRequest, GetTaskRequest, Message, Part, Role, SendMessageRequest
from a2a.utils.errors import A2AError, InternalError, TaskNotFoundError

from botyard.common.errors import BotyardError
from botyard.definitions.a2a import OutsideAgent
from botyard.runtime.errands import ALLOWANCE, reading
from botyard.runtime.errands.connection import Unacceptable, client_for, is_at
from botyard.runtime.errands.rows import Report, in_doubt
from botyard.store.records import Errand, new_id

PATIENCE_S = 30
SEND_PATIENCE_S = 120
"""An agent that has no tasks does its work before it responds."""
_BINDINGS = ["JSONRPC", "HTTP+JSON"]


@dataclass(frozen=True)
class Connected:
    client: Client

    async def send(self, errand: Errand) -> Report:
        """Raises only if the agent has certainly not taken the message."""
        message = Message(
            message_id=new_id(24),
            context_id=errand.context,
            task_id=errand.task,
            role=Role.ROLE_USER,
            parts=[Part(text=errand.text)],
            metadata={ALLOWANCE: errand.onward},
        )
        try:
            async with asyncio.timeout(SEND_PATIENCE_S):
                (response,) = [
                    each async for each in self.client.send_message(SendMessageRequest(message=message))
                ]
        except Exception as error:
            if _is_refusal(error) or isinstance(error.__cause__, httpx2.ConnectError):
                raise BotyardError(_explain(error)) from None
            return in_doubt(_explain(error))
        if response.HasField("message"):
            return reading.of_message(response.message)
        return reading.of_task(response.task, errand.heard)


@dataclass(frozen=True)
class Remote:
    """The SDK lets its parsers' errors through, so any exception counts as the agent's doing."""

    agent: OutsideAgent

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[Connected]:
        """Reads the card. Raises `BotyardError`."""
        async with await client_for(self.agent) as http:
            try:
                async with asyncio.timeout(PATIENCE_S):
                    client = await self._client(http)
            except Unacceptable:
                raise
            except Exception as error:
                raise BotyardError(f"its card cannot be read: {_explain(error)}") from None
            yield Connected(client)

    async def ask_after(self, errand: Errand) -> Report | None:
        """None if it is worth asking again."""
        try:
            async with self.connected() as agent, asyncio.timeout(PATIENCE_S):
                task = await agent.client.get_task(GetTaskRequest(id=errand.task, history_length=1))
        except Exception as error:
            if isinstance(error, Unacceptable) or (_is_refusal(error) and _status(error) not in (408, 429)):
                raise BotyardError(_explain(error)) from None
            return None
        return reading.of_task(task, errand.heard)

    async def cancel(self, errand: Errand) -> None:
        """It is asked once, and is free to go on."""
        with suppress(Exception):
            async with self.connected() as agent, asyncio.timeout(PATIENCE_S):
                await agent.client.cancel_task(CancelTaskRequest(id=errand.task))

    async def try_out(self) -> None:
        """Asking after a task that does not exist tests the token, and sets nothing off."""
        async with self.connected() as agent:
            try:
                async with asyncio.timeout(PATIENCE_S):
                    await agent.client.get_task(GetTaskRequest(id=new_id()))
            except Exception as error:
                if not isinstance(error, TaskNotFoundError):
                    raise BotyardError(_explain(error)) from None

    async def _client(self, http: httpx2.AsyncClient) -> Client:
        card = await A2ACardResolver(http, self.agent.url).get_agent_card()
        usable = [
            each
            for each in card.supported_interfaces
            if each.protocol_binding in _BINDINGS and is_at(self.agent, each.url)
        ]
        if not usable:
            raise Unacceptable(
                "its card offers neither JSON-RPC nor HTTP+JSON at the scheme, host and port that the "
                "bot's file names, and no other address is contacted."
            )
        del card.supported_interfaces[:]
        card.supported_interfaces.extend(usable)
        config = ClientConfig(
            streaming=False, polling=True, httpx_client=http, supported_protocol_bindings=_BINDINGS
        )
        return ClientFactory(config).create(card)


def _status(error: Exception) -> int:
    cause = error.__cause__
    return cause.response.status_code if isinstance(cause, httpx2.HTTPStatusError) else 0


def _is_refusal(error: Exception) -> bool:
    if isinstance(error, A2AClientError):
        return 300 <= _status(error) < 500
    return isinstance(error, A2AError) and not isinstance(error, InternalError)


def _explain(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return "it did not respond in time."
    if isinstance(error.__cause__, httpx2.RequestError):
        return f"the connection failed ({type(error.__cause__).__name__})."
    if isinstance(error, A2AClientError) and (status := _status(error)):
        advice = {401: " Check its `token`.", 403: " Check its `token`.", 404: " Check its `url`."}
        redirect = " Redirects are not followed." if 300 <= status < 400 else ""
        return f"it responded with HTTP {status}.{advice.get(status, redirect)}"
    return str(error)[:500] if isinstance(error, BotyardError | A2AError) else "its response is not A2A."
