"""Where a program is, and which files it needs in order to run."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from botyard.common.errors import BotyardError
from botyard.runtime.folders.granted import JAVASCRIPT

MOST_LINKS = 40


@dataclass(frozen=True)
class Programs:
    root: Path
    """Where relative paths start."""
    search_path: str

    def find(self, command: str) -> Path:
        where = self.root / Path(command).expanduser() if "/" in command else command
        if not (found := shutil.which(where, path=self.search_path)):
            raise BotyardError(f"There is no program '{command}'. Install it, or give its full path.")
        program = Path(os.path.normpath(self.root / found))
        return self._behind_shim(program) if program.parent.name == "shims" else program

    def installation(self, program: Path) -> list[Path]:
        """With that of the interpreter which its first line names."""
        programs = [program, *self._interpreter(program)]
        return [path for each in programs for name in _names(each) for path in _installed_with(name)]

    def _interpreter(self, program: Path) -> list[Path]:
        with program.open("rb") as file:
            first, second = (os.fsdecode(file.readline(512)) for _ in range(2))
        if not first.startswith("#!"):
            return []
        # pip starts a script through sh if the path of its Python is long.
        line = second.removeprefix("'''exec'") if second.startswith("'''exec'") else first[2:]
        words = (word.strip("'\"") for word in line.split())
        names = [word for word in words if Path(word).name != "env" and word[:1] != "-" and "=" not in word]
        return [self.find(name) for name in names[:1] if "$" not in name]

    def _behind_shim(self, shim: Path) -> Path:
        """pyenv, asdf, mise and their like choose a version by files that the sandbox does not show."""
        home = shim.parent.parent
        manager = shutil.which(home.name.lstrip("."), path=f"{home / 'bin'}:{self.search_path}")
        if manager:
            asked = subprocess.run([manager, "which", shim.name], cwd=self.root, capture_output=True)
            if asked.returncode == 0:
                return Path(os.fsdecode(asked.stdout.strip()))
        raise BotyardError(f"{shim} only stands for a program, and cannot in a sandbox. Give the real path.")


def code_of(script: Path) -> Iterator[Path]:
    """A script and what it may import, but not the other files that lie around it."""
    yield script
    script = script.resolve()
    kinds = JAVASCRIPT if script.suffix in JAVASCRIPT else (script.suffix,)
    for sibling in script.parent.iterdir():
        is_package = script.suffix == ".py" and os.access(sibling / "__init__.py", os.R_OK)
        if (sibling.suffix in kinds or is_package) and not sibling.is_symlink():
            yield sibling
    if script.suffix in JAVASCRIPT:
        yield from (folder / name for folder in script.parents for name in ("node_modules", "package.json"))
        if script.parent.name in ("build", "dist", "lib", "src"):
            yield script.parent


def _names(program: Path) -> Iterator[Path]:
    """Each link on the way to it can be in an installation of its own."""
    for _ in range(MOST_LINKS):
        yield program
        program = program.parent.resolve() / program.name
        yield program
        if not program.is_symlink():
            return
        program = program.parent / program.readlink()


def _installed_with(program: Path) -> Iterator[Path]:
    yield program
    if program.name == "uvx":  # It only starts the uv beside it.
        yield program.with_name("uv")
    yield from (folder for folder in program.parents if folder.name == "node_modules")
    prefix = program.parent.parent
    if program.parent.name != "bin":
        return
    if (prefix / "pyvenv.cfg").exists():
        yield prefix
        yield from _lent_to(prefix)
    elif (prefix / "conda-meta").exists():
        yield from (prefix / name for name in ("bin", "lib", "share", "ssl"))
    else:  # Not all of it: ~/.local and ~/.cargo hold credentials too.
        yield from (prefix / name for name in ("lib", "lib64", "libexec"))


def _lent_to(venv: Path) -> Iterator[Path]:
    """Its base interpreter's library, and the sources of what is installed as editable."""
    for line in (venv / "pyvenv.cfg").read_text().splitlines():
        key, _, value = line.partition("=")
        if key.strip() == "home":
            yield Path(value.strip()).parent / "lib"
    for listing in venv.glob("lib/*/site-packages/*.pth"):
        with suppress(OSError, UnicodeError):
            yield from (Path(line) for line in listing.read_text().splitlines() if line.startswith("/"))
