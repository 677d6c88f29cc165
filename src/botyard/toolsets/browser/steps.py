"""What a model may ask the browser to do."""

from collections.abc import Sequence
from typing import Any, Literal, Self, TypeAlias, get_args

from pydantic import BaseModel, ConfigDict, Field, model_validator

from botyard.common.words import PermissionClass

Session: TypeAlias = Literal["bot", "none"]
Action: TypeAlias = Literal[
    "goto", "read", "click", "type", "select", "press", "scroll", "wait", "script", "screenshot"
]

MOST_STEPS = 20
STEP_S = 30
CALL_S = 90

CLASSES: dict[str, PermissionClass] = {
    action: "write" if action in ("click", "type", "select", "press", "script") else "read"
    for action in get_args(Action)
}
_NEEDS = {
    "goto": ("url",),
    "click": ("target",),
    "type": ("target",),
    "select": ("target", "text"),
    "press": ("key",),
    "script": ("text",),
}


def _trim(schema: dict[str, Any]) -> None:
    """The schema is sent with every model request."""
    del schema["title"]
    for field in schema["properties"].values():
        field.pop("default", None)


class Step(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, json_schema_extra=_trim)

    action: Action
    target: str = Field("", description="A reference, or a CSS or text=… selector")
    url: str = ""
    text: str = ""
    secret: str = Field("", description="The name of a configured password")
    key: str = ""
    seconds: float = Field(0, ge=0, le=20)
    part: int = Field(1, ge=1)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        """Some models send every field."""
        if isinstance(given, dict):
            return {name: value for name, value in given.items() if value is not None}
        return given

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if missing := [name for name in _NEEDS.get(self.action, ()) if not getattr(self, name)]:
            raise ValueError(f"{self.action} needs {' and '.join(missing)}")
        if self.secret and (self.action != "type" or self.text):
            raise ValueError("secret goes only with type, in place of text")
        if self.action == "type" and not (self.secret or "text" in self.model_fields_set):
            raise ValueError("type needs text or secret")
        return self

    @property
    def writes(self) -> bool:
        return CLASSES[self.action] == "write"

    def __str__(self) -> str:
        return f"{self.action} {self.url if self.action == 'goto' else self.target or self.key}".strip()[:200]


def all_steps(url: str | None, steps: Sequence[Step]) -> list[Step]:
    opening = [Step(action="goto", url=url)] if url else []
    return [*opening, *steps] or [Step(action="read")]
