"""A yard's files, loaded and checked, and again whenever they change."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from importlib.metadata import entry_points
from pathlib import Path

from botyard.channel import ChannelPlugin, ChannelSettings
from botyard.common.errors import BotyardError
from botyard.common.secrets import remember
from botyard.definitions import Definitions, Problem, fingerprint, load_definitions, watched_files
from botyard.definitions.bots import BotSpec
from botyard.definitions.bundles.layout import definition_files, harness_folders
from botyard.definitions.files import BOTS_FOLDER, ENV_FILE, HARNESSES_FOLDER
from botyard.definitions.loader import database_url
from botyard.definitions.overlay import DATABASE, Fragment, Overlay, located
from botyard.definitions.problems import in_order
from botyard.definitions.skills import SKILLS_FOLDER
from botyard.definitions.source import Source
from botyard.definitions.variables import read_environment
from botyard.store import Database, Transaction, database_at
from botyard.store.databases.database import CannotOpen
from botyard.store.records import Credential, Resource
from botyard.store.sealing import Sealer
from botyard.store.shelf import Shelf
from botyard.tools import Catalog, Toolset, load_python_toolset
from botyard.yard.catalog import build_catalog
from botyard.yard.checks import check_names
from botyard.yard.policies import load_rego
from botyard.yard.skills import with_skills

_SET_AGAIN = "store them again with `botyard credential set`."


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
    """The bot files, together with the resources and credentials that the database adds to them."""

    def __init__(self, root: Path, environ: Mapping[str, str], code: Path | None = None) -> None:
        """`code` is where the paths of Python, Rego and skills start, if the bot files are a copy."""
        self._root = root
        self.code = code or root
        self._environ = environ
        self._seen: dict[Path, Hashable] = {}
        self._revision: Hashable = None
        self._loaded: Loaded | None = None
        self._credentials: dict[str, str] = {}
        self._stored = Overlay()
        self._toolsets: dict[Hashable, Toolset] = {}
        # A copy stays away from the original's database.
        self._shelf = Shelf(None if code else _database_of(root, environ))

    @property
    def database(self) -> Database | None:
        """None if bot.yaml is too broken to tell."""
        return self._shelf.database

    def use_database(self, database: Database) -> None:
        self._shelf.close()
        self._shelf.database = database

    def close(self) -> None:
        self._shelf.close()

    def load(self) -> Loaded:
        """The same object until something changes. Never raises for a mistake in a definition."""
        revision = self._shelf.revision()
        edited = any(fingerprint([path]) != seen for path, seen in self._seen.items())
        if self._loaded is None or edited or revision != self._revision:
            # Taken first, so that a change meanwhile is noticed.
            harnesses = self.code / HARNESSES_FOLDER
            self._seen = {path: fingerprint([path]) for path in (harnesses, *self._definition_files())}
            self._revision = revision
            resources, sealed = self._shelf.contents()
            warnings = self._unseal(sealed)
            self._stored = _overlay(resources, self._credentials, {})
            self._loaded = self._load(self._stored, self._seen, warnings)
            if fingerprint([harnesses]) != self._seen[harnesses]:
                return self.load()  # It may have read half of a harness's old files and half of its new.
        return self._loaded

    def load_even_offline(self) -> Loaded:
        """If the database's server cannot be reached, the files alone, with a warning."""
        try:
            return self.load()
        except CannotOpen as error:
            if not (self.database and self.database.is_shared):
                raise
            reason = str(error).partition("\n")[0]
        message = f"Only the files are checked, without stored resources and credentials. {reason}"
        return self._load(Overlay(), {}, [Problem(DATABASE, None, message, warning=True)])

    def try_harness(self, name: str, folder: Path | None, *, run_code: bool) -> Loaded:
        """What the last `load` would have been with this folder for a harness or, given None, without it.

        Unless `run_code`, a Python toolset that has not been run yet is taken to have no tools.
        """
        return self._load(replace(self._stored, harnesses={name: folder}), {}, [], run_code=run_code)

    def try_out(self, tx: Transaction, drafts: Mapping[Path, str | None]) -> Loaded:
        """What would be loaded, were the transaction committed and these the files' texts."""
        kept = {name: value for name, value in self._credentials.items() if tx.credentials.count(name=name)}
        return self._load(_overlay(tx.resources.find(), kept, drafts), {}, [])

    def _definition_files(self) -> Iterator[Path]:
        yield from watched_files(self._root)
        yield from (self.code / HARNESSES_FOLDER).glob("*")  # A checkout makes a folder before its lock.
        for folder in harness_folders(self.code).values():
            yield from (folder / BOTS_FOLDER, self.code / SKILLS_FOLDER, *definition_files(folder))

    def _load(
        self, overlay: Overlay, seen: dict[Path, Hashable], warnings: list[Problem], *, run_code: bool = True
    ) -> Loaded:
        definitions = load_definitions(self._root, channel_settings(), self._environ, overlay, self.code)
        watched = partial(self._watched, seen)
        python = partial(self._python_toolset, seen, run_code)
        catalog, mistakes = build_catalog(definitions, python, watched)
        catalog, skill_mistakes = with_skills(catalog, definitions, self.code, seen)
        rego, rego_mistakes = load_rego(definitions, watched)
        problems = [*warnings, *definitions.problems, *mistakes, *skill_mistakes, *rego_mistakes]
        problems += check_names(definitions, catalog)
        return Loaded(definitions, catalog, rego, in_order(map(located, problems)))

    def _unseal(self, credentials: Sequence[Credential]) -> list[Problem]:
        self._credentials, lost = {}, []
        for each in credentials:
            try:
                self._credentials[each.name] = self.sealer().unseal(each.sealed, "Credentials", _SET_AGAIN)
                remember(self._credentials[each.name])
            except BotyardError as error:
                lost.append(Problem(DATABASE, None, f"{each.name}: {error}", warning=True))
        return lost

    def sealer(self) -> Sealer:
        assert self.database
        return Sealer(
            read_environment(self._root, self._environ, Source(ENV_FILE)), self.database.state_folder
        )

    def _watched(self, seen: dict[Path, Hashable], name: str) -> Path:
        """A file that a bot file names. Raises if there is none."""
        file = (self.code / name).resolve()
        seen[file] = fingerprint([file])
        if not file.is_file():
            raise BotyardError(f"there is no file {name}. The path starts at the folder of bot.yaml.")
        return file

    def _python_toolset(self, seen: dict[Path, Hashable], run_code: bool, name: str) -> Toolset:
        """A file is run again only if it has changed, so its state outlives an edit to a bot."""
        file = self._watched(seen, name)
        version = seen[file]
        if version not in self._toolsets:
            if not run_code:
                return Toolset()
            in_a_harness = file.is_relative_to((self.code / HARNESSES_FOLDER).resolve())
            self._toolsets[version] = load_python_toolset(file, apart=in_a_harness)
        if not list(self._toolsets[version]):
            raise BotyardError(f"{name} has no tools. Put @tool on a function with a docstring.")
        return self._toolsets[version]


def _database_of(root: Path, environ: Mapping[str, str]) -> Database | None:
    with suppress(BotyardError):  # Loading reports it.
        return database_at(database_url(root, environ) or "", root)
    return None


def _overlay(
    resources: Sequence[Resource], credentials: Mapping[str, str], drafts: Mapping[Path, str | None]
) -> Overlay:
    return Overlay([Fragment(each.bot, each.at, each.value) for each in resources], credentials, drafts)
