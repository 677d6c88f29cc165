"""What a bot file may say about approval policies."""

from typing import Annotated, Literal, Self, TypeAlias

from pydantic import Field, PositiveFloat, model_validator

from botyard.definitions.fields import Many, Spec, short_for
from botyard.definitions.models import ModelSpec

PolicyKind: TypeAlias = Literal["required", "rego", "judge"]


class Policy(Spec):
    approval: Literal["required"] | None = None
    """A person must approve each call."""
    rego: str | None = Field(None, min_length=1)
    """A `.rego` file, relative to the yard, or the rules themselves: `allow`, `ask` and `deny`."""
    judge: str | None = Field(None, min_length=1)
    """Instructions by which a model allows a call, denies it or has a person asked."""
    model: Many[Annotated[ModelSpec, short_for("name")]] = []
    """The judge's model. Default: the agent's."""
    timeout_s: PositiveFloat = 30
    """How long the judge may take before a person is asked."""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(each is not None for each in (self.approval, self.rego, self.judge)) != 1:
            raise ValueError("needs exactly one of 'required', 'rego' and 'judge'. For several, write a list")
        if self.judge is None and self.model_fields_set & {"model", "timeout_s"}:
            raise ValueError("only a judge has a 'model' or a 'timeout_s'")
        return self

    @property
    def kind(self) -> PolicyKind:
        return "judge" if self.judge else "rego" if self.rego else "required"

    @property
    def rego_file(self) -> str | None:
        return self.rego if self.rego and self.rego.endswith(".rego") and "\n" not in self.rego else None


Policies: TypeAlias = dict[
    str, Annotated[Many[Annotated[Policy, short_for("approval")]], Field(min_length=1)]
]


def added(inherited: Policies, own: Policies) -> Policies:
    """An agent cannot take away a policy of the top agent's."""
    return {key: [*inherited.get(key, ()), *own.get(key, ())] for key in inherited | own}
