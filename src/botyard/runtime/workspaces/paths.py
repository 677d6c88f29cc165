"""Where a workspace is on the disk."""

import stat
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from botyard.common.errors import BotyardError
from botyard.runtime.facilities import Facilities
from botyard.runtime.folders.granted import WORKSPACES_FOLDER
from botyard.store.records import Workspace


@dataclass(frozen=True)
class Paths:
    top: Path
    """Holds all of it. No command in a sandbox sees this folder itself, so none can move what is in it."""

    @classmethod
    def of(cls, facilities: Facilities, workspace: Workspace) -> Self:
        return cls(provider_folder(facilities, workspace.location) / workspace.id)

    @property
    def work(self) -> Path:
        """The workspace's files. It exists only once it has been filled."""
        return self.top / "work"

    @property
    def home(self) -> Path:
        return self.top / "home"

    @property
    def tmp(self) -> Path:
        return self.top / "tmp"


def provider_folder(facilities: Facilities, written: str | None) -> Path:
    given = facilities.root / Path(written).expanduser() if written else None
    return (given or facilities.state_folder / WORKSPACES_FOLDER).resolve()


def open_up(folder: Path) -> None:
    """Make it if need be. A slip such as `chmod -R 644 .` must not lock every later command out."""
    folder.mkdir(exist_ok=True)
    folder.chmod(folder.stat().st_mode | stat.S_IRWXU)


def remove_tree(folder: Path) -> None:
    """`shutil.rmtree` fails on what a command can leave: read-only directories, and very deep ones."""
    if not folder.exists():
        return
    subprocess.run(["chmod", "-R", "u+rwX", folder], capture_output=True)
    removing = subprocess.run(["rm", "-rf", folder], capture_output=True, text=True, errors="replace")
    if removing.returncode:
        raise BotyardError(f"A workspace's folder could not be removed: {removing.stderr[:300].strip()}")
