"""harness.yaml, and the overrides that its schema allows."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from botyard.common.names import suggest
from botyard.definitions.bundles.lock import read_spec
from botyard.definitions.bundles.origin import Text
from botyard.definitions.fields import Spec
from botyard.definitions.files import read_text
from botyard.definitions.source import Source
from botyard.definitions.tree import Node

_EXAMPLE = "such as {type: object, properties: {room: {type: string}}}"


class _Written(Spec):
    description: str = ""
    overrides: dict[str, Any] = {}


@dataclass(frozen=True)
class Manifest:
    description: str
    schema: dict[str, Any]

    @property
    def properties(self) -> dict[str, dict[str, Any]]:
        listed = self.schema.get("properties", {})
        return {name: each if isinstance(each, dict) else {} for name, each in listed.items()}

    def filled(self, given: Mapping[str, Text]) -> dict[str, Text]:
        """Every override. One with neither a value nor a default is empty."""
        return {
            name: as_text(self._typed(given).get(name, [] if "array" in _types(each) else ""))
            for name, each in self.properties.items()
        }

    def mistakes(self, given: Mapping[str, Text]) -> Iterator[tuple[str, str]]:
        """Each with the override that it is in."""
        for name in (name for name in given if name not in self.properties):
            yield name, f"there is no override '{name}'. {suggest(name, self.properties)}"
        if not self.schema:
            return
        from botyard.definitions.bundles.schemas import Validator  # Slow to import, and few yards need it.

        values = self._typed(given)
        for name in self.schema.get("required", ()):
            if name not in values:
                about = self.properties.get(name, {}).get("description", "")
                yield name, f"the override '{name}' needs a value. {about}".strip()
        for error in Validator(self.schema | {"required": []}).iter_errors(values):
            name = str(error.path[0]) if error.path else ""
            yield name, f"{f'the override {name!r}' if name else 'the overrides'}: {error.message}."

    def _typed(self, given: Mapping[str, Text]) -> dict[str, Any]:
        known = self.properties
        defaults = {name: each["default"] for name, each in known.items() if each.get("default") is not None}
        return defaults | {name: _typed(text, known[name]) for name, text in given.items() if name in known}


def as_text(value: Any) -> Text:
    return [_scalar(each) for each in value] if isinstance(value, list) else _scalar(value)


def _scalar(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _types(schema: Any) -> list[str]:
    if not isinstance(schema, dict):
        return []
    named = schema.get("type") or [
        "string" if isinstance(each, str) else "number" for each in schema.get("enum", ())
    ]
    return named if isinstance(named, list) else [named]


def _typed(text: Text, schema: Any) -> Any:
    """Text stays text, as in a bot file, until the schema says what it is."""
    types = _types(schema)
    if isinstance(text, list):
        return [_typed(each, schema.get("items")) for each in text]
    if "string" in types or not types:
        return text
    if "array" in types:
        return _typed([each.strip() for each in text.split(",") if each.strip()], schema)
    with suppress(ValueError):
        if re.fullmatch(r"true|false|-?\d[\d.]*", text.lower()):
            return json.loads(text.lower())
    return text


def read_manifest(path: Path, source: Source) -> Manifest | None:
    if not path.exists():
        source.report(None, "", "there is no such file, and a harness needs one at its top.")
        return None
    if not (found := read_spec(path, _Written, source, "the file needs at least 'description: ...'.")):
        return None
    written, tree = found
    if not written.overrides:
        return Manifest(written.description, {})
    try:
        # Read again, now that it is known to be small, as a schema's numbers must be numbers.
        schema = json.loads(json.dumps(YAML(typ="safe").load(read_text(path))["overrides"], default=str))
    except (YAMLError, TypeError, ValueError):
        source.report(tree.entries["overrides"].line, "overrides", "this is not JSON. Put text in quotes.")
        return None
    schema.pop("$schema", None)  # It would choose another validator.
    flaws = list(_flaws(schema, tree.entries["overrides"]))
    for node, message in flaws:
        source.report(node.line, "overrides", message)
    return None if flaws else Manifest(written.description, schema)


def _flaws(schema: dict[str, Any], tree: Node) -> Iterator[tuple[Node, str]]:
    from botyard.definitions.bundles.schemas import first_flaw

    if flaw := first_flaw(schema):
        yield tree.trail(flaw[0])[-1], flaw[1]
        return
    if "properties" not in schema:
        yield tree, f"this must be a JSON Schema with 'properties', {_EXAMPLE}."
    for name, each in Manifest("", schema).properties.items():
        node = tree.trail(("properties", name))[-1]
        if not re.fullmatch(r"[\w-]+", name, re.ASCII):
            yield node, f"'{name}' cannot name an override. Use A-Z a-z 0-9 _ -."
        elif "object" in _types(each) or {"object", "array"} & set(_types(each.get("items"))):
            yield node, f"'{name}' must be text, a number, true or false, or a list of those."
