"""Calling a component under its grants."""

import asyncio
from contextlib import nullcontext
from pathlib import Path

from botyard.common.threads import in_thread
from botyard.definitions.grants import Grants
from botyard.definitions.wasm import WasmSpec
from botyard.runtime.facilities import Facilities
from botyard.runtime.folders.edits import undoable
from botyard.runtime.folders.granted import granted_folder, off_limits
from botyard.runtime.setup import Setup
from botyard.tools import Arguments, Mount, ToolError
from botyard.toolsets.wasm.cache import Component, Function
from botyard.toolsets.wasm.host import Host, offered
from botyard.toolsets.wasm.jobs import run_job

MOST_AT_ONCE = 4


def confined_folder(facilities: Facilities, grants: Grants, setup: Setup | None = None) -> Path | None:
    """WASI opens a folder whole, so one that holds anything off limits is refused."""
    if not grants.folder:
        return None
    folder = granted_folder(facilities, grants)
    inside = off_limits(facilities, setup).within(folder)
    if barred := inside.hidden | (inside.read_only if grants.access != "read_only" else frozenset()):
        raise ToolError(
            f"A component cannot be kept from the yard's own {min(barred).name} in the folder "
            f"{grants.folder}. Grant a folder that has none of the yard's files in it."
        )
    return folder


class Mounted:
    def __init__(self, mount: Mount, spec: WasmSpec, component: Component) -> None:
        self.mount, self.spec, self.component = mount, spec, component
        self._offered = offered(component.imports)
        self._room = asyncio.Semaphore(MOST_AT_ONCE)

        def imports(start: str) -> bool:
            return any(name.startswith(start) for name in component.imports)

        grants = mount.grants
        self.can_edit = bool(grants.folder) and grants.access != "read_only" and imports("wasi:filesystem/")
        self.can_connect = bool(grants.hosts) and imports("botyard:host/http")
        self.can_store = mount.entry.storage and imports("botyard:host/storage")

    async def call(self, function: Function, arguments: Arguments, host: Host) -> str | None:
        context = host.context
        folder = await in_thread(
            lambda: confined_folder(context.facilities, self.mount.grants, context.setup)
        )
        writable = self.can_edit and not host.only_reads
        call = {
            "compiled": str(self.component.compiled),
            "path": function.path,
            "arguments": arguments,
            "offered": self._offered,
            "environment": context.credentials,
            "folder": folder and str(folder),
            "writable": writable,
            "fuel": self.spec.fuel,
            "memory_mb": self.spec.memory_mb,
        }
        async with self._room, undoable(context, folder) if folder and writable else nullcontext():
            outcome = await run_job({"call": call}, self.spec.timeout_s, host.answer)
        if "err" in outcome:
            raise ToolError(outcome["err"] or "The component reported an error, with no details.")
        text: str | None = outcome["ok"]
        return text
