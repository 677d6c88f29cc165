"""A throwaway copy of a yard's bot files, away from its .env and its database."""

import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from botyard.common.secrets import is_secret_name
from botyard.definitions.files import BOTS_FOLDER, default_paths, other_paths
from botyard.yard.files import Files, Loaded

_WITHOUT_DEFAULT = re.compile(r"\$\{(\w+)\}")
ANY_VALUE = "example.com"
"""It passes for a host, a name or any text."""


@dataclass(frozen=True)
class Copy:
    folder: Path
    original: Path

    def files(self, env: Mapping[str, str]) -> Files:
        return Files(self.folder, env, code=self.original)

    def load_with_stand_ins(self, given: Mapping[str, str]) -> Loaded:
        """A missing secret is made up. Any other variable is empty, unless its key must have a value."""
        used = {
            (path.relative_to(self.folder).as_posix(), number): _WITHOUT_DEFAULT.findall(line)
            for path in _bot_files(self.folder)
            for number, line in enumerate(path.read_text("utf-8", "replace").split("\n"), 1)
        }
        names = {name for on_a_line in used.values() for name in on_a_line}
        env = {name: f"stand-in-for-{name}" if is_secret_name(name) else "" for name in names}
        loaded = self.files(env | dict(given)).load()
        needed = [name for error in loaded.errors for name in used.get((error.file, error.line or 0), ())]
        env |= {name: env[name] or ANY_VALUE for name in needed}
        return self.files(env | dict(given)).load() if needed else loaded


@contextmanager
def copied(root: Path) -> Iterator[Copy]:
    with TemporaryDirectory(prefix="botyard-test-") as name:
        folder = Path(name).resolve()
        (folder / BOTS_FOLDER).mkdir()
        for path in _bot_files(root):
            with suppress(OSError):  # `botyard check` reports a file that cannot be read.
                shutil.copyfile(path, folder / path.relative_to(root))
        yield Copy(folder, root)


def _bot_files(root: Path) -> list[Path]:
    return [*default_paths(root), *other_paths(root)]
