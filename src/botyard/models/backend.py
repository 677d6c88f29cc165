"""One attempt at one model, and the ways in which it fails."""

from enum import Enum
from typing import Protocol

from botyard.common.secrets import redact
from botyard.definitions.models import ModelSpec
from botyard.models.contract import Progress, Request, Response


class Cause(Enum):
    """Why a model gave no reply, in words for anybody in a chat."""

    BUSY = "the model is getting too many requests"
    DOWN = "the model's service is having trouble"
    UNREACHABLE = "the model can't be reached"
    SILENT = "the model took too long"
    BROKEN_OFF = "the model's answer broke off"
    BAD_KEY = "the model's service did not accept my key"
    NO_CREDIT = "the model's account has run out of credit"
    NO_SUCH_MODEL = "the model I am set to use was not found"
    TOO_LONG = "this conversation is too long for the model"
    DECLINED = "the model declined to answer that"
    REJECTED = "the model's service refused the request"
    NOT_SET_UP = "my model is not set up properly"

    @property
    def passes(self) -> bool:
        """The same request may work later."""
        return self in (Cause.BUSY, Cause.DOWN, Cause.UNREACHABLE, Cause.SILENT, Cause.BROKEN_OFF)


class Failure(Exception):
    """Its message is for the operator."""

    def __init__(self, cause: Cause, detail: str, retry_after: float = 0) -> None:
        super().__init__(" ".join(redact(detail).split()))
        self.cause = cause
        self.retry_after = retry_after


def silence(spec: ModelSpec) -> Failure:
    return Failure(
        Cause.SILENT, f"Nothing came for {spec.timeout_s:g} s. A slow model needs a larger timeout_s."
    )


class Backend(Protocol):
    name: str
    calls_tools: bool
    window: int | None
    """The tokens that the model can read, once that is known."""

    async def measure(self, spec: ModelSpec) -> None:
        """Find out `window`, or raise `Failure`."""

    async def prepare(self, progress: Progress) -> None:
        """Import, download and load what is not yet there, or raise `Failure`."""

    async def attempt(self, spec: ModelSpec, request: Request, progress: Progress) -> Response:
        """Ask once, and get a whole reply or raise `Failure`."""

    async def close(self) -> None: ...
