"""The one address guard, which every request made for a model goes through."""

import asyncio
import socket
from collections.abc import Collection
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address

from yarl import URL

from botyard.common.hosts import HostAwaited, Hosts, plain_host
from botyard.tools import ToolError

HTTP = ("http", "https")
WEBSOCKET = ("ws", "wss")

# `is_global` alone is not enough: it passes multicast, and its tables differ between Python releases.
_SPECIAL_V4 = (
    IPv4Network("192.0.0.0/24"),  # Protocol assignments.
    IPv4Network("192.88.99.0/24"),  # 6to4 relays.
    IPv4Network("168.63.129.16/32"),  # Azure's agent on the virtual machine's host.
)
_UNICAST_V6 = IPv6Network("2000::/3")
_SPECIAL_V6 = (
    IPv6Network("2001::/23"),  # Protocol assignments, Teredo among them.
    IPv6Network("3fff::/20"),  # Documentation.
)
_NAT64 = IPv6Network("64:ff9b::/96")


class Refused(ToolError):
    """The guard does not let this request be made."""


def is_public(address: str | IPv4Address | IPv6Address) -> bool:
    """Whether an IP address is that of one machine on the open internet."""
    ip = ip_address(address)
    if isinstance(ip, IPv4Address):
        return ip.is_global and not ip.is_multicast and not any(ip in block for block in _SPECIAL_V4)
    if carried := _carried_in(ip):
        return is_public(carried)
    return ip in _UNICAST_V6 and ip.is_global and not any(ip in block for block in _SPECIAL_V6)


def _carried_in(ip: IPv6Address) -> IPv4Address | None:
    """The IPv4 address that packets to this one end up at."""
    return IPv4Address(ip.packed[-4:]) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour


def check_url(url: str | URL, hosts: Hosts, schemes: Collection[str] = HTTP + WEBSOCKET) -> URL:
    """What can be checked without the network. A request must still connect through `resolve`."""
    try:
        parsed = URL(url)
    except ValueError as error:
        raise Refused(f"That is not a valid address: {error}") from None
    if parsed.scheme not in schemes:
        wrong = f"{parsed.scheme}: addresses are refused" if parsed.scheme else "The address has no scheme"
        raise Refused(f"{wrong}. Give one that starts with http:// or https://.")
    if not parsed.raw_host:
        raise Refused("The address names no host. Write it like https://example.com/page.")
    _check_listed(parsed.raw_host, hosts)
    return parsed


async def resolve(host: str, port: int, hosts: Hosts) -> list[str]:
    """The addresses of a host that may be connected to.

    Connect to these and not to the name, whose next look-up could give others.
    """
    host = host.strip("[]").lower()
    check_host(host, hosts)  # Before the look-up, since a name can carry data out.
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise ToolError(f"The host {host} could not be found. Check its spelling.") from None
    addresses = list(dict.fromkeys(str(where[0]) for *_, where in found))
    if plain_host(host) in (hosts.listed or ()):
        return addresses
    if public := [address for address in addresses if is_public(address)]:
        return public
    raise Refused(
        f"Refused: {host} is not a public address. "
        "A private host works only if `hosts` in this toolset's binding names it exactly."
    )


def check_host(host: str, hosts: Hosts) -> None:
    """Raises `Refused` if it is not listed, and `HostAwaited` if it is but has yet to be allowed."""
    _check_listed(host, hosts)
    if hosts.awaits(host):
        raise HostAwaited(host)


def _check_listed(host: str, hosts: Hosts) -> None:
    if not hosts.lists(host):
        listed = ", ".join(hosts.listed or ()) or "none"
        raise Refused(f"Refused: {host} is not among the `hosts` in this toolset's binding ({listed}).")
