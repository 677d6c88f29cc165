"""A yard's files, loaded and checked, and again whenever they change."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path

from botyard.channel import ChannelPlugin, ChannelSettings
from botyard.common.errors import BotyardError
from botyard.definitions import Definitions, Problem, fingerprint, load_definitions, watched_files
from botyard.definitions.bots import BotSpec
from botyard.definitions.files import BOTS_FOLDER, DEFAULT_NAMES
from botyard.definitions.problems import in_order
from botyard.tools import Catalog, Toolset, load_python_toolset
from botyard.yard.catalog import build_catalog
from botyard.yard.checks import check_names
from botyard.yard.policies import load_rego


@cache
def channel_plugins() -> Mapping[str, ChannelPlugin]:
    return {entry.name: entry.load() for entry in entry_points(group="botyard.channels")}


def channel_settings() -> dict[str, type[ChannelSettings]]:
    return {name: plugin.settings for name, plugin in channel_plugins().items()}


@dataclass(frozen=True)
class Loaded:
    definitions: Definitions
    catalog: Catalog
    rego: dict[str, str]
    problems: list[Problem]

    @property
    def bots(self) -> dict[str, BotSpec]:
        return {bot_id: file.spec for bot_id, file in self.definitions.bots.items()}

    @property
    def errors(self) -> list[Problem]:
        return [problem for problem in self.problems if not problem.warning]


class Files:
    def __init__(self, root: Path, environ: Mapping[str, str], code: Path | None = None) -> None:
        """`code` is where the paths of Python and Rego files start, if the bot files are a copy."""
        self._root = root
        self.code = code or root
        self._environ = environ
        self._seen: dict[Path, Hashable] = {}
        self._toolsets: dict[Hashable, Toolset] = {}

    def changed(self) -> bool:
        return any(fingerprint([path]) != seen for path, seen in self._seen.items())

    def load(self) -> Loaded:
        """Never raises for a mistake in a file."""
        # Taken first, so that an edit meanwhile is noticed. The folder shows when a bot is added.
        watched = [
            *watched_files(self._root),
            self._root / BOTS_FOLDER,
            *(self._root / name for name in DEFAULT_NAMES),
        ]
        self._seen = {path: fingerprint([path]) for path in watched}
        definitions = load_definitions(self._root, channel_settings(), self._environ)
        catalog, mistakes = build_catalog(definitions, self._python_toolset)
        rego, rego_mistakes = load_rego(definitions, self._watched)
        problems = [*definitions.problems, *mistakes, *rego_mistakes]
        problems += check_names(definitions, catalog)
        return Loaded(definitions, catalog, rego, in_order(problems))

    def _watched(self, name: str) -> Path:
        """A file that a bot file names. Raises if there is none."""
        file = (self.code / name).resolve()
        self._seen[file] = fingerprint([file])
        if not file.is_file():
            raise BotyardError(f"there is no file {name}. The path starts at the folder of bot.yaml.")
        return file

    def _python_toolset(self, name: str) -> Toolset:
        """A file is run again only if it has changed, so its state outlives an edit to a bot."""
        file = self._watched(name)
        version = self._seen[file]
        if version not in self._toolsets:
            self._toolsets[version] = load_python_toolset(file)
        if not list(self._toolsets[version]):
            raise BotyardError(f"{name} has no tools. Put @tool on a function with a docstring.")
        return self._toolsets[version]
