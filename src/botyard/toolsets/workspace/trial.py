"""Trying a provider out, for `botyard doctor`."""

import shutil
from collections.abc import AsyncIterator
from pathlib import Path
from tempfile import TemporaryDirectory

from botyard.channel import Diagnosis
from botyard.common.errors import BotyardError
from botyard.definitions.bots import BotSpec
from botyard.definitions.workspaces import ProviderSpec
from botyard.runtime.facilities import Facilities
from botyard.runtime.workspaces.paths import Paths, provider_folder
from botyard.toolsets.workspace.running import Runner
from botyard.toolsets.workspace.sandbox import Bubblewrap


async def try_workspaces(facilities: Facilities, bot: BotSpec) -> AsyncIterator[tuple[str, Diagnosis]]:
    """Each with what it is about. A bot whose file shows no sign of sessions has nothing to try."""
    bound = {binding.id for agent in bot.roster.values() for binding in agent.toolsets or ()}
    if "workspaces" not in bot.model_fields_set and bound.isdisjoint(("workspaces", "workspace_ext", "all")):
        return
    for name, provider in bot.workspaces.all_providers.items():
        yield f"{bot.id}, workspace provider {name}", await _try(facilities, provider)
    if any(each.git for each in bot.workspaces.templates.values()) and not shutil.which("git"):
        yield f"{bot.id}, workspace templates", Diagnosis("git is missing", "Install git.", fatal=True)


async def _try(facilities: Facilities, provider: ProviderSpec) -> Diagnosis:
    folder, bubblewrap = provider_folder(facilities, provider.folder), facilities.get(Bubblewrap)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix="trial-", dir=folder) as top:
            (paths := Paths(Path(top))).work.mkdir()
            ran = await Runner(facilities, paths, provider).run(["/bin/sh", "-c", ":"], {}, may_write=False)
    except OSError as error:
        return Diagnosis(f"{folder} cannot be written: {error.strerror}", "Correct `folder`.", fatal=True)
    except BotyardError as error:
        return Diagnosis("commands cannot run", str(error), fatal=True)
    if ran.status != 0:
        return Diagnosis("commands cannot run", " ".join([*ran.remarks, ran.output]), fatal=True)
    if provider.sandbox == "none":
        return Diagnosis("commands run, with no sandbox")
    if not bubblewrap.program:
        return Diagnosis("no sandbox can be made, so every command asks", bubblewrap.problem)
    return Diagnosis("commands run in a sandbox")
