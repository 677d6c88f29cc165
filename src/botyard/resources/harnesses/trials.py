"""Loading the yard as it would be after a change to a harness."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from botyard.common.errors import BotyardError
from botyard.definitions import Problem
from botyard.definitions.overlay import DATABASE, located
from botyard.definitions.problems import in_order
from botyard.resources.harnesses.facts import Fact, facts_of, one_line, widened
from botyard.resources.harnesses.places import Place
from botyard.resources.view import Checked


class TrialLoader(Protocol):
    code: Path

    def load(self) -> Checked: ...
    def try_harness(self, name: str, folder: Path | None, *, run_code: bool) -> Checked: ...


@dataclass(frozen=True)
class Trial:
    """What it says is spelt as if the folder were in its place already."""

    place: Place
    folder: Path | None
    before: Checked
    after: Checked

    def gains(self) -> list[Fact]:
        after = [Fact._make(map(self._in_place, each)) for each in facts_of(self.after, self.place.name)]
        return widened(facts_of(self.before, self.place.name), after)

    def errors(self) -> list[str]:
        """Those that are certain. Until its Python has run, any name may be that of one of its tools."""
        after, catalog = self.after, self.after.catalog
        unrun = any(entry.python and not list(catalog[name]) for name, entry in catalog.entries.items())
        found = in_order(map(located, after.definitions.problems)) if unrun else after.problems
        shadowed = [
            each
            for each in self._new(after.problems)
            if each.file == DATABASE and "defines it" in each.message
        ]
        return [
            *self._told(each for each in found if not each.warning),
            *(f"{each.message.partition(': ')[0]} is in {DATABASE} already." for each in shadowed),
        ]

    def news(self, *, warnings: bool) -> list[str]:
        return self._told(each for each in self._new(self.after.problems) if each.warning == warnings)

    def new_bots(self) -> list[str]:
        return [each for each in self.after.definitions.bots if each not in self.before.definitions.bots]

    def _new(self, problems: list[Problem]) -> list[Problem]:
        # The advice that ends a message lists what there is, and so changes.
        known = {(each.file, each.message.partition(". ")[0]) for each in self.before.problems}
        return [each for each in problems if (each.file, each.message.partition(". ")[0]) not in known]

    def _told(self, problems: Iterable[Problem]) -> list[str]:
        return [one_line(self._in_place(str(each))) for each in problems]

    def _in_place(self, text: str) -> str:
        if self.folder is None:
            return text
        return text.replace(os.path.relpath(self.folder, self.place.root), self.place.shown)


def refuse(errors: list[str], why: str = "the yard would have these problems") -> None:
    if errors:
        raise BotyardError("\n".join([f"Nothing was changed, as {why}:", *errors]))
