"""A live model's replies, kept in a file beside the scenarios and played back."""

import hashlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError

from botyard.common.secrets import redact
from botyard.models.contract import Request, Response
from botyard.testing.scenarios.matching import as_json
from botyard.testing.scenarios.replies import Live, Made, Replies, latest_prompt
from botyard.testing.scenarios.scenario import Failure, Scenario
from botyard.tools import Scope
from botyard.toolsets import BUILT_IN

_AGAIN = "Record it again with: botyard test --record"


class _Take(BaseModel):
    agent: str
    prompt: str
    setup: dict[str, str]
    """A digest of each thing that the reply depends on, besides the conversation."""
    calls_tools: bool
    text: str
    calls: list[tuple[str, str]]


class _Recording(BaseModel):
    steps: str
    """A digest of what happens in the scenario. What it expects can change freely."""
    replies: list[_Take]
    format: int = 1
    """In 1, the digests of tools and instructions took in Botyard's own, which upgrades change."""


_File = TypeAdapter(dict[str, _Recording])


def recording_file(scenario: Scenario) -> Path:
    return scenario.file.with_suffix(".json")


def _read(scenario: Scenario) -> dict[str, _Recording]:
    file = recording_file(scenario)
    try:
        return _File.validate_json(file.read_bytes()) if file.exists() else {}
    except (OSError, ValidationError):
        raise Failure(f"{file.name} cannot be read as a recording. Delete it. {_AGAIN}") from None


def _digest(value: Any) -> str:
    return hashlib.sha256(as_json(value).encode()).hexdigest()[:12]


def _steps(scenario: Scenario) -> str:
    happenings = [(line.key, line.value) for line in scenario.lines if not line.is_expectation]
    return _digest(
        [scenario.start, scenario.stubs, [scenario.people.get(k) for k, _ in happenings], happenings]
    )


def _setup(scope: Scope, request: Request) -> dict[str, str]:
    """Only what the author wrote, so that a recording outlasts an upgrade."""
    own_tools = [asdict(tool) for tool in request.tools if tool.name.partition("__")[0] not in BUILT_IN]
    bindings = scope.agent.model_dump(include={"toolsets", "allowed_tools"}, exclude_unset=True)
    descriptions = [agent.description for agent in scope.bot.roster.values()]
    return {
        "model": _digest([model.name for model in scope.agent.model]),
        "tools": _digest([own_tools, bindings]),
        "instructions": _digest([redact(scope.agent.instructions), descriptions]),
    }


class Recorder(Live):
    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario.root)
        self._scenario = scenario
        self._takes: list[_Take] = []

    async def respond(self, scope: Scope, request: Request) -> Response:
        response = await super().respond(scope, request)
        self._takes.append(
            _Take(
                agent=scope.agent_id,
                prompt=latest_prompt(request),
                setup=_setup(scope, request),
                calls_tools=self.calls_tools(scope),
                text=redact(response.reply.text),
                calls=[(call.name, redact(call.arguments)) for call in response.reply.calls],
            )
        )
        return response

    def finish(self) -> None:
        if self._takes:
            recording = _Recording(steps=_steps(self._scenario), replies=self._takes, format=2)
            recordings = _read(self._scenario) | {self._scenario.name: recording}
            recording_file(self._scenario).write_bytes(_File.dump_json(recordings, indent=2) + b"\n")


class Playback(Replies):
    """An agent's request takes its first unused reply to the same prompt or, with none, to any."""

    def __init__(self, scenario: Scenario) -> None:
        self._recording = _read(scenario).get(scenario.name)
        if self._recording and self._recording.steps != _steps(scenario):
            raise _stale("the scenario's steps or stubs have changed")
        self._unused = list(self._recording.replies) if self._recording else []
        self._only_chat = {take.agent for take in self._unused if not take.calls_tools}
        self._made = Made()

    def calls_tools(self, scope: Scope) -> bool:
        return scope.agent_id not in self._only_chat

    async def respond(self, scope: Scope, request: Request) -> Response:
        if self._recording is None:
            raise Failure(
                f"The agent {scope.agent_id} asked its model, and this scenario has no replies.\n"
                "Add 'model' steps, or record a live model's with: botyard test --record"
            )
        own = [take for take in self._unused if take.agent == scope.agent_id]
        if not own:
            raise _stale(f"{scope.agent_id} asks its model more often than it did")
        # A prompt may hold an id that is new in each run.
        take = next((take for take in own if take.prompt == latest_prompt(request)), own[0])
        for name, digest in _setup(scope, request).items():
            if take.setup.get(name) != digest and (self._recording.format > 1 or name == "model"):
                raise _stale(f"it was made before a change to the {name} of {scope.agent_id}")
        self._unused.remove(take)
        return self._made.response(take.text, take.calls)

    def finish(self) -> None:
        if self._unused:
            raise _stale(f"{self._unused[0].agent} asks its model less often than it did")


def _stale(why: str) -> Failure:
    return Failure(f"The recording is stale: {why}.\n{_AGAIN}")
