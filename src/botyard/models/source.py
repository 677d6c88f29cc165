"""The models of a yard: a list of fallbacks is tried in turn, and again while an outage may pass."""

import heapq
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from math import ceil
from pathlib import Path

from botyard.common.clock import Clock, backoff
from botyard.common.durations import spell_duration
from botyard.common.errors import BotyardError
from botyard.common.logs import get_logger
from botyard.definitions.models import ModelSpec
from botyard.models.backend import Backend, Cause, Failure
from botyard.models.contract import Model, ModelError, Overflow, Progress, Request, Response
from botyard.models.local import LocalBackend
from botyard.models.providers import STARTER, Endpoint, locate, model_name, require_extra
from botyard.models.remote import RemoteBackend
from botyard.models.window import UNKNOWN_WINDOW, Window, room_in, smallest_room

log = get_logger(__name__)

CAPABLE_MODEL = (
    "For a capable model, set ANTHROPIC_API_KEY, OPENAI_API_KEY, GOOGLE_API_KEY, "
    "OPENROUTER_API_KEY or OLLAMA_HOST in .env and use `model: auto`."
)


class Models:
    def __init__(self, env: Mapping[str, str], clock: Clock, root: Path | None = None) -> None:
        """`env` is read at each request, so a new key takes effect. Relative folders start from `root`."""
        self._env = env
        self._clock = clock
        self._root = root
        self._backends: dict[Endpoint, Backend] = {}

    def get(self, specs: Sequence[ModelSpec]) -> Model:
        return _Fallbacks(specs, self._backend, self._env, self._clock)

    def window(self, specs: Sequence[ModelSpec]) -> Window | None:
        for position, spec in enumerate(specs):
            try:
                backend = self._backend(spec)
            except Failure:
                continue
            tokens = spec.context_window or backend.window
            if tokens is None:
                return None
            return Window(smallest_room(tokens, specs[position:]), summarises=backend.name != STARTER)
        return Window(smallest_room(UNKNOWN_WINDOW, specs))

    async def measure(self, specs: Sequence[ModelSpec]) -> Window:
        for position, spec in enumerate(specs):
            try:
                await self._backend(spec).measure(spec)
            except Failure as failure:
                log.warning("The context window of %s is unknown: %s", spec.name, failure)
            else:
                return self.window(specs[position:]) or Window(smallest_room(UNKNOWN_WINDOW, specs))
        return Window(smallest_room(UNKNOWN_WINDOW, specs))

    async def close(self) -> None:
        while self._backends:
            await self._backends.popitem()[1].close()

    def _backend(self, spec: ModelSpec) -> Backend:
        try:
            endpoint = locate(spec, self._env, self._root)
            if endpoint not in self._backends:
                require_extra(endpoint.provider)
                is_local = endpoint.provider == "local"
                backend = (
                    LocalBackend(endpoint, self._env) if is_local else RemoteBackend(endpoint, self._clock)
                )
                self._backends.setdefault(endpoint, backend)
        except BotyardError as problem:
            raise Failure(Cause.NOT_SET_UP, str(problem)) from problem
        return self._backends[endpoint]


class _Fallbacks:
    def __init__(
        self,
        specs: Sequence[ModelSpec],
        backend: Callable[[ModelSpec], Backend],
        env: Mapping[str, str],
        clock: Clock,
    ) -> None:
        self._specs = specs
        self._backend = backend
        self._env = env
        self._clock = clock

    @property
    def name(self) -> str:
        return self._name(self._specs[0])

    @property
    def calls_tools(self) -> bool:
        try:
            return self._backend(self._specs[0]).calls_tools
        except Failure:
            return not self.name.startswith("local:")

    @property
    def notice(self) -> str | None:
        if self.name == STARTER:
            return f"This is a tiny starter model that only chats and cannot use tools. {CAPABLE_MODEL}"
        return None if self.calls_tools else f"{self.name} only chats here: it is offered no tools."

    async def warm_up(self, progress: Progress) -> None:
        """Prepare the first model that can be, or raise `ModelError`."""
        failures = {}
        for position, spec in enumerate(self._specs):
            try:
                return await self._backend(spec).prepare(progress)
            except Failure as failure:
                failures[position] = failure
        raise self._give_up(failures)

    async def respond(self, request: Request, progress: Progress) -> Response:
        start = self._clock.now()
        deadline = start + request.retry_for
        due = [(start, position) for position in range(len(self._specs))]
        failures: dict[int, Failure] = {}
        tries: Counter[int] = Counter()
        while due:
            when, position = heapq.heappop(due)
            if position in failures:
                if self._clock.now() >= deadline:
                    break
                await self._wait((when - self._clock.now()).total_seconds(), failures[position], progress)
            spec = self._specs[position]
            try:
                return await self._backend(spec).attempt(spec, request, progress)
            except Failure as failure:
                log.warning("%s failed: %s", self._name(spec), failure)
                failures[position] = failure
                tries[position] += 1
                now = self._clock.now()
                left = (deadline - now).total_seconds()
                if failure.cause.passes and left > 0 and failure.retry_after <= left:
                    pause = min(max(failure.retry_after, backoff(tries[position])), left)
                    heapq.heappush(due, (now + timedelta(seconds=pause), position))
        raise self._give_up(failures)

    async def _wait(self, seconds: float, failure: Failure, progress: Progress) -> None:
        if seconds > 0:
            pause = spell_duration(timedelta(seconds=ceil(seconds)))
            progress.status(f"{failure.cause.value.capitalize()}. Trying again in {pause}.")
            await self._clock.sleep(seconds)

    def _name(self, spec: ModelSpec) -> str:
        try:
            return self._backend(spec).name
        except Failure:
            return model_name(spec, self._env)

    def _give_up(self, failures: Mapping[int, Failure]) -> ModelError:
        details = "\n".join(
            f"{self._name(self._specs[position])}: {failure}" for position, failure in failures.items()
        )
        # An overflow is the one thing that can be put right.
        for position, failure in failures.items():
            if failure.cause is Cause.TOO_LONG:
                spec = self._specs[position]
                tokens = spec.context_window or self._backend(spec).window
                line = f"I can't answer: {failure.cause.value}. Send /new to start afresh."
                return Overflow(line, details, room_in(tokens, spec) if tokens else None)
        cause = next(iter(failures.values())).cause
        advice = " Please try again in a while." if cause.passes else ""
        return ModelError(f"I can't answer: {cause.value}.{advice}", details)
