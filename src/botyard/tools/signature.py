"""A function's parameters as a model sees them, and the checking of what it sends."""

import inspect
from collections.abc import Callable, Mapping
from typing import Annotated, Any, TypeAlias, get_type_hints

import docstring_parser
from pydantic import ConfigDict, Field, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import ErrorDetails

from botyard.common.names import suggest
from botyard.tools.context import ToolContext, ToolError

Arguments: TypeAlias = Mapping[str, Any]


class _Untitled(GenerateJsonSchema):
    """Titles only repeat the names, at a cost in every request."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


class Signature:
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
            mistakes = " ".join(self._explain(mistake) for mistake in error.errors())
            raise ToolError(f"Invalid arguments. {mistakes}") from None
        return {name: getattr(valid, f"p_{name}") for name in self._names}

    def with_context(self, arguments: Arguments, context: ToolContext) -> Arguments:
        return {**arguments, self._context_name: context} if self._context_name else arguments

    def _explain(self, mistake: ErrorDetails) -> str:
        where = ".".join(map(str, mistake["loc"]))
        if mistake["type"] == "extra_forbidden" and len(mistake["loc"]) == 1:
            return f"There is no parameter '{where}'. {suggest(where, self._names)}"
        what = mistake["msg"].removeprefix("Value error, ").rstrip(".")
        return f"{where}: {what}." if where else f"{what}."
