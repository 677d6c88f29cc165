"""Making a request under the guard. Each hop has a session of its own, so nothing is kept."""

import socket
from dataclasses import dataclass

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult

from botyard.common.hosts import Hosts
from botyard.tools import ToolError
from botyard.toolsets.web.guard import resolve
from botyard.toolsets.web.messages import READS, Request, Response, same_site

MOST_REDIRECTS = 5
USER_AGENT = "Mozilla/5.0 (compatible; Botyard)"


async def send(request: Request, hosts: Hosts) -> Response:
    """Follows redirects. The caller sets the time limit."""
    response = await _exchange(request, hosts)
    writes = request.method not in READS
    for followed in range(MOST_REDIRECTS + 1):
        try:
            following = request.redirected_by(response, hosts)
            if following is None or (writes and not same_site(request.url, following.url)):
                break
            if followed == MOST_REDIRECTS:
                raise ToolError(f"Gave up after {MOST_REDIRECTS} redirects, at {request.url}.")
            request, response = following, await _exchange(following, hosts)
        except ToolError as error:
            if writes:  # It has been made, and must not look as if it had not.
                raise ToolError(
                    f"The request was sent, and got {response.status_line}. Then: {error}"
                ) from None
            raise
    return response


@dataclass
class _Pinned(AbstractResolver):
    """Answers with the addresses that the guard passed."""

    addresses: list[str]

    async def resolve(self, host: str, port: int = 0, family: int = socket.AF_INET) -> list[ResolveResult]:
        return [
            ResolveResult(
                hostname=host,
                host=address,
                port=port,
                family=socket.AF_INET6 if ":" in address else socket.AF_INET,
                proto=0,
                flags=socket.AI_NUMERICHOST,
            )
            for address in self.addresses
        ]

    async def close(self) -> None:
        pass


async def _exchange(request: Request, hosts: Hosts) -> Response:
    async def only_once(
        sent: aiohttp.ClientRequest, handler: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        """aiohttp would repeat a PUT or DELETE whose connection drops, if it saw its own error."""
        try:
            return await handler(sent)
        except aiohttp.ClientError as error:
            raise _failure(request, error) from None

    url = request.url
    addresses = await resolve(url.raw_host or "", url.port or 0, hosts)
    try:
        async with (
            aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(resolver=_Pinned(addresses)),
                headers={"user-agent": USER_AGENT},
                middlewares=[only_once],
            ) as session,
            session.request(
                request.method, url, headers=request.headers, data=request.body, allow_redirects=False
            ) as response,
        ):
            body = await _at_most(request.largest_body + 1, response.content)
    except aiohttp.ClientError as error:
        raise _failure(request, error) from None
    return Response(
        url=url,
        status=response.status,
        reason=response.reason or "",
        headers=response.headers,
        content_type=response.content_type,
        charset=response.charset,
        body=body[: request.largest_body],
        cut_off=len(body) > request.largest_body,
    )


async def _at_most(size: int, stream: aiohttp.StreamReader) -> bytes:
    body = bytearray()
    while len(body) < size and (chunk := await stream.read(min(size - len(body), 2**16))):
        body += chunk
    return bytes(body)


def _failure(request: Request, error: aiohttp.ClientError) -> ToolError:
    unsent = isinstance(error, aiohttp.ClientConnectorError | aiohttp.InvalidURL)
    doubt = "" if unsent or request.method in READS else " Outcome unknown: it may have taken effect."
    return ToolError(f"The request to {request.url.host} failed: {str(error).rstrip('.')}.{doubt}")
