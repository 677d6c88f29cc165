"""Putting files into a scenario's workspaces, and reading what sessions leave there."""

from contextlib import suppress
from pathlib import Path

from botyard.common.errors import BotyardError
from botyard.definitions.workspaces import GIT_INIT, TemplateSpec, WorkspacesSpec
from botyard.runtime.folders.disk import Disk
from botyard.runtime.folders.granted import NOTHING_OFF_LIMITS
from botyard.runtime.watches.looking import LOOK
from botyard.runtime.workspaces import folder_of
from botyard.testing.scenarios.cast import changed
from botyard.testing.scenarios.scenario import Failure
from botyard.testing.scenarios.spec import PutFile
from botyard.yard import Yard

LARGEST_FILE = 5_000_000


def kept_in(folder: Path, workspaces: WorkspacesSpec) -> WorkspacesSpec:
    """With no real workspace to touch, and no repository to fetch from another machine."""

    def offline(template: TemplateSpec) -> TemplateSpec:
        is_remote = template.git and ":" in template.git and not template.git.startswith("file:")
        return changed(template, git=GIT_INIT, branch=None) if is_remote else template

    return changed(
        workspaces,
        providers={
            name: changed(each, folder=str(folder)) for name, each in workspaces.all_providers.items()
        },
        templates={name: offline(each) for name, each in workspaces.templates.items()},
    )


async def put(yard: Yard, workspace_id: str | None, file: PutFile) -> None:
    if (disk := await _disk(yard, workspace_id)) is None:
        raise Failure("There is no workspace to put it in. Start a session first.")
    try:
        if file.delete:
            disk.remove(f"/{file.path}")
        else:
            disk.write(f"/{file.path}", file.text.encode())
    except OSError as error:
        raise Failure(f"{file.path} cannot be changed: {error.strerror}.") from None


async def texts(yard: Yard, workspace_id: str | None, paths: list[str]) -> dict[str, str]:
    """Of those that are there."""
    found = {}
    if paths and (disk := await _disk(yard, workspace_id)):
        for path in paths:
            with suppress(OSError):
                found[path] = disk.read(disk.followed(path), LARGEST_FILE).decode(errors="replace")
    return found


async def a_watch_ends(yard: Yard) -> bool:
    """Have every watch take its two looks now, so that a scenario need not stop the clock for each."""
    watching = tuple(
        wait.id for wait in await yard.store.read(lambda tx: tx.waits.find(state="open", kind="files"))
    )
    if not watching:
        return False
    for _ in range(2):
        await yard.store.write(lambda tx: tx.dues.update_all({"kind": LOOK, "subject": watching}, at=tx.now))
        await yard.tick()
    return await yard.store.read(lambda tx: tx.waits.count(id=watching, state="open") < len(watching))


async def _disk(yard: Yard, workspace_id: str | None) -> Disk | None:
    workspace = await yard.store.read(lambda tx: tx.workspaces.first(id=workspace_id, deleted=False))
    if workspace is None:
        return None
    try:
        folder = await folder_of(yard.facilities, yard.setup(), workspace)
    except BotyardError as error:
        raise Failure(str(error)) from None
    return Disk(folder, NOTHING_OFF_LIMITS)
