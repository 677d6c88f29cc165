"""A function's parameters as a model sees them, and the checking of what it sends."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any, Protocol, TypeAlias, get_type_hints

import docstring_parser
from pydantic import ConfigDict, Field, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import ErrorDetails, from_json

from botyard.common.names import suggest
from botyard.tools.context import ToolContext
from botyard.tools.errors import InvalidArguments

Arguments: TypeAlias = Mapping[str, Any]


class _Untitled(GenerateJsonSchema):
    """Titles only repeat the names, at a cost in every request."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


class Signature(Protocol):
    schema: dict[str, Any]
    context_type: type[ToolContext]

    def validate(self, arguments: str) -> Arguments:
        """Raises `InvalidArguments`, in words from which a model can correct its call."""

    def with_context(self, arguments: Arguments, context: ToolContext) -> Arguments:
        """The keywords to call the function with."""


class SchemaSignature:
    """Parameters that come as a JSON Schema. The function takes `context` and `arguments`."""

    context_type = ToolContext

    def __init__(self, schema: Mapping[str, Any]) -> None:
        self.schema = {"type": "object", "properties": {}, **schema}

    def validate(self, arguments: str) -> Arguments:
        from jsonschema.validators import validator_for  # Slow to import, and few yards need it.
        from referencing import Registry

        try:
            given: Arguments = from_json(arguments.strip() or "{}", allow_inf_nan=False)
        except ValueError as error:
            raise InvalidArguments(f"Invalid JSON: {error}.") from None
        # With a registry of its own it fetches no `$ref` from the network.
        validator = validator_for(self.schema)(self.schema, registry=Registry())
        if mistakes := list(validator.iter_errors(given)):
            told = " ".join(_at(each.path, each.message) for each in mistakes)
            raise InvalidArguments(told, [each.path for each in mistakes])
        return given

    def with_context(self, arguments: Arguments, context: ToolContext) -> Arguments:
        return {"context": context, "arguments": arguments}


class FunctionSignature:
    def __init__(self, function: Callable[..., Any]) -> None:
        docstring = docstring_parser.parse(inspect.getdoc(function) or "")
        self.description = (docstring.description or "").strip()
        self.context_type: type[ToolContext] = ToolContext
        self._context_name: str | None = None
        self._names: list[str] = []

        described = {parameter.arg_name: parameter.description for parameter in docstring.params}
        hints = get_type_hints(function, include_extras=True)
        fields: dict[str, Any] = {}
        for name, parameter in inspect.signature(function).parameters.items():
            if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                raise ValueError(f"'{parameter}' in {function.__name__} must be an ordinary named parameter")
            hint = hints.get(name, Any)
            if isinstance(hint, type) and issubclass(hint, ToolContext):
                self._context_name, self.context_type = name, hint
                continue
            self._names.append(name)
            notes: dict[str, Any] = {"description": described[name]} if name in described else {}
            default = ... if parameter.default is parameter.empty else parameter.default
            # Aliased, because a parameter may be named like something of pydantic's own.
            fields[f"p_{name}"] = (Annotated[hint, Field(alias=name, **notes)], default)

        config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
        self._model = create_model("Arguments", __config__=config, **fields)
        self.schema = self._model.model_json_schema(schema_generator=_Untitled)
        del self.schema["title"]

    def validate(self, arguments: str) -> Arguments:
        try:
            valid = self._model.model_validate_json(arguments.strip() or "{}")
        except ValidationError as error:
            mistakes = error.errors()
            told = " ".join(map(self._explain, mistakes))
            raise InvalidArguments(told, [each["loc"] for each in mistakes]) from None
        return {name: getattr(valid, f"p_{name}") for name in self._names}

    def with_context(self, arguments: Arguments, context: ToolContext) -> Arguments:
        return {**arguments, self._context_name: context} if self._context_name else arguments

    def _explain(self, mistake: ErrorDetails) -> str:
        if mistake["type"] == "extra_forbidden" and len(mistake["loc"]) == 1:
            name = str(mistake["loc"][0])
            return f"There is no parameter '{name}'. {suggest(name, self._names)}"
        return _at(mistake["loc"], mistake["msg"].removeprefix("Value error, "))


def _at(path: Iterable[str | int], what: str) -> str:
    where = ".".join(map(str, path))
    return f"{where}: {what.rstrip('.')}.".removeprefix(": ")
