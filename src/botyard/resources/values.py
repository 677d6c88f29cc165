"""A resource's fields, as a file would have them: mappings, lists and text."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pydantic import SecretStr

from botyard.common.errors import BotyardError
from botyard.definitions.catalog import CatalogEntry
from botyard.definitions.fields import ShortFor
from botyard.definitions.graphs import NodeSpec
from botyard.definitions.mcp import McpSpec
from botyard.definitions.parsing import DEEPEST
from botyard.definitions.pasted import BLOCKS
from botyard.definitions.shapes import Shape
from botyard.definitions.tree import item_name
from botyard.resources.kinds import Keys

MOST_CHARACTERS = 64_000

_PASTED = Shape(dict[str, McpSpec])


def as_written(fields: dict[str, Any]) -> dict[str, Any]:
    """With numbers and booleans as text, which is how the loader reads them."""
    if len(json.dumps(fields, ensure_ascii=False)) > MOST_CHARACTERS:
        raise BotyardError(f"The fields are over the limit of {MOST_CHARACTERS:,} characters.")
    return {key: _as_text(value, 1) for key, value in fields.items()}


def _as_text(value: Any, depth: int) -> Any:
    if depth > DEEPEST:
        raise BotyardError(f"The fields are nested more than {DEEPEST} deep.")
    if isinstance(value, dict):
        return {key: _as_text(each, depth + 1) for key, each in value.items()}
    if isinstance(value, list):
        return [_as_text(each, depth + 1) for each in value]
    return value if value is None or isinstance(value, str) else json.dumps(value)


def shape_at(shape: Shape, *keys: str) -> Shape:
    for key in keys:
        known = shape.keys
        if known is None:
            shape = _PASTED if key == BLOCKS[0] and shape.item.annotation is CatalogEntry else shape.item
        else:
            shape = known[key].shape if key in known else _PASTED if key in BLOCKS else Shape(Any)
    return shape


def of_one(shape: Shape) -> Shape:
    """One item may stand for a list of one."""
    return shape.item if shape.is_list else shape


def patched(old: Any, patch: Any, shape: Shape) -> Any:
    """A JSON merge patch, in which null removes a key and a list is replaced whole."""
    if not isinstance(patch, dict):
        return patch
    shape = of_one(shape)
    fields = in_full(old, shape)
    if shape.item.annotation is NodeSpec:
        fields = _with_places_for(patch, fields)
    for key, value in patch.items():
        if value is None:
            fields.pop(key, None)
        else:
            fields[key] = patched(fields.get(key), value, shape_at(shape, key))
    return fields


def _with_places_for(patch: dict[str, Any], nodes: dict[str, Any]) -> dict[str, Any]:
    """A graph's nodes run in order, so a new one goes before the next that the patch names, or else last."""
    given, names = [name for name, node in patch.items() if node is not None], list(nodes)
    staying = [name for name in nodes if patch.get(name, True) is not None]
    if {*staying} <= {*given} and staying != [name for name in given if name in nodes]:
        raise BotyardError(
            "An update cannot reorder a graph's nodes. Give them in their present order, and say where each "
            "leads with 'next'; or delete the graph and create it again."
        )
    place = len(names)
    for name in reversed(given):
        if name in nodes:
            place = names.index(name)
        else:
            names.insert(place, name)
    return {name: nodes.get(name) for name in names}


def in_full(value: Any, shape: Shape) -> dict[str, Any]:
    """The mapping that a value is, or is short for."""
    if isinstance(value, str) and (short := of_one(shape).mark(ShortFor)):
        return {short.key: value}
    return dict(value) if isinstance(value, dict) else {}


@dataclass(frozen=True)
class Leaf:
    """One piece of text in a resource, or an empty list."""

    path: Keys
    """With a list's items by name, so that it is the same when they move."""
    field: str
    """The path without names, like `agents.toolsets.hosts`."""
    text: str
    is_secret: bool = False


def leaves(value: Any, shape: Shape, path: Keys = (), field: str = "") -> Iterator[Leaf]:
    if value is None:
        return
    if value == []:
        yield Leaf(path, field, "")
    elif isinstance(value, list) or shape.is_list:
        namesakes = Counter[str]()
        for item in value if isinstance(value, list) else [value]:
            namesakes[name := item_name(item)] += 1
            yield from leaves(item, shape.item, (*path, f"{name} {namesakes[name]}"), field)
    elif isinstance(value, dict) or shape.mark(ShortFor) is not None:
        named = shape.is_channels or (shape.keys is None and shape.annotation is not Any)
        for key, each in in_full(value, shape).items():
            inner = field if named else f"{field}.{key}".lstrip(".")
            yield from leaves(each, shape_at(shape, key), (*path, key), inner)
    else:
        yield Leaf(path, field, value, shape.annotation is SecretStr)


def help_for(shape: Shape) -> dict[str, str]:
    """What each field is for."""
    fields = getattr(of_one(shape).annotation, "model_fields", {})
    return {
        field.alias or name: f"{'Required. ' if field.is_required() else ''}{field.description or ''}".strip()
        for name, field in fields.items()
    }
