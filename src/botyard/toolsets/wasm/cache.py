"""Components in the state folder, so that a restart needs neither the registry nor the compiler."""

import asyncio
import os
import shutil
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from pydantic import BaseModel

from botyard.common.errors import BotyardError
from botyard.common.threads import in_thread
from botyard.definitions.wasm import WasmSpec
from botyard.runtime.facilities import Facilities
from botyard.toolsets.wasm.jobs import run_job
from botyard.toolsets.wasm.registry import LARGEST_COMPONENT, digest_of, pull

COMPILE_S = 600
VERSIONS_KEPT = 3
"""Of each toolset. A turn that began before a change still runs the version before it."""


@dataclass(frozen=True)
class Function:
    path: list[str]
    """The exports that lead to it."""
    interface: str
    schema: dict[str, Any]
    docs: str


class Component(BaseModel):
    compiled: Path
    imports: list[str]
    functions: list[Function]


class Cache:
    def __init__(self, facilities: Facilities) -> None:
        self._root = facilities.code
        self._folder = facilities.state_folder / "wasm"
        self._loading: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def close(self) -> None:
        """Each worker ends with its job."""

    async def load(self, toolset: str, spec: WasmSpec) -> Component:
        async with self._loading[toolset]:  # Agents with different grants share the work.
            source = await self._source(toolset, spec)
            compiled = source.with_suffix(".cwasm")
            found = await run_job({"describe": {"source": str(source), "compiled": str(compiled)}}, COMPILE_S)
            await in_thread(lambda: _drop_old_versions(source.parent))
            return Component(compiled=compiled, **found)

    async def _source(self, toolset: str, spec: WasmSpec) -> Path:
        """A file is copied too, so that what is compiled is what was checked."""

        def place(digest: str) -> Path:
            return self._folder / toolset / digest.replace(":", "-") / "component.wasm"

        if spec.image and spec.pin:
            digest = spec.pin
            if place(digest).exists():
                return place(digest)
            content = await pull(spec.image, digest, spec.login)
        else:
            content, digest = await in_thread(lambda: _read(self._root / str(spec.file), spec.pin))
        await in_thread(lambda: _keep(place(digest), content))
        return place(digest)


def _read(file: Path, pin: str | None) -> tuple[bytes, str]:
    if not file.is_file():
        raise BotyardError("there is no such file. The path starts at the folder of bot.yaml")
    if file.stat().st_size > LARGEST_COMPONENT:
        raise BotyardError(f"it is larger than {LARGEST_COMPONENT:,} bytes")
    content = file.read_bytes()
    if (digest := digest_of(content)) != pin and pin:
        raise BotyardError(f"its digest is {digest}, and not the one in `digest`")
    return content, digest


def _keep(place: Path, content: bytes) -> None:
    if not place.exists():
        place.parent.mkdir(parents=True, exist_ok=True)
        with NamedTemporaryFile(dir=place.parent, delete=False) as partial:
            partial.write(content)
            partial.flush()
            os.fsync(partial.fileno())
        Path(partial.name).replace(place)


def _drop_old_versions(newest: Path) -> None:
    os.utime(newest)
    others = sorted(set(newest.parent.iterdir()) - {newest}, key=os.path.getmtime, reverse=True)
    for version in others[VERSIONS_KEPT - 1 :]:
        shutil.rmtree(version, ignore_errors=True)
