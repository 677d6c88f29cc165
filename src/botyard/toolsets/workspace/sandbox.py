"""What a workspace's commands see, in a sandbox and without one."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from botyard.common.errors import BotyardError
from botyard.common.hosts import host_matches
from botyard.common.threads import in_thread
from botyard.definitions.workspaces import ProviderSpec
from botyard.runtime.facilities import Facilities
from botyard.runtime.folders.granted import OffLimits, off_limits
from botyard.runtime.workspaces.paths import Paths, open_up
from botyard.toolsets.sandbox import bubblewrap
from botyard.toolsets.sandbox.launch import HOME
from botyard.toolsets.sandbox.layout import Layout
from botyard.toolsets.sandbox.network import THROUGH_THE_PROXY, bridged

INSIDE = "/workspace"
_SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_LOOPBACK = ("localhost", "127.0.0.1")
_UNATTENDED = {"LANG": "C.UTF-8", "TERM": "dumb", "NO_COLOR": "1", "PAGER": "cat", "GIT_TERMINAL_PROMPT": "0"}


class Bubblewrap:
    """Looked for once, so that a call runs as it was decided on."""

    def __init__(self, facilities: Facilities) -> None:
        self.program: str | None = None
        self.problem = ""

    async def look(self) -> None:
        if not (self.program or self.problem):
            try:
                self.program = await in_thread(bubblewrap.find)
            except BotyardError as error:
                self.problem = str(error)

    async def close(self) -> None:
        pass


@dataclass(frozen=True)
class Start:
    """How a command is started: after `before`, in `cwd`, with `env`."""

    cwd: str
    env: dict[str, str] = field(repr=False)
    options: Sequence[str] = ()
    """For bubblewrap."""
    before: Sequence[str] = ()


def in_the_open(paths: Paths, variables: Mapping[str, str]) -> Start:
    for each in (paths.work, paths.home, paths.tmp):
        open_up(each)
    own = {"PATH": os.environ.get("PATH", os.defpath), "HOME": str(paths.home), "TMPDIR": str(paths.tmp)}
    return Start(str(paths.work), {**_UNATTENDED, **own, **variables})


def in_a_sandbox(
    facilities: Facilities,
    paths: Paths,
    provider: ProviderSpec,
    variables: Mapping[str, str],
    socket: Path | None,
) -> Start:
    """Nothing that a model wrote has a say in this."""
    limits = off_limits(facilities)
    hidden = OffLimits(limits.hidden | {paths.top.parent}, limits.read_only)
    layout, on_host = Layout(None, False, facilities.code, hidden), {"PATH": os.environ.get("PATH", "")}
    programs = [layout.show_program(name, on_host)[0] for name in ("/bin/sh", *provider.programs)][1:]
    search = [f"{HOME}/.local/bin", *(str(each.parent) for each in programs), _SYSTEM_PATH]
    env = {**_UNATTENDED, "PATH": ":".join(search), "HOME": HOME, "TMPDIR": "/tmp", **variables}

    before, own = bridged(layout, socket) if socket else ([], [])
    if socket:
        direct = ",".join(host for host in _LOOPBACK if not host_matches(host, set(provider.hosts) - {"*"}))
        env |= THROUGH_THE_PROXY | {"NO_PROXY": direct, "no_proxy": direct}
    # All that can be written is on the disk, where it counts towards the limit.
    folders = {INSIDE: paths.work, HOME: paths.home, "/tmp": paths.tmp, "/dev/shm": paths.top / "shm"}
    for inside, folder in folders.items():
        open_up(folder)
        own += ["--bind", str(folder), inside]
    if not (names := paths.top / "hosts").exists():
        names.write_text("127.0.0.1 localhost workspace\n::1 localhost\n")
    options = [
        *bubblewrap.ISOLATION,
        *("--hostname", "workspace"),
        *bubblewrap.DEVICES,
        *own,
        *layout.view.arguments(),
        *("--ro-bind", str(names), "/etc/hosts"),
        *("--remount-ro", "/dev", "--remount-ro", "/", "--chdir", INSIDE),
        # Not in bubblewrap's own environment, where LD_PRELOAD would act outside the sandbox.
        *(word for name, value in env.items() for word in ("--setenv", name, value)),
    ]
    return Start("/", {}, options, before)
