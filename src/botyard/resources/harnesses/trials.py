"""Loading the yard as it would be after a change to a harness."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from botyard.common.errors import BotyardError
from botyard.definitions import Problem
from botyard.definitions.bots import BotSpec
from botyard.definitions.overlay import DATABASE, located
from botyard.definitions.problems import in_order
from botyard.resources.harnesses.facts import Fact, facts_of, one_line, widened
from botyard.resources.harnesses.places import Place
from botyard.resources.view import Checked
from botyard.tools import all_tools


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
            *self._names_taken(),
        ]

    def news(self, *, warnings: bool) -> list[str]:
        return self._told(each for each in self._new(self.after.problems) if each.warning == warnings)

    def new_bots(self) -> list[str]:
        return [each for each in self.after.definitions.bots if each not in self.before.definitions.bots]

    def _names_taken(self) -> Iterator[str]:
        """A built-in tool cedes its bare name to a Python one, which would change what a file says."""
        names = {tool.id: tool.names for tool in all_tools(self.after.catalog)}
        ceded = {
            tool.name
            for tool in all_tools(self.before.catalog)
            if tool.name in tool.names and tool.name not in names.get(tool.id, tool.names)
        }
        for file in self.before.definitions.bots.values():
            for name in sorted(ceded & _tool_names(file.spec)) if file.folder != self.place.shown else ():
                yield f"It has a tool '{name}', by which {file.name} means a built-in one. Use its full id."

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


def _tool_names(bot: BotSpec) -> set[str]:
    keys = [*bot.guests.permissions, *bot.approvals.tools, *bot.yard.money.tools]
    for agent in bot.roster.values():
        keys += [*(agent.allowed_tools or ()), *agent.permissions, *agent.policies]
    return {key.partition(".")[0] for key in keys}


def refuse(errors: list[str], why: str = "the yard would have these problems") -> None:
    if errors:
        raise BotyardError("\n".join([f"Nothing was changed, as {why}:", *errors]))
