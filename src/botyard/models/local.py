"""A model that runs on this machine, in a process of its own.

mistralrs holds the interpreter's lock while a model loads, so a thread would stall every chat.
"""

import asyncio
import json
import os
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import Mapping
from itertools import count, groupby
from pathlib import Path
from typing import Any

from botyard.definitions.models import ModelSpec
from botyard.models.backend import Cause, Failure, silence
from botyard.models.contract import Progress, Request, Response, Usage
from botyard.models.history import acceptable, calls_as_text
from botyard.models.messages import Prompt, Reply, Text
from botyard.models.providers import STARTER, Endpoint
from botyard.models.sight import blind

WORKER = Path(__file__).with_name("local_worker.py")
CONTEXT_WINDOW = 2048
"""Tokens. Whatever the model allows, a processor is slow to read much more."""
MAX_TOKENS = 256


class LocalBackend:
    calls_tools = False
    window: int | None = CONTEXT_WINDOW

    def __init__(self, endpoint: Endpoint, env: Mapping[str, str]) -> None:
        self.name = endpoint.name
        self._endpoint = endpoint
        self._env = env
        self._worker: Process | None = None
        self._loaded = False
        self._in_use = asyncio.Lock()
        self._job_numbers = count(1)

    async def prepare(self, progress: Progress) -> None:
        async with self._in_use:
            await self._load(progress)

    async def measure(self, spec: ModelSpec) -> None:
        """The window is our own choice."""

    async def attempt(self, spec: ModelSpec, request: Request, progress: Progress) -> Response:
        job = {
            "number": next(self._job_numbers),
            "instructions": request.instructions,
            "turns": self._turns(blind(request)),
            "context_window": spec.context_window or CONTEXT_WINDOW,
            "max_tokens": spec.max_tokens or MAX_TOKENS,
            "temperature": spec.temperature or 0,
        }
        async with self._in_use:
            await self._load(progress)
            self._send(job)
            try:
                return await self._reply(job["number"], spec, progress)
            except asyncio.CancelledError:
                self._send(None)
                raise
            except TimeoutError:
                await self.close()
                raise silence(spec) from None

    async def close(self) -> None:
        worker, self._worker, self._loaded = self._worker, None, False
        if worker:
            if worker.returncode is None:
                worker.terminate()
            await worker.wait()

    def _turns(self, request: Request) -> list[dict[str, str]]:
        """Many chat templates insist that the two roles take turns."""
        history = calls_as_text(acceptable(request.history, self.name, stamps=self.name != STARTER))
        runs = groupby(history, lambda message: "user" if isinstance(message, Prompt) else "assistant")
        return [{"role": role, "content": "\n\n".join(message.text for message in run)} for role, run in runs]

    async def _load(self, progress: Progress) -> None:
        if self._worker is None or self._worker.returncode is not None:
            await self._start()
        while not self._loaded:
            event = await self._receive()
            if "status" in event:
                progress.status(event["status"])
            elif "failure" in event:
                await self.close()
                raise Failure(Cause[event["failure"]], event["detail"])
            else:
                self._loaded = True

    async def _start(self) -> None:
        endpoint = self._endpoint
        hub_settings = {name: value for name, value in self._env.items() if name.startswith("HF_")}
        self._loaded = False
        self._worker = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", WORKER, endpoint.model, endpoint.folder or ""),
            stdin=PIPE,
            stdout=PIPE,
            stderr=DEVNULL,
            env={**os.environ, **hub_settings, "HF_ENDPOINT": endpoint.url, "HF_TOKEN": endpoint.key},
            # Ctrl-C in the terminal stops a reply, and must not unload the model.
            start_new_session=True,
        )

    async def _reply(self, number: object, spec: ModelSpec, progress: Progress) -> Response:
        text = ""
        while True:
            async with asyncio.timeout(spec.timeout_s):
                event = await self._receive()
            if event["number"] != number:
                continue
            if "failure" in event:
                raise Failure(Cause[event["failure"]], event["detail"])
            if "text" in event:
                text += event["text"]
                progress.text(text)
            else:
                reply = Reply(parts=[Text(text=text)] if text else [], model=self.name)
                usage = Usage(event["input_tokens"], event["output_tokens"], usd=0)
                return Response(reply, usage, event["cut_short"])

    def _send(self, job: dict[str, Any] | None) -> None:
        if self._worker and self._worker.stdin:
            self._worker.stdin.write(f"{json.dumps(job)}\n".encode())

    async def _receive(self) -> dict[str, Any]:
        worker = self._worker
        if worker and worker.stdout and (line := await worker.stdout.readline()).endswith(b"\n"):
            event: dict[str, Any] = json.loads(line)
            return event
        status = worker and await worker.wait()
        raise Failure(Cause.BROKEN_OFF, f"The model's process ended with status {status}. Is memory short?")
