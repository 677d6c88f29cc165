"""The last good version of a yard's files."""

from collections.abc import Callable
from dataclasses import replace

from botyard.common.logs import get_logger
from botyard.definitions import DefinitionError, Problem
from botyard.models.providers import remember_keys
from botyard.runtime.setup import Setup
from botyard.yard.files import Files, Loaded

_READ_AT_START = ("database", "http", "public", "turns_at_once")

log = get_logger(__name__)


class Current:
    def __init__(self, files: Files, env: dict[str, str], build: Callable[[Loaded], Setup]) -> None:
        """Raises if the files are not good to begin with. From then on it keeps `env` up to date."""
        self.warnings: list[Problem] = []
        self._files = files
        self._env = env
        self._build = build
        loaded = self._latest = files.load()
        if loaded.errors:
            raise DefinitionError(loaded.problems)
        self._adopt(loaded)

    def setup(self) -> Setup:
        """The files as they are now or, while one is broken, as they last were good."""
        if (loaded := self._files.load()) is not self._latest:
            self._latest = loaded
            self._reload(loaded)
        return self._setup

    @property
    def problems(self) -> list[Problem]:
        self.setup()
        return self._latest.problems

    def _reload(self, loaded: Loaded) -> None:
        if loaded.errors:
            log.error("Keeping the last good version, because:\n%s", DefinitionError(loaded.errors))
            return
        before, told = self._setup.default.yard, self.warnings
        self._adopt(loaded)
        log.info("Reloaded the yard's files")
        for warning in set(self.warnings) - set(told):
            log.warning("%s", warning)
        for key in _READ_AT_START:
            if getattr(before, key) != getattr(self._setup.default.yard, key):
                log.warning("The change to yard.%s takes effect at the next start", key)

    def _adopt(self, loaded: Loaded) -> None:
        self.warnings = loaded.problems
        for removed in self._env.keys() - loaded.definitions.env.keys():
            del self._env[removed]
        self._env.update(loaded.definitions.env)
        remember_keys(self._env)
        self._setup: Setup = replace(self._build(loaded), latest=lambda: self._setup)
