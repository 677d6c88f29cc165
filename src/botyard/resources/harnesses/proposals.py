"""A change to a harness's folder: worked out and shown first, and then made exactly so or not at all."""

import json
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from botyard.common.errors import BotyardError
from botyard.common.git import public_url
from botyard.definitions import fingerprint
from botyard.definitions.bundles.layout import LOCK, MANIFEST
from botyard.definitions.bundles.lock import Lock
from botyard.definitions.bundles.manifest import Manifest, as_text, read_manifest
from botyard.definitions.bundles.origin import Text
from botyard.definitions.source import Source
from botyard.resources.harnesses import facts
from botyard.resources.harnesses.facts import Fact, one_line
from botyard.resources.harnesses.merging import Merge, paths_in
from botyard.resources.harnesses.places import Place, lay_out
from botyard.resources.harnesses.trials import Trial, TrialLoader, refuse
from botyard.resources.values import MOST_CHARACTERS
from botyard.resources.view import Checked

_HOW_TO_SET = "In the shell, an override is given as --set KEY=VALUE."


@dataclass(frozen=True)
class Proposal:
    place: Place
    old: Lock
    new: Lock
    contents: Merge
    made_from: Hashable
    """The state of the files that it was worked out from."""
    manifest: Manifest | None = None
    gains: list[Fact] = field(default_factory=list)
    """What can be reached afterwards, and could not before."""
    new_bots: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    @property
    def verb(self) -> str:
        return (
            "install" if not self.old.commit else "sync" if self.old.commit != self.new.commit else "change"
        )

    @property
    def needs_consent(self) -> bool:
        return self.verb == "install" or bool(self.gains)

    @property
    def title(self) -> str:
        return one_line(f"{self.place.name} from {public_url(self.new.url)} at commit {self.new.commit}")

    @property
    def summary(self) -> str:
        """The same text for the same change, as an approval holds only for what it showed."""
        opening = (
            "What it can reach" if self.verb == "install" else "What it can reach that it could not before"
        )
        reach = f"{opening}:\n{facts.as_text(self.gains)}" if self.gains else "It reaches nothing new."
        return f"{self.title}\n{reach}"

    @property
    def notes(self) -> list[str]:
        notes = {} if self.verb == "install" else self.contents.notes
        dropped = (
            name for name in self.old.overrides if self.manifest and name not in self.manifest.properties
        )
        return [
            *(one_line(f"{name}: {note}") for name, note in notes.items()),
            *(
                one_line(f"The override '{name}' is dropped, as the manifest has it no longer.")
                for name in dropped
            ),
        ]

    def tried(self, loader: TrialLoader, before: Checked, overrides: Mapping[str, Any]) -> "Proposal":
        """With the overrides in its lock, and with what it would do. None of its code is run."""
        with TemporaryDirectory(prefix="botyard-harness-") as scratch:
            folder = Path(scratch).resolve() / self.place.name
            lay_out(folder, self.contents, self.new)
            source = Source(f"{self.place.shown}/{MANIFEST}")
            if not (manifest := read_manifest(folder / MANIFEST, source)):
                return replace(self, errors=[one_line(str(each)) for each in source.problems])
            new = with_overrides(self.new, manifest, overrides)
            (folder / LOCK).write_text(new.as_text(), encoding="utf-8")
            trial = Trial(
                self.place, folder, before, loader.try_harness(self.place.name, folder, run_code=False)
            )
            mistakes = [one_line(message) for _, message in manifest.mistakes(new.overrides)]
            errors = [*mistakes, _HOW_TO_SET] if mistakes else trial.errors()
            if new.into and new.into != self.old.into and new.into not in trial.after.definitions.bots:
                errors.append(f"There is no bot '{new.into}' for it to join.")
            return replace(
                self,
                new=new,
                manifest=manifest,
                gains=trial.gains(),
                new_bots=trial.new_bots(),
                errors=errors,
            )

    def apply(self, loader: TrialLoader, before: Checked) -> list[str]:
        """Returns the new warnings. Its Python is run here for the first time, as part of the last check."""
        refuse(self.errors)
        self._require_unchanged()
        with self.place.incoming(self.contents, self.new) as folder:
            trial = Trial(
                self.place, folder, before, loader.try_harness(self.place.name, folder, run_code=True)
            )
            refuse(trial.errors())
            self._require_unchanged()
            self.place.swap(folder)
        return trial.news(warnings=True)

    def _require_unchanged(self) -> None:
        if state_of(self.place) != self.made_from:
            raise BotyardError(
                f"Nothing was changed, as {self.place.name} was edited or fetched meanwhile. Try again."
            )


def state_of(place: Place) -> Hashable:
    return fingerprint(sorted(paths_in(place.folder))), place.fetched(place.lock())


def with_overrides(lock: Lock, manifest: Manifest, changes: Mapping[str, Any]) -> Lock:
    """None takes one away. So does a manifest that has it no longer."""
    if len(json.dumps([lock.overrides, changes])) > MOST_CHARACTERS:
        raise BotyardError(f"The overrides are over the limit of {MOST_CHARACTERS:,} characters.")
    values: dict[str, Text] = {
        name: each for name, each in lock.overrides.items() if name in manifest.properties
    }
    for name, value in changes.items():
        if any(isinstance(each, dict | list) for each in (value if isinstance(value, list) else [value])):
            raise BotyardError(
                f"The override '{name}' must be text, a number, true or false, or a list of those."
            )
        if value is None and name in {*manifest.properties, *lock.overrides}:
            values.pop(name, None)
        else:
            values[name] = as_text(value)
    return lock.model_copy(update={"overrides": values})
