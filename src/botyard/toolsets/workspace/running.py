"""Running one program in a workspace, under a warden."""

import asyncio
import json
import os
import signal
import sys
from asyncio.subprocess import PIPE
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from botyard.common.errors import BotyardError
from botyard.common.hosts import Hosts
from botyard.common.secrets import redact
from botyard.common.threads import in_thread
from botyard.definitions.workspaces import CommandLimits, ProviderSpec
from botyard.runtime.facilities import Facilities
from botyard.runtime.workspaces.paths import Paths
from botyard.tools import ToolError
from botyard.toolsets.files.folder import MB
from botyard.toolsets.sandbox.network import proxied
from botyard.toolsets.workspace.sandbox import Bubblewrap, Start, in_a_sandbox, in_the_open

MOST_REFUSALS = 5
_MARGIN = 4096
"""Kept beyond each cut until secrets are masked, so that a cut leaves no half of one."""


@dataclass(frozen=True)
class Ran:
    status: int | None
    """None if it was stopped at a limit."""
    output: str
    remarks: list[str]
    full: bool
    """The workspace is over its disk limit."""


@dataclass(frozen=True)
class Runner:
    facilities: Facilities
    paths: Paths
    provider: ProviderSpec

    async def run(
        self, argv: Sequence[str], variables: Mapping[str, str], *, may_write: bool, measure: bool = True
    ) -> Ran:
        """In a sandbox if the provider wants one and there can be one. The caller must know which."""
        facilities, provider, refused = self.facilities, self.provider, dict[str, None]()
        if provider.sandbox != "none":
            await facilities.get(Bubblewrap).look()
        bwrap = None if provider.sandbox == "none" else facilities.get(Bubblewrap).program

        async def hosts() -> Hosts:
            return Hosts(provider.hosts)

        def note(error: BotyardError) -> None:
            if len(refused) < MOST_REFUSALS:
                refused[str(error)] = None

        def prepare() -> Start:
            if bwrap:
                return in_a_sandbox(facilities, self.paths, provider, variables, socket)
            return in_the_open(self.paths, variables)

        limits = provider.limits
        async with proxied(hosts if bwrap and provider.hosts else None, note) as socket:
            start = await in_thread(prepare)
            with _wrapper(bwrap, start.options) as (wrapper, descriptors):
                report = await _under_a_warden(
                    argv=[*wrapper, *start.before, *argv],
                    cwd=start.cwd,
                    env=start.env,
                    descriptors=descriptors,
                    seconds=limits.time.total_seconds(),
                    memory_bytes=limits.memory_mb * MB,
                    processes=limits.processes,
                    file_bytes=limits.file_mb * MB if may_write else 0,
                    disk_bytes=limits.disk_mb * MB,
                    measured=str(self.paths.top) if measure else "",
                    each_end=limits.output_kb * 500 + _MARGIN,
                )
        ending = report["ending"]
        return Ran(
            ending if isinstance(ending, int) else None,
            _output(report, limits.output_kb * 500),
            [*_remarks(ending, limits, may_write), *refused],
            report["disk_bytes"] > limits.disk_mb * MB,
        )


@contextmanager
def _wrapper(bwrap: str | None, options: Sequence[str]) -> Iterator[tuple[list[str], list[int]]]:
    """The options hold credentials, so they are passed in memory: anybody can read a command line."""
    if bwrap is None:
        yield [], []
        return
    if any("\0" in each for each in options):
        raise ToolError("A variable of the workspace's template has a NUL character in it. Remove that.")
    with os.fdopen(os.memfd_create("options"), "wb") as file:
        file.write(b"".join(os.fsencode(each) + b"\0" for each in options))
        file.seek(0)
        yield [bwrap, "--args", str(file.fileno()), "--"], [file.fileno()]


async def _under_a_warden(**job: Any) -> dict[str, Any]:
    """However this ends, the command has no process left by then."""
    warden = await asyncio.create_subprocess_exec(
        *(sys.executable, "-I", "-S", "-X", "utf8", Path(__file__).with_name("warden.py")),
        stdin=PIPE,
        stdout=PIPE,
        stderr=PIPE,
        env={name: os.environ[name] for name in os.environ.keys() & {"LD_LIBRARY_PATH"}},
        pass_fds=job["descriptors"],
        start_new_session=True,  # It must outlive a kill of the yard's whole group.
    )
    assert warden.stdin
    assert warden.stdout
    try:
        warden.stdin.write(json.dumps(job).encode() + b"\n")
        printed = await warden.stdout.read()
    finally:
        warden.stdin.close()
        _, complaint = await warden.communicate()
    with suppress(ValueError):
        return dict(json.loads(printed))
    why = complaint.decode(errors="replace").strip()[-300:] or "it was ended from outside"
    raise ToolError(f"The command did not run to its end: {why}.")


def _output(report: Mapping[str, Any], each_end: int) -> str:
    head, tail, size = report["head"].encode("latin-1"), report["tail"].encode("latin-1"), report["size"]
    if size == len(head) + len(tail):
        head = tail = _masked(head + tail)
        if len(head) <= 2 * each_end:
            return head.decode(errors="replace")
    else:
        head, tail = _masked(head)[:-_MARGIN], _masked(tail)[_MARGIN:]
    start, end = (each.decode(errors="replace") for each in (head[:each_end], tail[-each_end:]))
    return f"{start}\n[About {size - 2 * each_end:,} bytes are left out here.]\n{end}"


def _masked(content: bytes) -> bytes:
    return redact(content.decode(errors="surrogateescape")).encode(errors="surrogateescape")


def _remarks(ending: int | str, limits: CommandLimits, may_write: bool) -> Iterator[str]:
    passed = {
        "time": f"{limits.time.total_seconds():g} s",
        "memory": f"{limits.memory_mb:,} MB of memory",
        "processes": f"{limits.processes:,} processes",
        "disk": f"{limits.disk_mb:,} MB for the workspace",
    }
    if isinstance(ending, str):
        yield f"It was stopped at the limit of {passed[ending]}. What it had changed stays changed."
    elif ending:
        yield f"Exit status {ending if ending > 0 else 128 - ending}."
        if may_write and ending in (128 + signal.SIGXFSZ, -signal.SIGXFSZ):
            yield f"A file reached the limit of {limits.file_mb:,} MB."
