"""A throwaway copy of a yard's bot files, away from its .env and its database."""

import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from botyard.common.secrets import is_secret_name
from botyard.definitions.bundles.layout import definition_files, harness_folders
from botyard.definitions.files import BOTS_FOLDER, default_paths, other_paths
from botyard.definitions.machines import SHORTEST_TOKEN
from botyard.yard.files import Files, Loaded

_WITHOUT_DEFAULT = re.compile(r"\$\{(\w+)\}")
_LIKELY_TO_FIT = ("example.invalid", "https://example.invalid", "1", "1h")


@dataclass(frozen=True)
class Copy:
    folder: Path
    original: Path

    def files(self, env: Mapping[str, str]) -> Files:
        return Files(self.folder, env, code=self.original)

    def load_with_stand_ins(self, given: Mapping[str, str]) -> Loaded:
        """A missing secret is made up. Any other variable is empty, unless its key must have a value."""
        bundled = (
            path for each in harness_folders(self.original).values() for path in definition_files(each)
        )
        paths = [*_bot_files(self.folder), *filter(Path.is_file, bundled)]
        texts = [path.read_text("utf-8", "replace") for path in paths]
        missing = sorted({name for text in texts for name in _WITHOUT_DEFAULT.findall(text)} - given.keys())
        env = {name: _made_up(name) if is_secret_name(name) else "" for name in missing} | dict(given)
        best = self.files(env).load()
        for name, value in product(missing, _LIKELY_TO_FIT):
            if best.errors and len((tried := self.files(env | {name: value}).load()).errors) < len(
                best.errors
            ):
                best, env[name] = tried, value
        return best


@contextmanager
def copied(root: Path) -> Iterator[Copy]:
    with TemporaryDirectory(prefix="botyard-test-") as name:
        folder = Path(name).resolve()
        (folder / BOTS_FOLDER).mkdir()
        for path in _bot_files(root):
            with suppress(OSError):  # `botyard check` reports a file that cannot be read.
                shutil.copyfile(path, folder / path.relative_to(root))
        yield Copy(folder, root)


def _made_up(name: str) -> str:
    return f"stand-in-for-{name}".ljust(SHORTEST_TOKEN, "-")


def _bot_files(root: Path) -> list[Path]:
    return [*default_paths(root), *other_paths(root)]
