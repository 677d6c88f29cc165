"""Which real folder a grant means, and what of the yard's no grant reaches."""

import os
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from botyard.definitions.files import BOTS_FOLDER, DEFAULT_NAMES, ENV_FILE, HARNESSES_FOLDER, other_paths
from botyard.definitions.grants import Grants
from botyard.definitions.skills import SKILLS_FOLDER
from botyard.runtime.facilities import Facilities
from botyard.runtime.setup import Setup
from botyard.store.originals import ORIGINALS_FILE
from botyard.store.sealing import KEY_FILE
from botyard.tools import ToolError

WORKSPACES_FOLDER = "workspaces"
JAVASCRIPT = (".js", ".mjs", ".cjs", ".ts", ".mts")
SCRIPTS = (".py", ".pyz", ".sh", ".rb", ".pl", ".php", ".jar", *JAVASCRIPT)

_KERNEL = (Path("/proc"), Path("/sys"), Path("/dev"))
_BESIDE_A_DATABASE = ("", "-wal", "-shm", "-journal", ".open.lock", ".run.lock", ".turns.lock")


@dataclass(frozen=True)
class OffLimits:
    """Absolute paths, each with all that is under it. Some may not exist, and must not be made."""

    hidden: frozenset[Path]
    """The yard's secrets and data."""
    read_only: frozenset[Path]
    """What decides how the yard behaves: its bot files and skills, and the code that it runs."""

    def within(self, folder: Path) -> "OffLimits":
        """What a grant of that folder has to leave out."""
        return OffLimits(_within(folder, self.hidden), _within(folder, self.read_only))


NOTHING_OFF_LIMITS = OffLimits(frozenset(), frozenset())
"""For a folder that holds nothing of the yard's, such as a workspace."""


def off_limits(facilities: Facilities, setup: Setup | None = None, server: str = "") -> OffLimits:
    """With a `setup`, the files that it names are among them, but for the data files of that `server`."""
    hidden, read_only = [*_state(facilities), *_KERNEL], []
    for root in {facilities.root, facilities.code}:
        hidden += [root / ENV_FILE, *root.glob(f"{ENV_FILE}.*"), root / ".botyard"]
        read_only += [
            *(root / name for name in (*DEFAULT_NAMES, BOTS_FOLDER, HARNESSES_FOLDER, SKILLS_FOLDER)),
            *other_paths(root),
            *_code(root),
        ]
        read_only += filter(os.path.isfile, (root / name for name in _named(setup, server))) if setup else ()
        read_only += _skill_folders(root, setup) if setup else ()
    return OffLimits(_with_targets(hidden), _with_targets(read_only))


def granted_folder(facilities: Facilities, grants: Grants) -> Path:
    """The real path of the `folder`, which must be set. Raises `ToolError` if it cannot be used."""
    assert grants.folder
    try:
        folder = (facilities.code / Path(grants.folder).expanduser()).resolve(strict=True)
    except (OSError, RuntimeError, ValueError):
        folder = None
    if folder is None or not folder.is_dir():
        raise ToolError(
            f"The granted folder {grants.folder} does not exist, or is not a folder. "
            "Make it, or correct `folder`: a relative path starts at the folder of bot.yaml."
        )
    if any(map(folder.is_relative_to, off_limits(facilities).hidden)):
        raise ToolError(f"{grants.folder} cannot be granted, as it holds the yard's own data. Grant another.")
    return folder


def is_importable(file: Path) -> bool:
    """Whether this process could load a new file as a module."""
    module = file.parent if file.name.startswith("__init__.") else file
    return file.suffix.lower() in (".py", ".pyc", ".so") and module.parent in _import_folders()


def _import_folders() -> set[Path]:
    """The folder of each Python toolset is among them."""
    return {Path(each).resolve() for each in (*sys.path, sys.prefix)}


def _state(facilities: Facilities) -> list[Path]:
    folder = facilities.state_folder
    if not facilities.root.is_relative_to(folder):
        return [folder]
    # The database was put among the author's own files. While it is open, its log is beside it.
    databases = [ORIGINALS_FILE, *(log.name.removesuffix("-wal") for log in folder.glob("*-wal"))]
    beside = (f"{name}{end}" for name in databases for end in _BESIDE_A_DATABASE)
    return [folder / name for name in (KEY_FILE, WORKSPACES_FOLDER, *beside)]


def _code(root: Path) -> Iterator[Path]:
    """All that this process can import."""
    for folder in _import_folders():
        if root.is_relative_to(folder) or folder == Path.cwd():  # It holds more than code.
            yield from folder.glob("*.py")
            yield from (marker.parent for marker in folder.glob("*/__init__.py"))
            yield folder / "__pycache__"
        else:
            yield folder


def _named(setup: Setup, but_data_of: str) -> Iterator[Path]:
    """Whatever may be the path of a policy, a component, or a server's program or settings."""
    for agent in (agent for bot in setup.bots.values() for agent in bot.roster.values()):
        policies = (policy for listed in agent.policies.values() for policy in listed)
        yield from (Path(policy.rego_file) for policy in policies if policy.rego_file)
    for toolset_id, entry in setup.catalog.served.items():
        if entry.wasm and entry.wasm.file:
            yield Path(entry.wasm.file)
        elif (server := entry.mcp) and server.command:
            args = (each for each in server.args if toolset_id != but_data_of or each.endswith(SCRIPTS))
            yield from (Path(server.cwd or "", word) for word in (server.command, *args))


def _skill_folders(root: Path, setup: Setup) -> Iterator[Path]:
    yield from (root / name for bot in setup.bots.values() for name in bot.skills)
    yield from (skill.folder for skills in setup.catalog.skills.values() for skill in skills.values())


def _with_targets(paths: Iterable[Path]) -> frozenset[Path]:
    return frozenset(each for path in paths for each in (path, Path(os.path.realpath(path))))


def _within(folder: Path, paths: Iterable[Path]) -> frozenset[Path]:
    """The folder itself stands for a path that holds it."""
    return frozenset(max(path, folder) for path in paths if overlap(path, folder))


def overlap(one: Path, other: Path) -> bool:
    return one.is_relative_to(other) or other.is_relative_to(one)
