"""Nothing here connects anywhere, and only loopback names are looked up."""

from ipaddress import IPv6Address

import pytest
from hypothesis import given
from hypothesis import strategies as st

from botyard.common.hosts import HostAwaited, Hosts
from botyard.toolsets.web.guard import HTTP, Refused, check_url, is_public, resolve

PUBLIC = """
1.1.1.1 93.184.216.34 100.63.255.255 100.128.0.0 172.32.0.1 2606:4700::1111
::ffff:1.1.1.1 64:ff9b::101:101 2002:101:101::1
"""
NOT_PUBLIC = """
0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 100.127.255.255 127.0.0.1 127.9.9.9 168.63.129.16 169.254.169.254
172.16.0.1 172.31.255.255 192.0.0.192 192.0.2.1 192.88.99.1 192.168.1.1 198.18.0.1 224.0.0.1 239.255.255.250
240.0.0.1 255.255.255.255 :: ::1 ::127.0.0.1 ::ffff:127.0.0.1 ::ffff:0:10.0.0.1 64:ff9b::a00:1 64:ff9b:1::1
2002:7f00:1:: 2001::1 2001:db8::1 3fff::1 100::1 fc00::1 fd00:ec2::254 fe80::1 fe80::1%eth0 fec0::1 ff0e::1
"""


@pytest.mark.parametrize("address", PUBLIC.split())
def test_a_public_address(address):
    assert is_public(address)


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_an_address_that_is_not_public(address):
    assert not is_public(address)


@given(st.ip_addresses(v=4) | st.ip_addresses(network="10.0.0.0/8"))
def test_an_ipv6_address_that_carries_an_ipv4_one_is_judged_by_that(address):
    six_to_four = IPv6Address(b"\x20\x02" + address.packed + bytes(10))
    for carrier in (f"::ffff:{address}", f"64:ff9b::{address}", six_to_four):
        assert is_public(carrier) == is_public(address)


@pytest.mark.parametrize(
    ("url", "hosts", "host"),
    [
        ("https://example.com/a?b", None, "example.com"),
        ("wss://example.com/feed", ["*"], "example.com"),
        ("HTTP://Docs.Example.COM.:8080", ["*.example.com"], "docs.example.com."),
        ("http://bücher.example", ["xn--bcher-kva.example"], "xn--bcher-kva.example"),
        ("http://[::1]:80/", ["::1"], "::1"),
    ],
)
def test_an_address_that_passes(url, hosts, host):
    assert check_url(url, Hosts(hosts)).raw_host == host


@pytest.mark.parametrize(
    ("url", "hosts", "reason"),
    [
        ("file:///notes.txt", None, "file: addresses are refused"),
        ("javascript:void(0)", None, "javascript: addresses are refused"),
        ("ftp://example.com", None, "ftp: addresses are refused"),
        ("example.com/page", None, "no scheme"),
        ("http:///page", None, "names no host"),
        ("http://example.com:port", None, "not a valid address"),
        ("http://example.com", [], "`hosts`"),
        ("http://www.example.com", ["example.com"], "www.example.com is not among the `hosts`"),
        ("http://notexample.com", ["*.example.com"], "`hosts`"),
        ("http://example.com@other.example", ["example.com"], "other.example is not among"),
    ],
)
def test_an_address_that_is_refused(url, hosts, reason):
    with pytest.raises(Refused, match=reason):
        check_url(url, Hosts(hosts))


def test_a_caller_can_narrow_the_schemes():
    with pytest.raises(Refused, match="ws: addresses"):
        check_url("ws://example.com", Hosts(), HTTP)


@pytest.mark.parametrize("hosts", [None, ["*"], ["*.localhost"], ["*", "127.0.0.1"]])
async def test_a_private_host_must_be_named_exactly(hosts):
    with pytest.raises(Refused, match=r"localhost is not a public address.*`hosts`"):
        await resolve("localhost", 80, Hosts(hosts))


async def test_a_named_private_host_resolves():
    assert "127.0.0.1" in await resolve("LocalHost", 80, Hosts(["*", "localhost"]))


async def test_resolving_obeys_the_list_of_hosts():
    with pytest.raises(Refused, match="not among the `hosts`"):
        await resolve("127.0.0.1", 80, Hosts(["localhost"]))


async def test_a_listed_host_awaits_its_yes_and_an_unlisted_one_is_refused_with_or_without():
    hosts = Hosts(["localhost", "127.0.0.1"], allowed=["127.0.0.1", "127.0.0.2"])
    assert check_url("http://localhost", hosts)
    with pytest.raises(HostAwaited, match="allow localhost"):
        await resolve("LocalHost.", 80, hosts)
    assert await resolve("127.0.0.1", 80, hosts) == ["127.0.0.1"]
    with pytest.raises(Refused, match="not among"):
        await resolve("127.0.0.2", 80, hosts)
