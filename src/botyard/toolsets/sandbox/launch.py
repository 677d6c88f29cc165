"""Turning a command into one that runs it in a sandbox."""

import os
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from botyard.common.errors import BotyardError
from botyard.common.hosts import HostAwaited
from botyard.common.logs import get_logger
from botyard.common.threads import in_thread
from botyard.runtime.facilities import Facilities
from botyard.runtime.folders.granted import OffLimits, off_limits
from botyard.toolsets.sandbox import bubblewrap
from botyard.toolsets.sandbox.layout import Layout
from botyard.toolsets.web.proxy import CurrentHosts, Proxy

_HOME = "/.sandbox/home"
_BRIDGE = "/.sandbox/bridge.py"
_SOCKET = "/.sandbox/proxy"
_PORT = 61080
_PROXIES = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"), f"http://127.0.0.1:{_PORT}")
_THROUGH_THE_PROXY = {
    **{spell(name): url for name, url in (_PROXIES | {"NO_PROXY": ""}).items() for spell in (str, str.lower)},
    "NODE_USE_ENV_PROXY": "1",
}
_DOWNLOADERS = ("npx", "pnpx", "bunx", "uvx", "pipx")

log = get_logger(__name__)


@dataclass(frozen=True)
class Confinement:
    folder: Path | None = None
    writable: bool = False
    hosts: CurrentHosts | None = None
    """None is no network at all."""
    on_awaited: Callable[[str], None] = lambda _: None
    """Told of each listed host that the program was kept from because nobody has allowed it yet."""
    limits: Callable[[Facilities], OffLimits] = off_limits


@dataclass(frozen=True)
class Launch:
    command: str
    args: list[str]
    env: dict[str, str] = field(repr=False)


@asynccontextmanager
async def confined(
    command: str,
    args: Sequence[str],
    env: Mapping[str, str],
    confinement: Confinement,
    facilities: Facilities,
) -> AsyncIterator[Launch]:
    """What to start in place of the command. It has its network until the block ends.

    `command`, `args` and `env` decide what is shown, so they must come from a bot file and not from a model.
    """
    async with AsyncExitStack() as stack:
        socket = None
        if confinement.hosts:
            socket = Path(stack.enter_context(TemporaryDirectory(prefix="botyard-")), "proxy")
            report = partial(_report, command, confinement)
            await stack.enter_async_context(Proxy(confinement.hosts, socket, report))
        try:
            launch = await in_thread(lambda: _launch(command, args, env, confinement, facilities, socket))
        except OSError as error:
            raise BotyardError(f"The sandbox needs to read {error.filename}: {error.strerror}.") from None
        yield launch


def _report(command: str, confinement: Confinement, error: BotyardError) -> None:
    if isinstance(error, HostAwaited):
        confinement.on_awaited(error.host)
    else:
        log.warning("A connection from the sandbox of %s failed. %s", command, error)


def _launch(
    command: str,
    args: Sequence[str],
    env: Mapping[str, str],
    confinement: Confinement,
    facilities: Facilities,
    socket: Path | None,
) -> Launch:
    bwrap = bubblewrap.find()
    if not socket and Path(command).name in _DOWNLOADERS:
        raise BotyardError(
            f"{command} downloads what it runs, and this sandbox has no network. "
            "Install the package and give its program as `command`, or add its registry to `hosts`."
        )
    env = {"PATH": os.environ.get("PATH", os.defpath), **env}
    layout = Layout(confinement.folder, confinement.writable, facilities.root, confinement.limits(facilities))
    program, starters = layout.show_program(command, env)
    inside = [str(program), *layout.show_script(args)]
    own = [*bubblewrap.DEVICES, "--tmpfs", "/tmp", "--tmpfs", _HOME]
    if socket:
        python = layout.show_python()
        inside = [str(python), "-I", "-S", _BRIDGE, str(_PORT), _SOCKET, *inside]
        own += ["--ro-bind", str(Path(__file__).with_name("bridge.py")), _BRIDGE]
        own += ["--ro-bind", str(socket), _SOCKET]
        env |= _THROUGH_THE_PROXY
    start = layout.show_folder() or _HOME
    mounts = [*own, *layout.view.arguments(), "--remount-ro", "/"]
    env |= {
        "HOME": _HOME,
        "TMPDIR": "/tmp",
        "PYTHONUSERBASE": str(Path.home() / ".local"),
        "PATH": ":".join(dict.fromkeys([*(str(each.parent) for each in starters), *env["PATH"].split(":")])),
    }
    return Launch(bwrap, [*bubblewrap.ISOLATION, *mounts, "--chdir", str(start), "--", *inside], env)
