"""Waiting for files to change."""

import time
from datetime import timedelta
from typing import Annotated

from pydantic import Field, StringConstraints

from botyard.common.threads import in_thread
from botyard.runtime.contexts import CallContext
from botyard.runtime.finish import Finish
from botyard.runtime.step import PARKED, Outcome, Step
from botyard.runtime.watches.looking import LOOK, SOONEST
from botyard.runtime.watches.scanning import scan, versions
from botyard.runtime.workspaces import folder_of, workspace_of
from botyard.runtime.workspaces.paths import Paths
from botyard.store.records import Watch
from botyard.tools import Toolset
from botyard.toolsets.parameters import Seconds

_Glob = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]

parking = Toolset()


@parking.tool(permission="read", exclusive=True)
async def watch_files(
    context: CallContext,
    globs: Annotated[list[_Glob], Field(min_length=1, max_length=10)],
    timeout_s: Seconds | None = None,
    existing: bool = False,
) -> Finish:
    """Pause until files in the workspace are created, changed or deleted, and get their paths.

    Args:
        globs: Such as inbox/*.csv or **/*.md.
        existing: Count files that are already there as created. Use it to wait for a file to exist.
    """
    watched = tuple(sorted(set(globs)))
    known = await _files_known(context, watched)

    def park(step: Step) -> Outcome:
        tx, here = step.tx, step.conversation.id
        call = tx.calls.first(conversation_id=here, state="running")
        timeout = timedelta(seconds=timeout_s) if timeout_s else None
        wait = step.open_wait("files", call, timeout, about=", ".join(watched))
        earlier = next(
            (each for each in tx.watches.find(conversation_id=here) if each.globs == watched), None
        )
        if earlier:
            tx.watches.delete(id=earlier.id)
        baseline = {} if existing else earlier.known if earlier else known
        tx.watches.add(Watch(conversation_id=here, globs=watched, known=baseline, wait_id=wait.id))
        tx.set_due(LOOK, wait.id, tx.now + SOONEST, step.conversation.channel)
        return PARKED

    return Finish(park)


async def _files_known(context: CallContext, globs: tuple[str, ...]) -> dict[str, str]:
    """Those that match now, but for any that came or changed while the model was deciding on this call."""
    facilities, conversation = context.facilities, context.conversation
    workspace = await workspace_of(facilities, context.setup, conversation)
    was_filled = await in_thread(lambda: Paths.of(facilities, workspace).work.is_dir())
    folder = await folder_of(facilities, context.setup, workspace)
    last_result = await facilities.store.read(
        lambda tx: tx.events.last(conversation_id=conversation.id, kind="call.finished")
    )
    deciding = facilities.clock.now() - (last_result or conversation).created_at
    since = time.time() - deciding.total_seconds()  # Files go by the machine's clock, and ours may not.
    files = await in_thread(lambda: scan(folder, globs))
    return versions({path: each for path, each in files.items() if not was_filled or each.st_ctime <= since})
