"""One change to a resource: made in its home, checked against the whole yard, and only then kept."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from botyard.common.errors import BotyardError
from botyard.definitions import Problem
from botyard.definitions.fields import ShortFor
from botyard.definitions.overlay import YARD
from botyard.definitions.shapes import Shape
from botyard.resources import rights
from botyard.resources.copies import refuse_if_copied
from botyard.resources.finding import Found, collections
from botyard.resources.homes import InDatabase, InFile
from botyard.resources.kinds import BOT, Kept, Keys, Kind
from botyard.resources.secrecy import refuse_exposure
from botyard.resources.values import leaves, patched, shape_at
from botyard.resources.view import Checked, View, unknown
from botyard.store import Transaction
from botyard.store.records import Resource
from botyard.store.shelf import named_credentials


@dataclass(frozen=True)
class Change:
    """If it raises, the caller must roll the transaction back."""

    view: View
    try_out: Callable[[Transaction, Mapping[Path, str | None]], Checked]
    kind: Kind
    bot: str | None
    name: str
    author: str
    owns_yard: bool
    _drafts: dict[Path, str | None] = field(default_factory=dict)

    def create(self, fields: dict[str, Any]) -> str:
        if self.name in self.view.summaries(self.kind, self.bot):
            raise BotyardError(f"There is already a {self}. Update it, or choose another name.")
        at, own = self.kind.locate(self.name)
        self._check_place(at)
        row = Resource(
            bot=self.bot or YARD,
            kind=self.kind.name,
            name=self.name,
            at=at,
            value=self._fragment(at, own, fields),
        )
        self._check_fields({}, InDatabase(row.bot, row).data)
        self.view.tx.resources.add(row)
        return self._keep("created", "database")

    def update(self, fields: dict[str, Any]) -> str:
        found, *namesakes = self.view.named(self.kind, self.bot, self.name)
        if any(each.home == found.home for each in namesakes):
            raise BotyardError(
                f"{found.home.name} has more than one {self}. Update the list that they are in."
            )
        if isinstance(found.value, list):
            raise BotyardError(f"The {self} is a list. Update the whole of it, through its agent or bot.")
        self._check_given(fields, found.shape, found.own)
        if not fields:
            raise BotyardError("Give the fields to change. A null removes one.")
        return self.put(found, patched(found.value, fields, found.shape))

    def put(self, found: Found, value: Any) -> str:
        data = found.home_with(value)
        self._check_fields(found.home.data, data)
        self._write(found, data)
        return self._keep("updated", found.home.name)

    def delete(self) -> str:
        view, kind = self.view, self.kind
        if isinstance(kind, Kept) and kind.remove:
            if self.name not in (names := list(view.summaries(kind, self.bot))):
                raise unknown(kind, self.name, names)
            kind.remove(view.tx, self.name)
            return self._keep("deleted", "database")
        found = view.named(kind, self.bot, self.name)
        if kind is BOT and not self.owns_yard:
            raise rights.only_the_yards_owners("delete a bot")
        if kind is BOT and (default := view.loaded.definitions.default) and default.spec.id == self.name:
            raise BotyardError(f"{default.name} holds the yard's settings, so its bot cannot be deleted.")
        if users := ", ".join(kind.users(view.loaded.definitions, self.name)):
            raise BotyardError(f"The {self} is used by {users}. Delete those bindings first.")
        # A row that a file overrides goes too, or it would take the file's place.
        return self.remove(found[0], *(each for each in found[1:] if each.is_whole_home))

    def remove(self, *found: Found) -> str:
        for each in found:
            self._remove(each)
        return self._keep("deleted", found[0].home.name)

    def __str__(self) -> str:
        return f"{self.kind.name} '{self.name}'"

    def _check_place(self, at: Keys) -> None:
        file = self.view.loaded.definitions.bots.get(self.bot or "")
        within_another = len(at) > 1 and not self.kind.is_place(at)
        if within_another and file and at[1] not in file.written(at[0]):
            raise BotyardError(f"{self.bot} has no '{at[1]}' among its {at[0]}. Create that first.")
        written = any(any(collections(home.data, at)) for home in self.view.homes if home.bot == self.bot)
        if self.kind.replaces_default and not written:
            raise BotyardError(
                f"That agent lists no {at[-1]} and so has the default ones, which it would lose. "
                f"Update the agent with the whole of '{at[-1]}' instead."
            )

    def _fragment(self, at: Keys, own: str, fields: dict[str, Any]) -> Any:
        shape = shape_at(self.view.shape, *at)
        fields = patched(None, fields, shape)
        self._check_given(fields, shape.item, own)
        if not at:
            return {"id": own, **fields}
        if not shape.is_list:
            return {own: fields}
        bare = not fields and (shape.item.annotation is str or shape.item.mark(ShortFor) is not None)
        return [own if bare else {"id": own, **fields}]

    def _check_given(self, fields: dict[str, Any], shape: Shape, own: str) -> None:
        if fields and shape.annotation is str:
            raise BotyardError(f"A {self.kind.name} has only a name, and no fields.")
        if fields.get("id", own) != own:
            raise BotyardError(f"The id of the {self} is its name. For another, create a new one.")

    def _check_fields(self, old: dict[str, Any], new: dict[str, Any]) -> None:
        before, after = set(leaves(old, self.view.shape)), set(leaves(new, self.view.shape))
        if not self.owns_yard:
            rights.check_fields(before, after)
        refuse_exposure(after - before, {each.name for each in named_credentials(self.view.tx.credentials)})

    def _write(self, found: Found, data: dict[str, Any]) -> None:
        if isinstance(found.home, InDatabase):
            found.home.save(self.view.tx, data)
        else:
            self._drafts[found.home.path] = found.home.draft(data)

    def _remove(self, found: Found) -> None:
        for home in self.view.homes:
            if isinstance(home, InDatabase) and (
                found.holds(home) or (home is found.home and found.is_whole_home)
            ):
                self.view.tx.resources.delete(id=home.row.id)
        if not found.is_whole_home:
            self._write(found, found.home_with(None))
        elif isinstance(found.home, InFile):
            self._drafts[found.home.path] = None

    def _keep(self, done: str, home: str) -> str:
        tx, before = self.view.tx, self.view.loaded
        if self._drafts:
            refuse_if_copied(tx, before.definitions.root)
        after = self.try_out(tx, self._drafts)
        new = self._new(after.problems)
        # A yard that is broken already may be mended by deleting.
        if errors := [each for each in (new if done == "deleted" else after.errors) if not each.warning]:
            raise BotyardError(
                f"Nothing was changed, as the yard would have these problems:\n{self._told(errors)}"
            )
        if not self.owns_yard and self.bot:
            specs = (each.definitions.bots[self.bot].spec for each in (before, after))
            rights.check_reach(next(specs), next(specs), after.catalog)
        View(tx, after, self._drafts).note_versions(self.author)
        tx.emit(f"resource.{done}", self.bot or YARD, of=self.kind.name, name=self.name, by=self.author)
        for each in self.view.homes:  # Last, as a file cannot be rolled back.
            if isinstance(each, InFile) and each.path in self._drafts:
                each.save(self._drafts[each.path], tx.now)
        version = tx.versions.last(kind=self.kind.name, name=self.name)
        number = f", version {version.number}" if version else ""
        return f"{done.title()} the {self} ({home}{number}).\n{self._told(new)}".strip()

    def _new(self, problems: list[Problem]) -> list[Problem]:
        known = {(each.file, each.message) for each in self.view.loaded.problems}
        return [each for each in problems if (each.file, each.message) not in known]

    def _told(self, problems: list[Problem]) -> str:
        """A bot's owner is not shown what other bots' files say."""
        own = self.view.loaded.definitions.bots.get(self.bot or "")
        lines = (
            str(each)
            if self.owns_yard or (own and f"{each.file} ".startswith(f"{own.name} "))
            else "There is one in another bot, which the yard's owners can see."
            for each in problems
        )
        return "\n".join(dict.fromkeys(lines))
