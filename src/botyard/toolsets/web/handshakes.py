"""How a client tells a proxy where it wants to go, in SOCKS5 or in HTTP."""

import re
from asyncio import LimitOverrunError, StreamReader, StreamWriter
from collections.abc import Callable
from dataclasses import dataclass
from ipaddress import ip_address

from yarl import URL

from botyard.common.errors import BotyardError
from botyard.common.hosts import HostAwaited
from botyard.toolsets.web.guard import Refused

_SOCKS = b"\x05"
_NO_AUTHENTICATION = b"\x05\x00"
_CONNECT = b"\x05\x01\x00"
_ADDRESS_SIZES = {b"\x01": 4, b"\x04": 16}
_GRANTED = b"\x05\x00\x00\x01" + bytes(6)
_NOT_ALLOWED = b"\x05\x02\x00\x01" + bytes(6)


@dataclass(frozen=True)
class Wish:
    host: str
    port: int
    granted: bytes
    """What to tell the client once it is connected."""
    refusal: Callable[[BotyardError], bytes]
    opening: bytes = b""
    """What to send to the host first."""

    def __post_init__(self) -> None:
        # The name may be shown to an approver, and a look-up would end it at a null byte.
        if not re.fullmatch(r"[\w.:-]{1,254}", self.host, re.ASCII):
            raise ValueError("not a host")


async def handshake(reader: StreamReader, writer: StreamWriter) -> Wish:
    first = await reader.readexactly(1)
    try:
        if first == _SOCKS:
            return await _socks(reader, writer)
        return _http((first + await reader.readuntil(b"\r\n\r\n")).decode("latin-1"))
    except (ValueError, LimitOverrunError):
        raise ConnectionError("That is not a request for a proxy.") from None


async def _socks(reader: StreamReader, writer: StreamWriter) -> Wish:
    async def counted() -> bytes:
        return await reader.readexactly(ord(await reader.readexactly(1)))

    await counted()  # The ways in which it could authenticate.
    writer.write(_NO_AUTHENTICATION)
    if await reader.readexactly(len(_CONNECT)) != _CONNECT:
        raise ValueError("not a connection")
    size = _ADDRESS_SIZES.get(await reader.readexactly(1))
    host = str(ip_address(await reader.readexactly(size))) if size else (await counted()).decode()
    return Wish(host, int.from_bytes(await reader.readexactly(2)), _GRANTED, lambda _: _NOT_ALLOWED)


def _http(head: str) -> Wish:
    request_line, *headers = head.removesuffix("\r\n\r\n").split("\r\n")
    method, target, version = request_line.split(" ")
    url = URL(f"http://{target}" if method == "CONNECT" else target, encoded=True)
    if url.scheme != "http":
        raise ValueError("not a plain request")
    host, port = url.raw_host or "", url.port or 0
    if method == "CONNECT":
        return Wish(host, port, b"HTTP/1.1 200 Connected\r\n\r\n", _http_refusal)
    # The connection is tied to this host, so the client must not send its next request down it.
    kept = [line for line in headers if not line.lower().startswith(("connection:", "proxy-"))]
    opening = "\r\n".join([f"{method} {url.raw_path_qs} {version}", *kept, "Connection: close", "", ""])
    return Wish(host, port, b"", _http_refusal, opening.encode("latin-1"))


def _http_refusal(error: BotyardError) -> bytes:
    """The reason is in the status line too, which is all that a client reports of a failed tunnel."""
    status, reason = 403 if isinstance(error, Refused | HostAwaited) else 502, str(error).encode()
    head = b"HTTP/1.1 %d %s\r\nContent-Type: text/plain\r\nContent-Length: %d\r\nConnection: close\r\n\r\n"
    return head % (status, reason, len(reason)) + reason
