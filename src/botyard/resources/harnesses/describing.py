"""A harness's overrides and a fetched commit, as people and models are told of them."""

from collections.abc import Mapping

from botyard.definitions.bundles.manifest import Manifest
from botyard.definitions.bundles.origin import Text
from botyard.resources.harnesses.facts import one_line
from botyard.resources.harnesses.proposals import Proposal


def overrides_help(manifest: Manifest, given: Mapping[str, Text]) -> dict[str, str]:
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


def describe(proposal: Proposal) -> str:
    manifest = proposal.manifest
    overrides = overrides_help(manifest, proposal.new.overrides) if manifest else {}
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
