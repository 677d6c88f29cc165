"""One turn, from wherever it had got to."""

import asyncio
from collections.abc import Sequence
from itertools import takewhile
from typing import Protocol, TypeVar

from botyard.models.contract import Model, ModelError, Progress, Request, Response

CallT = TypeVar("CallT")


class Turn(Protocol[CallT]):
    """The durable side of a turn. What each method does is committed when it returns."""

    async def next_step(self) -> Request | Sequence[CallT] | None:
        """The calls that have no result yet, or else what to ask the model. None once the turn is over."""

    async def record(self, response: Response) -> None: ...

    async def give_up(self, error: ModelError) -> None: ...

    def only_reads(self, call: CallT) -> bool: ...

    async def run(self, call: CallT) -> None: ...


async def run_turn(turn: Turn[CallT], model: Model, progress: Progress) -> None:
    while step := await turn.next_step():
        if isinstance(step, Request):
            try:
                response = await model.respond(step, progress)
            except ModelError as error:
                await turn.give_up(error)
            else:
                await turn.record(response)
        else:
            # Reads run side by side. Anything else runs alone, in the order that the model gave.
            async with asyncio.TaskGroup() as together:
                for call in list(takewhile(turn.only_reads, step)) or step[:1]:
                    together.create_task(turn.run(call))
