"""The `load_skill` tool. It only ever reads text."""

import os
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path

from pydantic import NonNegativeInt

from botyard.common.names import suggest
from botyard.common.threads import in_thread
from botyard.definitions.files import read_text
from botyard.definitions.problems import Unreadable
from botyard.definitions.skills import SKILL_FILE, FolderSkill
from botyard.runtime.contexts import CallContext
from botyard.runtime.folders.granted import off_limits
from botyard.runtime.remembering.audiences import Viewer
from botyard.runtime.remembering.skills import skills_for
from botyard.tools import ToolError, tool
from botyard.toolsets.files.folder import from_top
from botyard.toolsets.files.paging import page_of

MOST_LISTED = 100


@tool(permission="read")
async def load_skill(context: CallContext, name: str, file: str = "", offset: NonNegativeInt = 0) -> str:
    """Get a skill's instructions, or one of the files that it lists."""
    skills = await context.facilities.store.read(lambda tx: skills_for(tx, context.setup, Viewer.of(context)))
    if (skill := skills.get(name)) is None:
        raise ToolError(f"There is no skill '{name}'. {suggest(name, skills)}")
    if isinstance(skill, FolderSkill):
        text = await in_thread(lambda: _from_folder(skill, file, off_limits(context.facilities).hidden))
    elif file:
        raise ToolError(f"The skill {name} has no files. Leave `file` out.")
    else:
        text = skill.body
    return page_of(text, offset)


def _from_folder(skill: FolderSkill, file: str, hidden: Collection[Path]) -> str:
    folder = skill.folder.resolve()
    listed = ", ".join(islice(_bundled(folder, hidden), MOST_LISTED))
    if not file:
        return (
            f"{skill.body}\n\nIts files, which you can read with `file` but not run: {listed}"
            if listed
            else skill.body
        )
    path = folder / from_top(file).lstrip("/")
    if not _belongs(path, folder, hidden):
        raise ToolError(f"The skill {skill.name} has no file {file}. Its files: {listed or 'none'}.")
    try:
        return read_text(path)
    except Unreadable as error:
        raise ToolError(f"{file} cannot be shown: {error.message}") from None


def _bundled(folder: Path, hidden: Collection[Path]) -> Iterator[str]:
    for parent, directories, names in os.walk(folder):
        directories[:] = sorted(each for each in directories if not each.startswith((".", "__pycache__")))
        for path in (Path(parent, name) for name in sorted(names)):
            if path != folder / SKILL_FILE and _belongs(path, folder, hidden):
                yield path.relative_to(folder).as_posix()


def _belongs(path: Path, folder: Path, hidden: Collection[Path]) -> bool:
    """A link may lead anywhere, and dot files tend to hold secrets."""
    real = Path(os.path.realpath(path))
    return (
        os.path.isfile(real)  # noqa: PTH113 (Path.is_file raises for a name that is too long)
        and real.is_relative_to(folder)
        and not any(part.startswith(".") for part in real.relative_to(folder).parts)
        and not any(map(real.is_relative_to, hidden))
    )
