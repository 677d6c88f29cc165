"""List, get, create, update and delete. Each runs in the caller's transaction, so writers take turns."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from botyard.common.errors import BotyardError
from botyard.definitions import Problem
from botyard.definitions.overlay import located
from botyard.resources.access import Access, Target, access_to, access_to_write, owns_the_yard
from botyard.resources.bindings import Bindings
from botyard.resources.changes import Change
from botyard.resources.harnesses import Harnesses, TrialLoader
from botyard.resources.homes import InDatabase
from botyard.resources.kinds import BOT, Kept, Kind
from botyard.resources.rights import only_the_yards_owners
from botyard.resources.values import as_written, help_for, shape_at
from botyard.resources.view import Checked, View, unknown
from botyard.store import Store, Transaction


class Loader(TrialLoader, Protocol):
    def try_out(self, tx: Transaction, drafts: Mapping[Path, str | None]) -> Checked: ...


@dataclass(frozen=True)
class Resources:
    """Every refusal is a `BotyardError`, and leaves the files and the database as they were."""

    _loader: Loader

    def list(self, tx: Transaction, target: Target, category: str = "") -> list[dict[str, Any]]:
        access = access_to(target, self._loader.load())
        view = self._view(tx, access)
        every_bot = access.kind is BOT and access.owns_yard
        summaries = view.summaries(access.kind, None if every_bot else access.bot)
        members = view.members(target.bot, category) if category else None
        return [
            {"name": name, **summary}
            for name, summary in summaries.items()
            if members is None or f"{target.kind}/{name}" in members
        ]

    def get(self, tx: Transaction, target: Target, version: int = 0) -> dict[str, Any]:
        access = access_to(target, self._loader.load())
        view, kind, name = self._view(tx, access), access.kind, target.name
        if version:
            return _version(tx, kind, name, version)
        summaries = view.summaries(kind, access.bot)
        if name not in summaries:
            raise unknown(kind, name, list(summaries))
        if isinstance(kind, Kept):
            return {"name": name, **summaries[name]}
        found = view.named(kind, access.bot, name)[0]
        rows = [home.row for home in view.homes if isinstance(home, InDatabase) and found.holds(home)]
        parts = {"also_in_database": [f"{row.kind}/{row.name}" for row in rows]} if rows else {}
        return {"name": name, **summaries[name], "fields": found.fields, **parts}

    def explain(self, target: Target) -> dict[str, Any]:
        """How a kind's resources are named, and their fields."""
        access = access_to(target, self._loader.load())
        if isinstance(kind := access.kind, Kept):
            return {"read_only": kind.why_not}
        shape = shape_at(access.loaded.definitions.shape, *kind.places[0].keys)
        if shape.is_channels:
            return {"fields_by_name": {name: help_for(shape_at(shape, name)) for name in shape.keys or ()}}
        return {
            "name": " or ".join(dict.fromkeys(place.naming for place in kind.places)),
            "fields": help_for(shape if kind is BOT else shape.item),
        }

    def vet(self, target: Target, fields: dict[str, Any] | None = None) -> None:
        """Raises for a write that need not be put to an approver, or must not be shown to one."""
        access_to_write(target, self._loader.load(), fields)

    def create(self, tx: Transaction, target: Target, fields: dict[str, Any]) -> str:
        with tx.savepoint():
            return self._change(tx, target, fields).create(as_written(fields))

    def update(self, tx: Transaction, target: Target, fields: dict[str, Any]) -> str:
        with tx.savepoint():
            return self._change(tx, target, fields).update(as_written(fields))

    def delete(self, tx: Transaction, target: Target) -> str:
        with tx.savepoint():
            return self._change(tx, target, None).delete()

    @contextmanager
    def bindings(self, tx: Transaction, principal: str, bot: str, agent: str) -> Iterator[Bindings]:
        """For one change to what an agent has bound."""
        target = Target(principal, bot, "bot" if agent == bot else "agent", agent)
        with tx.savepoint():
            yield Bindings(self._change(tx, target, None))

    def errors(self) -> Sequence[Problem]:
        """While there are any, the last good version is in force and nothing can be edited."""
        return self._loader.load().errors

    def home(self, bot: str, *at: str | int) -> str:
        """Where a part of a bot is written, like `bot.yaml:12`. Empty if the bot's file cannot be read."""
        if (file := self._loader.load().definitions.bots.get(bot)) is None:
            return ""
        place = located(file.problem(at, ""))
        if not place.line:
            return "the database"
        return f"{place.file}:{place.line}" if at else place.file

    def harnesses(self, store: Store, principal: str) -> Harnesses:
        if not owns_the_yard(principal, self._loader.load()):
            raise only_the_yards_owners("manage harnesses")
        return Harnesses(self._loader, store, principal)

    def note_versions(self, tx: Transaction) -> None:
        """Give each edit that was made by hand its version."""
        View(tx, self._loader.load()).note_versions()

    def _view(self, tx: Transaction, access: Access) -> View:
        view, bots = View(tx, access.loaded), access.loaded.definitions.bots
        if (
            access.kind is not BOT
            and access.bot not in (None, *bots)
            and not tx.resources.count(bot=access.bot)
        ):
            raise unknown(BOT, access.bot or "", list(bots))
        if access.kind.versioned or access.kind is BOT:
            view.note_versions()
        return view

    def _change(self, tx: Transaction, target: Target, fields: dict[str, Any] | None) -> Change:
        access = access_to_write(target, self._loader.load(), fields)
        return Change(
            self._view(tx, access),
            self._loader.try_out,
            access.kind,
            access.bot,
            target.name,
            target.principal,
            access.owns_yard,
        )


def _version(tx: Transaction, kind: Kind, name: str, number: int) -> dict[str, Any]:
    versions = {each.number: each for each in tx.versions.find(kind=kind.name, name=name)}
    if number not in versions:
        known = f"Its versions are 1 to {len(versions)}." if versions else "None of it are kept."
        raise BotyardError(f"There is no version {number} of the {kind.name} '{name}'. {known}")
    found = versions[number]
    state = {"fields": found.fields} if found.fields else {"deleted": True}
    return {"name": name, "version": number, "by": found.author or "hand", "at": found.created_at, **state}
