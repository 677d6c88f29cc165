"""Writes the two reference pages in docs/ from the code. Run it with `make docs`."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from botyard.definitions.schema import Schema, plain_schema
from botyard.toolsets import BUILT_IN
from botyard.yard.files import channel_settings

DOCS = Path(__file__).parents[1] / "docs"
GENERATED = "Generated from the code by `make docs`."
TYPES = {"string": "text", "integer": "whole number", "boolean": "true or false", "object": "mapping"}


def pages() -> dict[str, str]:
    return {"bot-file-reference.md": _joined(_keys_page()), "tool-reference.md": _joined(_tools_page())}


def _keys_page() -> Iterator[str]:
    schema = plain_schema(channel_settings())
    models = schema["$defs"]
    places = {}  # Each model is described where it first appears, and linked to from anywhere else.
    waiting = [("", schema)]
    sections = []
    for path, model in waiting:
        for key, value in model["properties"].items():
            for step, name in _models_in(value):
                if name not in places and "properties" in models[name]:
                    places[name] = f"{path}.{key}{step}".lstrip(".")
                    waiting.append((places[name], models[name]))
        sections.append((path, model))

    yield "# Bot file reference"
    yield f"Every key. [Bot files](bot-files.md) explains the format and leads to the guides. {GENERATED}"
    for path, model in [sections[0], *sorted(sections[1:], key=lambda section: section[0])]:
        yield f"## {path or 'The top of the file'}"
        if path == "agents.NAME":
            yield f"{_codes(model['properties'])}, each as at the top of the file."
        else:
            yield _table("Key", model, models, places)


def _tools_page() -> Iterator[str]:
    yield "# Tool reference"
    yield (
        "Every built-in tool, as a model is shown it. [Tools](tools.md) explains binding and leads to the "
        f"guides, and [Trust](trust.md#permissions) the classes. {GENERATED}"
    )
    for toolset_id, toolset in sorted(BUILT_IN.items()):
        yield f"## {toolset_id}"
        for tool in toolset:
            schema = tool.signature.schema
            yield f"### {tool.id}"
            yield _flat(tool.description)
            facts = [f"Class: {_classes(tool.classes())}", "Contained" if tool.contained else ""]
            facts.append(f"Also {_codes(tool.aliases)}" if tool.aliases else "")
            yield ". ".join(filter(None, facts)) + "."
            if schema.get("properties"):
                yield _table("Argument", schema, schema.get("$defs", {}), {})


def _classes(by_action: dict[str, str]) -> str:
    actions = {
        each: [name for name in by_action if name and by_action[name] == each] for each in by_action.values()
    }
    if len(actions) == 1:
        return next(iter(actions))
    return "; ".join(f"{each} for {_codes(names)}" if names else each for each, names in actions.items())


def _table(heading: str, model: Schema, models: Schema, places: dict[str, str]) -> str:
    rows = [(heading, "Value", "Default", "Meaning"), ("---",) * 4]
    for key, value in model["properties"].items():
        shown = "required" if key in model.get("required", ()) else _default(value.get("default"))
        rows.append((f"`{key}`", _kind(value, models, places), shown, _flat(value.get("description", ""))))
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in rows)


def _default(value: object) -> str:
    if value in (None, "", [], {}):
        return ""
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"


def _kind(value: Schema, models: Schema, places: dict[str, str]) -> str:
    if "$ref" in value:
        name = value["$ref"].rpartition("/")[2]
        if name not in places:
            return _kind(models[name], models, places)
        return f"[mapping](#{re.sub(r'[^a-z0-9_]', '', places[name].lower())})"
    if choices := value.get("anyOf") or value.get("oneOf"):
        kinds = [_kind(each, models, places) for each in choices if each.get("type") != "null"]
        if len(kinds) == 2 and kinds[1] == f"list of {kinds[0]}":
            return f"{kinds[0]}, or a list"
        return " or ".join(dict.fromkeys(kinds))
    if "enum" in value or "const" in value:
        return _codes(value.get("enum") or [value["const"]])
    if value.get("type") == "array":
        return f"list of {_kind(value.get('items', {}), models, places)}"
    if inner := _values_of(value):
        return f"by name: {_kind(inner, models, places)}"
    if "properties" in value:
        return f"mapping of {_codes(value['properties'])}"
    if "wdhms" in value.get("pattern", ""):
        return "duration"
    return TYPES.get(value.get("type"), value.get("type", "anything"))


def _values_of(mapping: Schema) -> Schema | None:
    values = [*mapping.get("patternProperties", {}).values(), mapping.get("additionalProperties")]
    return next((each for each in values if isinstance(each, dict)), None)


def _models_in(value: Schema, step: str = "") -> Iterator[tuple[str, str]]:
    if "$ref" in value:
        yield step, value["$ref"].rpartition("/")[2]
    for each in (*value.get("anyOf", ()), *filter(None, [value.get("items")])):
        yield from _models_in(each, step)
    if inner := _values_of(value):
        yield from _models_in(inner, f"{step}.NAME")


def _codes(names: Iterable[object]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _flat(text: str) -> str:
    return " ".join(text.split())


def _joined(blocks: Iterable[str]) -> str:
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    for name, text in pages().items():
        (DOCS / name).write_text(text, "utf-8")
