"""A yard's resources as they are at one moment."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from botyard.common.errors import BotyardError
from botyard.common.names import suggest
from botyard.definitions import Definitions, Problem
from botyard.definitions.shapes import Shape
from botyard.resources.finding import Found, find_all
from botyard.resources.homes import Home, homes
from botyard.resources.kinds import CATEGORY, KINDS, Kept, Kind
from botyard.store import Transaction
from botyard.store.records import Version
from botyard.tools import Catalog


class Checked(Protocol):
    """A yard's definitions, loaded."""

    @property
    def definitions(self) -> Definitions: ...
    @property
    def catalog(self) -> Catalog: ...
    @property
    def problems(self) -> list[Problem]: ...
    @property
    def errors(self) -> list[Problem]: ...


@dataclass(frozen=True)
class View:
    tx: Transaction
    loaded: Checked
    drafts: Mapping[Path, str | None] = field(default_factory=dict)

    @cached_property
    def homes(self) -> list[Home]:
        return list(homes(self.tx, self.loaded.definitions, self.drafts))

    @property
    def shape(self) -> Shape:
        return self.loaded.definitions.shape

    def all(self, kind: Kind, bot: str | None) -> list[Found]:
        """Of one bot, or of the whole yard."""
        return list(find_all(kind, (home for home in self.homes if bot in (None, home.bot)), self.shape))

    def named(self, kind: Kind, bot: str | None, name: str) -> list[Found]:
        """The one that counts comes first. Raises if there is none."""
        everything = self.all(kind, bot)
        if found := [each for each in everything if each.name == name]:
            return found
        raise unknown(kind, name, [each.name for each in everything])

    def summaries(self, kind: Kind, bot: str | None) -> dict[str, dict[str, Any]]:
        if isinstance(kind, Kept):
            return kind.rows(self.tx, bot or "")
        summaries: dict[str, dict[str, Any]] = {}
        for each in self.all(kind, bot):
            summary = summaries.setdefault(each.name, {"home": each.home.name})
            if isinstance(each.fields, dict) and "description" in each.fields:
                summary.setdefault("description", each.fields["description"])
            if kind.versioned and (latest := self.tx.versions.last(kind=kind.name, name=each.name)):
                summary["version"] = latest.number
        return summaries

    def members(self, bot: str, category: str) -> list[str]:
        file = self.loaded.definitions.bots.get(bot)
        categories = file.spec.categories if file else {}
        if category not in categories:
            raise unknown(CATEGORY, category, list(categories))
        return categories[category].members

    def note_versions(self, author: str = "") -> None:
        """Record what differs from its latest version. What a mistake may hide is not taken for deleted."""
        tx, files = self.tx, self.loaded.definitions.bots.values()
        for kind in (kind for kind in KINDS.values() if kind.versioned):
            latest = {each.name: each for each in tx.versions.find(kind=kind.name)}
            if not (latest or any(file.written(place.keys[0]) for file in files for place in kind.places)):
                continue
            present = {each.name: each.fields for each in reversed(self.all(kind, None))}
            for name, fields in (
                present if self.loaded.errors else {name: {} for name in latest} | present
            ).items():
                last = latest.get(name)
                if isinstance(fields, dict) and (last is None or last.fields != fields):
                    number = last.number + 1 if last else 1
                    tx.versions.add(
                        Version(
                            kind=kind.name,
                            name=name,
                            number=number,
                            fields=fields,
                            author=author,
                            created_at=tx.now,
                        )
                    )


def unknown(kind: Kind, name: str, names: list[str]) -> BotyardError:
    return BotyardError(f"There is no {kind.name} '{name}'. {suggest(name, names)}")
