"""A sandbox's one way out: a socket of the proxy, joined to a loopback port inside."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from botyard.common.errors import BotyardError
from botyard.toolsets.sandbox.layout import Layout
from botyard.toolsets.web.proxy import CurrentHosts, Proxy

_BRIDGE = "/.sandbox/bridge.py"
_SOCKET = "/.sandbox/proxy"
_PORT = 61080
_PROXIES = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"), f"http://127.0.0.1:{_PORT}")
THROUGH_THE_PROXY = {
    **{spell(name): url for name, url in (_PROXIES | {"NO_PROXY": ""}).items() for spell in (str, str.lower)},
    "NODE_USE_ENV_PROXY": "1",
}


@asynccontextmanager
async def proxied(
    hosts: CurrentHosts | None, on_failure: Callable[[BotyardError], None]
) -> AsyncIterator[Path | None]:
    """The socket of a proxy that lasts as long as the block. With no `hosts` there is none."""
    if hosts is None:
        yield None
        return
    with TemporaryDirectory(prefix="botyard-") as folder:
        async with Proxy(hosts, socket := Path(folder, "proxy"), on_failure):
            yield socket


def bridged(layout: Layout, socket: Path) -> tuple[list[str], list[str]]:
    """What goes before the program, and the mounts that this needs."""
    script = Path(__file__).with_name("bridge.py")
    return (
        [str(layout.show_python()), "-I", "-S", _BRIDGE, str(_PORT), _SOCKET],
        ["--ro-bind", str(script), _BRIDGE, "--ro-bind", str(socket), _SOCKET],
    )
