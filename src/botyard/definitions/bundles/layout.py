"""Where a harness's files are."""

from contextlib import suppress
from pathlib import Path

from botyard.definitions.files import HARNESSES_FOLDER, other_paths

MANIFEST = "harness.yaml"
SHARED = "shared.yaml"
"""The agents, graphs, skills and toolsets that join one of the yard's bots."""
LOCK = "harness.lock"
OUTGOING = ".outgoing-"
"""A folder is replaced by two renames. Between them, the old one has this before its name."""


def harness_folders(root: Path) -> dict[str, Path]:
    """By name. One whose replacement was cut short is found as it was before."""
    folders: dict[str, Path] = {}
    with suppress(OSError):
        for folder in sorted((root / HARNESSES_FOLDER).iterdir(), key=lambda each: each.name[0] != "."):
            name = folder.name.removeprefix(OUTGOING)
            if not name.startswith(".") and (folder / LOCK).exists():
                folders[name] = folder
    return dict(sorted(folders.items()))


def definition_files(folder: Path) -> list[Path]:
    """Whether or not they exist."""
    return [folder / LOCK, folder / MANIFEST, folder / SHARED, *other_paths(folder)]
