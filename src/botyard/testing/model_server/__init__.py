"""A loopback model server that speaks the providers' wire formats, for their real SDKs to talk to."""

import json
from functools import partial

from aiohttp import web

from botyard.testing.model_server.anthropic import Messages
from botyard.testing.model_server.chat import ChatCompletions
from botyard.testing.model_server.gemini import Gemini
from botyard.testing.model_server.responses import Responses
from botyard.testing.model_server.wire import Event, Wire
from botyard.testing.script import Drop, Fail, Script, Scripted, Seen
from botyard.testing.server import LoopbackServer

API_KEY = "fake-model-key"


class FakeModelServer(LoopbackServer, Scripted):
    def __init__(self, script: Script | None = None) -> None:
        LoopbackServer.__init__(self)
        Scripted.__init__(self, script)
        self.ollama_models = {"fake": ["completion", "tools"]}
        """What it lists as an Ollama host, with each model's capabilities."""
        self.ollama_window = 32_768
        self._ollama_loaded: set[str] = set()
        self.app.router.add_post("/api/generate", self._ollama_load)
        self.app.router.add_get("/api/ps", self._ollama_running)
        self.app.router.add_get("/api/tags", self._ollama_list)
        self.app.router.add_post("/api/show", self._ollama_show)
        for wire in (ChatCompletions(), Responses(), Messages(), Gemini()):
            self.app.router.add_post(wire.path, partial(self._serve, wire))

    def spec(self, name: str = "openai-compatible:fake") -> dict[str, str]:
        """The value of `model:` in a bot file that talks to this server."""
        sdk_adds_version = name.startswith(("anthropic:", "google:"))
        return {
            "name": name,
            "base_url": self.url if sdk_adds_version else f"{self.url}/v1",
            "api_key": API_KEY,
        }

    async def _ollama_list(self, request: web.Request) -> web.Response:
        return web.json_response({"models": [{"name": name} for name in self.ollama_models]})

    async def _ollama_show(self, request: web.Request) -> web.Response:
        return web.json_response({"capabilities": self.ollama_models[(await request.json())["model"]]})

    async def _ollama_load(self, request: web.Request) -> web.Response:
        name = (await request.json())["model"]
        self._ollama_loaded.add(name if ":" in name else f"{name}:latest")
        return web.json_response({"model": name, "response": "", "done": True, "done_reason": "load"})

    async def _ollama_running(self, request: web.Request) -> web.Response:
        loaded = [{"name": name, "context_length": self.ollama_window} for name in self._ollama_loaded]
        return web.json_response({"models": loaded})

    async def _serve(self, wire: Wire, request: web.Request) -> web.StreamResponse:
        body = await request.json()
        model = request.match_info.get("model") or body["model"]
        headers = {name.lower(): value for name, value in request.headers.items()}
        seen = Seen(wire.instructions(body), wire.tools(body), list(wire.history(body)), model, body, headers)
        try:
            outcome = await self._answer(seen, list(wire.violations(body)))
        except Exception as error:
            # A 500 would be retried, which hides the test's own mistake.
            self.violations.append(f"the script raised {error!r}")
            outcome = Fail(400, message=self.violations[-1])
        if isinstance(outcome, Fail):
            wait = {} if outcome.retry_after is None else {"Retry-After": str(outcome.retry_after)}
            return web.json_response(wire.error(outcome), status=outcome.status, headers=wait)
        stream = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        try:
            await stream.prepare(request)
            for event in (
                wire.unfinished(outcome.text, model) if isinstance(outcome, Drop) else wire.events(outcome)
            ):
                await stream.write(_server_sent(event))
        except ConnectionError:
            return stream
        if isinstance(outcome, Drop) and not outcome.cleanly and request.transport:
            request.transport.close()
        return stream


def _server_sent(event: Event) -> bytes:
    if isinstance(event, str):
        return f"data: {event}\n\n".encode()
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n".encode()
