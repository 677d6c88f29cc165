"""What a bot file may say about a WebAssembly component."""

from typing import Annotated, Self

from pydantic import Field, PositiveFloat, model_validator

from botyard.common.words import PermissionClass
from botyard.definitions.fields import Matching, Secret, Spec, short_for

_DIGEST = r"sha256:[0-9a-f]{64}"
_IMAGE = rf"(localhost|[\w-]+(\.[\w-]+)+)(:\d{{1,5}})?(/[a-z0-9][a-z0-9._-]*)+(:[\w.-]+)?(@{_DIGEST})?"


class FunctionNotes(Spec):
    description: str = ""
    """What the model is told. Default: the component's own documentation."""
    permission: PermissionClass | None = None
    """Its class. Default: `write` if its grants let it change anything, and otherwise `read`."""


class Login(Spec):
    username: Annotated[str, Matching(r"[^:]+", "is not a user name, which has no colon")]
    password: Secret


class WasmSpec(Spec):
    file: str | None = None
    """A component, relative to the yard."""
    image: Annotated[str, Matching(_IMAGE, "is not an image. Write REGISTRY/NAME@sha256:DIGEST")] | None = (
        None
    )
    """A component in an OCI registry."""
    digest: Annotated[str, Matching(_DIGEST, "is not a digest: write sha256: and 64 of 0-9 a-f")] | None = (
        None
    )
    """Of the file, or of the image's manifest."""
    login: Login | None = None
    """For the registry."""
    fuel: Annotated[int, Field(gt=0, lt=2**63)] = 10_000_000_000
    """About how many instructions a call may run."""
    memory_mb: Annotated[int, Field(gt=0, le=4096)] = 128
    timeout_s: Annotated[PositiveFloat, Field(le=3600)] = 30
    functions: dict[str, Annotated[FunctionNotes, short_for("description")]] = {}
    """By tool name."""

    @model_validator(mode="after")
    def _one_pinned_source(self) -> Self:
        if bool(self.file) == bool(self.image):
            raise ValueError("needs exactly one of 'file' and 'image'")
        if self.image and not self.pin:
            raise ValueError("an image must be pinned, as a tag can be moved. Add @sha256:DIGEST to it")
        if self.digest not in (None, self.pin):
            raise ValueError("'digest' is not the one in 'image'. Keep one of the two")
        return self

    @property
    def pin(self) -> str | None:
        return (self.image or "").partition("@")[2] or self.digest
