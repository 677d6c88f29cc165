"""The skills that a yard's bots have in folders, read and checked."""

import os
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from botyard.definitions import BotFile, Definitions, Problem, fingerprint
from botyard.definitions.bots import BotSpec
from botyard.definitions.problems import Unreadable
from botyard.definitions.skills import SKILL_FILE, SKILLS_FOLDER, FolderSkill, read_skill
from botyard.policy.binding import LOAD_SKILL, SKILL_MANAGE, Binder
from botyard.tools import Catalog, Scope


def with_skills(
    catalog: Catalog, definitions: Definitions, root: Path, seen: dict[Path, Hashable]
) -> tuple[Catalog, list[Problem]]:
    """Whatever could change them is added to `seen`."""
    readers, may_have_some = {}, set()
    for bot_id, file in definitions.bots.items():
        tools = _tools_of(file.spec, catalog)
        reader = readers[bot_id] = _Reader(file, root, seen)
        if LOAD_SKILL in tools:
            reader.read()
        elif file.spec.skills:
            why = "this has no effect, because no agent has load_skill. Bind the skills toolset."
            reader.problems.append(file.problem(("skills",), why, warning=True))
        if reader.skills or SKILL_MANAGE in tools:
            may_have_some.add(bot_id)

    def withheld(scope: Scope) -> str | None:
        return None if scope.bot.id in may_have_some else "the bot has no skills"

    catalog = catalog.adapted(
        lambda tool: replace(tool, withheld=withheld) if tool.id == LOAD_SKILL else tool
    )
    return (
        replace(catalog, skills={bot_id: reader.skills for bot_id, reader in readers.items()}),
        [problem for reader in readers.values() for problem in reader.problems],
    )


def _tools_of(bot: BotSpec, catalog: Catalog) -> set[str]:
    binders = [Binder(bot.id, agent, catalog) for agent in bot.roster.values()]
    return {each.tool.id for binder in binders for each in (*binder.bound(), *binder.discoverable())}


@dataclass
class _Reader:
    file: BotFile
    root: Path
    seen: dict[Path, Hashable]
    skills: dict[str, FolderSkill] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)

    @property
    def _named(self) -> bool:
        """A folder that is only there by default cannot stop the yard."""
        return "skills" in self.file.spec.model_fields_set

    def read(self) -> None:
        by_default = str(Path(self.file.folder, SKILLS_FOLDER))
        for index, name in enumerate(self.file.spec.skills if self._named else [by_default]):
            place = self.root / name
            try:
                folders = list(self._skill_folders(place))
            except (OSError, ValueError):
                if self._named:
                    why = f"there is no folder {name} to read. The path starts at the folder of bot.yaml."
                    self.problems.append(self.file.problem(("skills", index), why))
                continue
            for folder in folders:
                self._add(folder)

    def _skill_folders(self, place: Path) -> Iterator[Path]:
        self._watch(place)
        if (place / SKILL_FILE).exists():
            yield place
            return
        for folder in sorted(each for each in place.iterdir() if not each.name.startswith(".")):
            if folder.is_dir():
                yield folder
            elif folder.suffix == ".md" and folder.stem.upper() != "README":
                self._report(folder, None, f"a skill is a folder. Move this to {folder.stem}/{SKILL_FILE}.")

    def _add(self, folder: Path) -> None:
        file = self._watch(folder / SKILL_FILE)
        if not os.path.lexists(file):
            self._report(folder, None, f"this is no skill, as it has no {SKILL_FILE}.")
            return
        try:
            skill = read_skill(folder)
        except Unreadable as error:
            self._report(file, error.line, error.message, warning=not self._named)
            return
        for departure in skill.departures():
            self._report(file, None, departure)
        if (first := self.skills.setdefault(skill.name, skill)).folder != folder:
            self._report(file, None, f"it is left out, as {self._shown(first.folder)} has the same name.")

    def _watch(self, path: Path) -> Path:
        self.seen[path] = fingerprint([path])
        return path

    def _report(self, path: Path, line: int | None, message: str, *, warning: bool = True) -> None:
        self.problems.append(Problem(self._shown(path), line, message, warning))

    def _shown(self, path: Path) -> str:
        return os.path.relpath(path, self.root)
