"""Turning a command into one that runs it in a sandbox."""

import os
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from botyard.common.errors import BotyardError
from botyard.common.hosts import HostAwaited
from botyard.common.logs import get_logger
from botyard.common.threads import in_thread
from botyard.runtime.facilities import Facilities
from botyard.runtime.folders.granted import OffLimits, off_limits
from botyard.toolsets.sandbox import bubblewrap
from botyard.toolsets.sandbox.layout import Layout
from botyard.toolsets.sandbox.network import THROUGH_THE_PROXY, bridged, proxied
from botyard.toolsets.web.proxy import CurrentHosts

HOME = "/.sandbox/home"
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
    home: Path | None = None
    """A real folder to be its HOME, which otherwise starts empty each time."""
    lent: Sequence[Path] = ()
    """What else it may read."""


@dataclass(frozen=True)
class Launch:
    command: str
    args: list[str]
    env: dict[str, str] = field(repr=False)


def confined(
    command: str,
    args: Sequence[str],
    env: Mapping[str, str],
    confinement: Confinement,
    facilities: Facilities,
) -> AbstractAsyncContextManager[Launch]:
    """`confined_at` the yard."""
    limits = partial(confinement.limits, facilities)
    return confined_at(command, args, env, confinement, facilities.root, limits)


@asynccontextmanager
async def confined_at(
    command: str,
    args: Sequence[str],
    env: Mapping[str, str],
    confinement: Confinement,
    root: Path,
    limits: Callable[[], OffLimits],
) -> AsyncIterator[Launch]:
    """What to start in place of the command. It has its network until the block ends.

    `command`, `args` and `env` decide what is shown, so they must come from a bot file and not from a model.
    """
    async with proxied(confinement.hosts, partial(_report, command, confinement)) as socket:
        try:
            launch = await in_thread(lambda: _launch(command, args, env, confinement, root, limits(), socket))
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
    root: Path,
    limits: OffLimits,
    socket: Path | None,
) -> Launch:
    bwrap = bubblewrap.find()
    if not socket and Path(command).name in _DOWNLOADERS:
        raise BotyardError(
            f"{command} downloads what it runs, and this sandbox has no network. "
            "Install the package and give its program as `command`, or add its registry to `hosts`."
        )
    env = {"PATH": os.environ.get("PATH", os.defpath), **env}
    layout = Layout(confinement.folder, confinement.writable, root, limits)
    layout.lend(confinement.lent)
    program, starters = layout.show_program(command, env)
    inside = [str(program), *layout.show_script(args)]
    home = ("--bind", str(confinement.home)) if confinement.home else ("--tmpfs",)
    own = [*bubblewrap.DEVICES, "--tmpfs", "/tmp", *home, HOME]
    if socket:
        bridge, mounts = bridged(layout, socket)
        inside, own, env = [*bridge, *inside], own + mounts, env | THROUGH_THE_PROXY
    start = layout.show_folder() or HOME
    mounts = [*own, *layout.view.arguments(), "--remount-ro", "/"]
    env |= {
        "HOME": HOME,
        "TMPDIR": "/tmp",
        "PYTHONUSERBASE": str(Path.home() / ".local"),
        "PATH": ":".join(dict.fromkeys([*(str(each.parent) for each in starters), *env["PATH"].split(":")])),
    }
    return Launch(bwrap, [*bubblewrap.ISOLATION, *mounts, "--chdir", str(start), "--", *inside], env)
