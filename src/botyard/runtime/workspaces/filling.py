"""Making a workspace's folder from its template."""

from pathlib import Path

from botyard.common.threads import in_thread
from botyard.definitions.workspaces import TemplateSpec
from botyard.runtime.facilities import Facilities


async def fill(facilities: Facilities, folder: Path, template: TemplateSpec) -> None:
    await in_thread(lambda: folder.mkdir(mode=0o700, parents=True))
