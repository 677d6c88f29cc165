"""What the agent loop needs of a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Protocol

from botyard.common.errors import BotyardError
from botyard.definitions.models import ModelSpec
from botyard.models.messages import Message, Reply
from botyard.models.window import Window


class ModelError(BotyardError):
    """No model could answer. The message is one plain line, fit for anybody in a chat."""

    def __init__(self, line: str, detail: str = "") -> None:
        super().__init__(line)
        self.detail = detail
        """What each model said and what to do about it, for the operator."""


class Overflow(ModelError):
    """The request did not fit a model's window."""

    def __init__(self, line: str, detail: str = "", room: int | None = None) -> None:
        super().__init__(line, detail)
        self.room = room
        """The tokens that a request to that model may have, as far as is known."""


@dataclass(frozen=True)
class ToolSchema:
    name: str
    description: str
    parameters: dict[str, Any]


@dataclass(frozen=True)
class Request:
    instructions: str
    history: Sequence[Message]
    tools: Sequence[ToolSchema] = ()
    retry_for: timedelta = timedelta(0)
    """How long to keep trying through an outage."""
    is_summary: bool = False
    """It asks for a summary of a long conversation, and not for the agent's next step."""


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    usd: float | None = None
    """None where the model's price is unknown."""


@dataclass(frozen=True)
class Response:
    reply: Reply
    usage: Usage
    cut_short: bool = False
    """The reply hit the limit on its length."""


class Progress:
    """Hears how a request is going. Override what you want to show."""

    def text(self, so_far: str) -> None:
        """The reply up to now. After a retry it starts again."""

    def status(self, line: str) -> None:
        """Why nothing is coming yet: a download, or a wait before a retry."""


class Model(Protocol):
    @property
    def name(self) -> str:
        """`PROVIDER:MODEL` of the first choice, with `auto` resolved."""

    @property
    def calls_tools(self) -> bool:
        """If not, it is offered none."""

    @property
    def notice(self) -> str | None:
        """One line that whoever starts a bot on this model should read."""

    async def warm_up(self, progress: Progress) -> None:
        """Do ahead of time the imports and downloads that the first request would wait for."""

    async def respond(self, request: Request, progress: Progress) -> Response:
        """Get one reply, through retries and fallbacks, or raise `ModelError`."""


class ModelSource(Protocol):
    def get(self, specs: Sequence[ModelSpec]) -> Model:
        """The model for a list of fallbacks. It must be cheap."""

    def window(self, specs: Sequence[ModelSpec]) -> Window | None:
        """What their requests must fit, or None until `measure` has found out. It must be cheap."""

    async def measure(self, specs: Sequence[ModelSpec]) -> Window:
        """Find out, or else guess. It never fails."""

    async def close(self) -> None: ...
