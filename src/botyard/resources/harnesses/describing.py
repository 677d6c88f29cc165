"""A harness and a fetched commit, as people and models are told of them."""

from collections.abc import Mapping
from typing import Any

from botyard.common.git import public_url
from botyard.definitions.bundles.layout import MANIFEST
from botyard.definitions.bundles.manifest import Manifest, read_manifest
from botyard.definitions.bundles.origin import Text
from botyard.definitions.source import Source
from botyard.resources.harnesses.facts import as_text, one_line
from botyard.resources.harnesses.merging import edits_in
from botyard.resources.harnesses.places import Place
from botyard.resources.harnesses.proposals import Proposal
from botyard.resources.harnesses.trials import Trial, TrialLoader
from botyard.resources.view import Checked


def row(place: Place) -> dict[str, Any]:
    lock = place.lock()
    source = {"name": place.name, "url": public_url(lock.url), "ref": lock.ref}
    return source | {"installed": lock.commit, "fetched": place.fetched(lock)}


def details(place: Place, loader: TrialLoader, loaded: Checked) -> dict[str, Any]:
    lock, found = place.lock(), row(place)
    folder = place.existing() if lock.commit else place.cache / str(found["fetched"])
    if manifest := read_manifest(folder / MANIFEST, Source("")):
        found |= {
            "description": one_line(manifest.description),
            "overrides": _overrides(manifest, lock.overrides),
        }
    if lock.commit:
        trial = Trial(place, None, loader.try_harness(place.name, None, run_code=False), loaded)
        found |= {"folder": place.shown, "edits": edits_in(folder), "reach": as_text(trial.gains())}
    return found


def describe(proposal: Proposal) -> str:
    manifest = proposal.manifest
    overrides = _overrides(manifest, proposal.new.overrides) if manifest else {}
    sections = {
        "About": [one_line(manifest.description)[:500]] if manifest and manifest.description else [],
        "Overrides": [f"{name}: {line}" for name, line in overrides.items()],
        "A sync would do this": proposal.notes,
        f"Before you can {proposal.verb} it": proposal.errors,
    }
    lines = [proposal.summary if manifest else proposal.title]
    for heading, items in sections.items():
        lines += [f"{heading}:", *(f"  {item}" for item in items)] if items else []
    return "\n".join(lines)


def _overrides(manifest: Manifest, given: Mapping[str, Text]) -> dict[str, str]:
    values, required = manifest.filled(given), manifest.schema.get("required", ())
    lines = {}
    for name, each in manifest.properties.items():
        state = (
            "set"
            if name in given
            else "default"
            if values[name]
            else "required"
            if name in required
            else "optional"
        )
        choices = " or ".join(map(str, each.get("enum", ())))
        about = ", ".join(filter(None, [choices or str(each.get("type", "")), state]))
        lines[name] = one_line(f"{values[name] or ''} ({about}) {each.get('description', '')}")
    return lines
