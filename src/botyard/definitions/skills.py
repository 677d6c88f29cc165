"""Skills in the Agent Skills format: a folder whose SKILL.md has front matter and then instructions."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from botyard.definitions.files import read_text
from botyard.definitions.problems import Unreadable

SKILLS_FOLDER = "skills"
SKILL_FILE = "SKILL.md"
NAME = r"[a-z0-9]+(-[a-z0-9]+)*"
LONGEST_NAME = 64
LONGEST_DESCRIPTION = 1024

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class FolderSkill:
    name: str
    description: str
    body: str
    folder: Path

    def departures(self) -> Iterator[str]:
        """From the format. They do not keep the skill from working here."""
        if not re.fullmatch(NAME, self.name) or len(self.name) > LONGEST_NAME:
            yield f"a name should be at most {LONGEST_NAME} lower-case letters, digits and single hyphens."
        if self.name != self.folder.name:
            yield f"the name '{self.name}' should be that of its folder, '{self.folder.name}'."
        if len(self.description) > LONGEST_DESCRIPTION:
            yield f"the description is cut to {LONGEST_DESCRIPTION:,} characters. Shorten it."


def read_skill(folder: Path) -> FolderSkill:
    """Raises `Unreadable`."""
    text = read_text(folder / SKILL_FILE)
    if not (front := _FRONT_MATTER.match(text)):
        raise Unreadable(1, "the file must begin with `name:` and `description:` between two lines of ---.")
    if not (description := _value(front[1], "description")):
        raise Unreadable(1, "`description` is missing. Say what the skill does, and when to use it.")
    return FolderSkill(
        _value(front[1], "name") or folder.name, description, text[front.end() :].strip(), folder
    )


def _value(front_matter: str, key: str) -> str:
    """Skills in use are often not valid YAML, so a value is taken as it stands unless it is quoted."""
    entry = re.search(rf"^{key}[ \t]*:(.*(?:\n(?:[ \t].*)?$)*)", front_matter, re.MULTILINE)
    value = entry[1].strip() if entry else ""
    if value.startswith(("'", '"', "|", ">")):
        with suppress(YAMLError):
            value = str(YAML(typ="base").load(f"value: {value}")["value"])
    return " ".join(value.split())
