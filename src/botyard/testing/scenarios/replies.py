"""Where a scenario's model replies come from."""

import json
import os
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

from botyard.common.clock import Clock
from botyard.models import Models
from botyard.models.contract import Model, ModelError, Progress, Request, Response, Usage
from botyard.models.messages import Prompt, Reply, Text, ToolCall
from botyard.testing.scenarios.matching import contains
from botyard.testing.scenarios.scenario import Failure, Line
from botyard.testing.scenarios.spec import ModelLine
from botyard.tools import Scope
from botyard.yard.files import Files


def latest_prompt(request: Request) -> str:
    return next((each.text for each in reversed(request.history) if isinstance(each, Prompt)), "")


class Replies:
    def calls_tools(self, scope: Scope) -> bool:
        return True

    def begin(self, lines: list[Line]) -> None:
        """An exchange begins, with these `model` steps."""

    async def respond(self, scope: Scope, request: Request) -> Response:
        raise NotImplementedError

    def request_for(self, step: int) -> int:
        """Which of the exchange's requests one of its `model` steps answered. Both count from 0."""
        return step

    def end(self) -> None:
        """The exchange is over."""

    def finish(self) -> None:
        """The scenario has passed so far."""

    async def close(self) -> None:
        """Release connections."""


class Made:
    """Makes a response of a reply that was written down."""

    def __init__(self) -> None:
        self._numbers = count(1)

    def response(self, text: str, calls: list[tuple[str, str]]) -> Response:
        made = [ToolCall(id=f"call_{next(self._numbers)}", name=name, arguments=each) for name, each in calls]
        return Response(Reply(parts=[*([Text(text=text)] if text else []), *made], model="scripted"), Usage())


class Script(Replies):
    """A request takes the first of its exchange's lines that is unused and is not meant for another."""

    def __init__(self) -> None:
        self._unused: dict[int, Line] = {}
        self._requests: dict[int, int] = {}
        self._made = Made()

    def begin(self, lines: list[Line]) -> None:
        self._unused, self._requests = dict(enumerate(lines)), {}

    async def respond(self, scope: Scope, request: Request) -> Response:
        prompt = latest_prompt(request)
        step = next((step for step, line in self._unused.items() if _is_for(line.value, scope, prompt)), None)
        if step is None:
            raise Failure(
                f"The agent {scope.agent_id} asked its model, and no 'model' step is left for it.\n"
                f"Its latest prompt was: {prompt}"
            )
        self._requests[step] = len(self._requests)
        reply: ModelLine = self._unused.pop(step).value
        if reply.fail:
            raise ModelError("I can't answer: the model is unavailable. Please try again in a while.")
        arguments = reply.arguments if isinstance(reply.arguments, str) else json.dumps(reply.arguments)
        return self._made.response(reply.say, [(reply.call, arguments)] if reply.call else [])

    def request_for(self, step: int) -> int:
        return self._requests.get(step, step)

    def end(self) -> None:
        for line in self._unused.values():
            raise Failure("The model was never asked for this reply.", line.number)


def _is_for(line: ModelLine, scope: Scope, prompt: str) -> bool:
    return (
        line.agent in (None, scope.agent_id)
        and line.surface in (None, scope.surface)
        and contains(prompt, line.asked or "")
    )


class Live(Replies):
    """The only part of a scenario that sees the real environment, .env and stored credentials."""

    def __init__(self, root: Path) -> None:
        with closing(Files(root, os.environ)) as files:
            self._real = files.load().definitions
        self._models = Models(self._real.env, Clock(), root)

    def calls_tools(self, scope: Scope) -> bool:
        return self._model(scope).calls_tools

    async def respond(self, scope: Scope, request: Request) -> Response:
        try:
            return await self._model(scope).respond(request, Progress())
        except ModelError as error:
            raise Failure(f"The live model did not answer. {error.detail or error}") from None

    async def close(self) -> None:
        await self._models.close()

    def _model(self, scope: Scope) -> Model:
        agent = scope.agent
        with suppress(KeyError):  # An id that comes from a variable may differ.
            agent = self._real.bots[scope.bot.id].spec.roster[scope.agent_id]
        return self._models.get(agent.model)
