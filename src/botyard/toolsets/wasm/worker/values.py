"""WIT values as JSON: the schema of each type, and the way there and back."""

from types import SimpleNamespace
from typing import Any, TypeAlias

from wasmtime import component as wit
from wasmtime.component._types import VariantLikeType

Fields: TypeAlias = list[tuple[str, wit.ValType]]
Cases: TypeAlias = dict[str, wit.ValType | None]

# wasmtime drops a case's name wherever it thinks the payload's class tells them apart, and then
# takes the error of a `result<option<u32>, string>` for its value.
VariantLikeType._tagged = lambda self: True  # type: ignore[method-assign]

_RANGES: dict[type, tuple[int, int]] = {
    wit.U8: (0, 2**8 - 1),
    wit.U16: (0, 2**16 - 1),
    wit.U32: (0, 2**32 - 1),
    wit.U64: (0, 2**64 - 1),
    wit.S8: (-(2**7), 2**7 - 1),
    wit.S16: (-(2**15), 2**15 - 1),
    wit.S32: (-(2**31), 2**31 - 1),
    wit.S64: (-(2**63), 2**63 - 1),
}


def schema_of(kind: wit.ValType) -> dict[str, Any]:
    """Raises `TypeError` for what is not a plain value, such as a resource or a stream."""
    match kind:
        case _ if type(kind) in _RANGES:
            least, most = _RANGES[type(kind)]
            return {"type": "integer", "minimum": least, "maximum": most}
        case wit.Bool():
            return {"type": "boolean"}
        case wit.F32() | wit.F64():
            return {"type": "number"}
        case wit.Char():
            return {"type": "string", "minLength": 1, "maxLength": 1}
        case wit.String():
            return {"type": "string"}
        case wit.EnumType():
            return _one_of(kind.names)
        case wit.FlagsType():
            return {"type": "array", "items": _one_of(kind.names), "uniqueItems": True}
        case wit.ListType():
            return {"type": "array", "items": schema_of(kind.element)}
        case wit.TupleType():
            items = [schema_of(each) for each in kind.elements]
            return {"type": "array", "prefixItems": items, "minItems": len(items), "maxItems": len(items)}
        case wit.RecordType():
            return object_schema(kind.fields)
        case wit.OptionType() if _is_nullable(kind):
            return {"anyOf": [schema_of(kind.payload), {"type": "null"}]}
        case VariantLikeType():
            cases = _cases(kind)
            bare = [name for name, payload in cases.items() if payload is None]
            laden = [
                object_schema([(name, each)]) | {"required": [name]} for name, each in cases.items() if each
            ]
            return {"anyOf": [_one_of(bare), *laden] if bare else laden}
    raise TypeError(kind)


def object_schema(fields: Fields) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": {name: schema_of(kind) for name, kind in fields},
        "required": [name for name, kind in fields if not _is_nullable(kind)],
        "additionalProperties": False,
    }


def from_json(kind: wit.ValType | None, value: Any) -> Any:
    """The value must fit the type's schema."""
    match kind:
        case _ if type(kind) in _RANGES:
            return int(value)
        case wit.F32() | wit.F64():
            return float(value)
        case wit.FlagsType():
            return set(value)
        case wit.ListType():
            element = kind.element
            items = [from_json(element, each) for each in value]
            return bytes(items) if isinstance(element, wit.U8) else items
        case wit.TupleType():
            return tuple(map(from_json, kind.elements, value))
        case wit.RecordType():
            return SimpleNamespace(**{name: from_json(each, value.get(name)) for name, each in kind.fields})
        case wit.OptionType() if _is_nullable(kind):
            if value is None:
                return wit.Variant("none")
            return wit.Variant("some", from_json(kind.payload, value))
        case VariantLikeType():
            [(name, payload)] = [(value, None)] if isinstance(value, str) else value.items()
            return wit.Variant(name, from_json(_cases(kind)[name], payload))
    return value


def to_json(kind: wit.ValType | None, value: Any) -> Any:
    match kind:
        case wit.FlagsType():
            return [name for name in kind.names if name in value]
        case wit.ListType():
            element = kind.element
            return [to_json(element, each) for each in value]
        case wit.TupleType():
            return list(map(to_json, kind.elements, value))
        case wit.RecordType():
            return {name: to_json(each, getattr(value, name)) for name, each in kind.fields}
        case wit.OptionType() if _is_nullable(kind):
            return to_json(kind.payload, value.payload) if value.tag == "some" else None
        case VariantLikeType():
            payload = _cases(kind)[value.tag]
            return {value.tag: to_json(payload, value.payload)} if payload else value.tag
    return value


def _is_nullable(kind: wit.ValType) -> bool:
    """An option of an option has two ways to be empty, so it is written as a variant."""
    return isinstance(kind, wit.OptionType) and not isinstance(kind.payload, wit.OptionType)


def _cases(kind: VariantLikeType) -> Cases:
    return dict(kind._cases())


def _one_of(names: list[str]) -> dict[str, Any]:
    return {"type": "string", "enum": names}
