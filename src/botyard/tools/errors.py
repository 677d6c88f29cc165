"""Failures that a script can tell apart. To a model each is only its message."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

from botyard.tools.context import ToolError

RefusalCode: TypeAlias = Literal[
    "invalid_arguments", "not_found", "denied", "approval_required", "limit_reached"
]


class Refusal(ToolError):
    """Its message must hold no argument's value, as the tool service passes it on unmasked."""

    def __init__(self, code: RefusalCode, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.field = field


class DeniedByPolicy(ToolError):
    """The policy's reason may quote the arguments."""


class InvalidArguments(ToolError):
    """`paths` leads to each argument that is wrong. The message may quote them."""

    def __init__(self, mistakes: str, paths: Sequence[Sequence[str | int]] = ()) -> None:
        super().__init__(f"Invalid arguments. {mistakes}")
        self.paths = paths
