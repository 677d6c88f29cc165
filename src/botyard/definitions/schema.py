"""The JSON Schema of a bot file, for editors: the models' own, widened to what the loader forgives."""

import re
from collections.abc import Mapping
from datetime import timedelta
from typing import Any, TypeAlias

from pydantic.json_schema import GenerateJsonSchema

from botyard.common.durations import spell_duration
from botyard.definitions.channels import ChannelSettings
from botyard.definitions.pasted import BLOCKS, PROMPTS
from botyard.definitions.shapes import bot_model

Schema: TypeAlias = dict[str, Any]

_NULL: Schema = {"type": "null"}
_VARIABLE = r"\$\{[A-Za-z_]\w*(:-[^}]*)?\}"
_AS_TEXT = {
    "integer": r"^[-+]?\d[\d_]*$",
    "number": r"^[-+]?(\d[\d_]*\.?\d*|\.\d+)([eE][-+]?\d+)?$",
    "boolean": r"^([Tt]rue|TRUE|[Ff]alse|FALSE|[Yy]es|YES|[Nn]o|NO|[Oo]n|ON|[Oo]ff|OFF)$",
}
_NOTES = ("description", "default")


def plain_schema(channel_settings: Mapping[str, type[ChannelSettings]]) -> Schema:
    schema = bot_model(channel_settings).model_json_schema(schema_generator=_Generator)
    schema["required"].remove("id")
    return schema


def bot_file_schema(channel_settings: Mapping[str, type[ChannelSettings]]) -> Schema:
    schema = plain_schema(channel_settings)
    models = schema.pop("$defs")
    return {
        "$schema": _Generator.schema_dialect,
        **_with_pasted_servers(_widen(schema)),
        "title": "Botyard bot file",
        "$defs": {name: _widen(model) for name, model in models.items()},
    }


def _with_pasted_servers(schema: Schema) -> Schema:
    block = {
        "description": "MCP servers, as another program's settings list them.",
        "type": "object",
        "additionalProperties": {"type": "object"},
    }
    pasted: Schema = dict.fromkeys(BLOCKS, block) | {PROMPTS: {"type": "array"}}
    schema["properties"] |= pasted
    catalog = schema["properties"]["catalog"]["anyOf"][0]
    ((any_id, entry),) = catalog["patternProperties"].items()
    catalog["patternProperties"] = {f"^(?!({'|'.join(pasted)})$){any_id.removeprefix('^')}": entry}
    catalog["properties"] = {key: _either(rules, entry) for key, rules in pasted.items()}
    return schema


class _Generator(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def encode_default(self, dft: Any) -> Any:
        if isinstance(dft, timedelta):
            return spell_duration(dft)
        # A mapping has its defaults on its own keys.
        is_words = isinstance(dft, list) and dft and all(isinstance(each, str) for each in dft)
        return dft if is_words or isinstance(dft, str | int | float) else None


def _widen(schema: Schema) -> Schema:
    notes = {key: schema[key] for key in _NOTES if schema.get(key) is not None}
    rules = {key: value for key, value in schema.items() if key not in _NOTES}
    kind = rules.get("type")
    if "anyOf" in rules:
        rules["anyOf"] = [_widen(choice) for choice in rules["anyOf"]]
    elif "enum" in rules or "const" in rules:
        rules = _either(rules, _text(_VARIABLE))
    elif kind in _AS_TEXT:
        rules = _either(rules, _text(f"{_AS_TEXT[kind]}|{_VARIABLE}"))
    elif kind == "string":
        rules = _widen_text(rules)
    elif kind == "array":
        rules["items"] = _either(_widen(rules["items"]), _NULL)
    elif kind == "object":
        rules = _widen_mapping(rules)
    return notes | rules


def _widen_text(rules: Schema) -> Schema:
    rules.pop("format", None)  # A variable fits none.
    pattern = rules.get("pattern", "")
    # An editor reads an unquoted 42 or true as a number or a boolean, where the loader keeps the text.
    others = [kind for kind, sample in (("number", "42"), ("boolean", "true")) if re.search(pattern, sample)]
    return rules | {"type": ["string", *others]} | ({"pattern": f"{pattern}|{_VARIABLE}"} if pattern else {})


def _widen_mapping(rules: Schema) -> Schema:
    required = rules.get("required", [])
    for name, value in rules.get("properties", {}).items():
        widened = _widen(value)
        notes = {key: widened.pop(key) for key in _NOTES if key in widened}
        rules["properties"][name] = notes | (widened if name in required else _either(widened, _NULL))
    if isinstance(values := rules.get("additionalProperties"), dict):
        rules["additionalProperties"] = _widen(values)
    for pattern, values in rules.get("patternProperties", {}).items():
        rules["patternProperties"][pattern] = _widen(values)
        rules["additionalProperties"] = False
    return rules


def _text(pattern: str) -> Schema:
    return {"type": "string", "pattern": pattern}


def _either(first: Schema, second: Schema) -> Schema:
    choices = first["anyOf"] if first.keys() == {"anyOf"} else [first]
    return {"anyOf": choices if second in choices else [*choices, second]}
