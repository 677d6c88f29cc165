"""One turn, from wherever it had got to."""

import asyncio
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Protocol, TypeVar

from botyard.models.contract import Model, ModelError, Progress, Request, Response

CallT = TypeVar("CallT")


class Turn(Protocol[CallT]):
    """The durable side of a turn. What each method does is committed when it returns."""

    def observed(self) -> AbstractContextManager[None]:
        """Meanwhile, logs, metrics and traces know of the turn."""

    async def ask(self, model: Model, request: Request, progress: Progress) -> Response: ...

    async def next_step(self, progress: Progress) -> Request | Sequence[CallT] | None:
        """The calls that have no result yet, or else what to ask the model. None once the turn is over."""

    async def record(self, response: Response) -> None: ...

    async def failed(self, error: ModelError) -> None:
        """This ends the turn, unless a smaller request may do better."""

    async def only_reads(self, call: CallT) -> bool: ...

    async def run(self, call: CallT) -> None: ...


async def run_turn(turn: Turn[CallT], model: Model, progress: Progress) -> None:
    with turn.observed():
        await _take_steps(turn, model, progress)


async def _take_steps(turn: Turn[CallT], model: Model, progress: Progress) -> None:
    while step := await turn.next_step(progress):
        if isinstance(step, Request):
            try:
                response = await turn.ask(model, step, progress)
            except ModelError as error:
                await turn.failed(error)
            else:
                await turn.record(response)
        else:
            async with asyncio.TaskGroup() as together:
                for call in await _next_batch(turn, step):
                    together.create_task(turn.run(call))


async def _next_batch(turn: Turn[CallT], calls: Sequence[CallT]) -> Sequence[CallT]:
    """Reads run side by side. Anything else runs alone, in the order that the model gave."""
    if len(calls) == 1:
        return calls
    reads = 0
    while reads < len(calls) and await turn.only_reads(calls[reads]):
        reads += 1
    return calls[: reads or 1]
