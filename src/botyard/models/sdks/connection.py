"""One streamed request through pydantic-ai's model layer."""

import asyncio

import httpx2
from pydantic_ai import messages as ai
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from botyard.common.clock import Clock
from botyard.definitions.models import ModelSpec
from botyard.models.backend import Cause, Failure, silence
from botyard.models.contract import Progress, Request, Response, Usage
from botyard.models.history import acceptable, calls_as_text
from botyard.models.providers import PROVIDERS, Endpoint
from botyard.models.sdks.convert import to_messages, to_reply
from botyard.models.sdks.errors import explain
from botyard.models.sdks.prices import cost
from botyard.models.sdks.shortcuts import adapt_each_tool_once

CALLS_NEED_TOOLS = ("anthropic", "google", "openrouter")
"""These, or the clouds behind them, may refuse a history with calls in it when no tools are offered."""


def http_client(kind: type[httpx2.AsyncClient] = httpx2.AsyncClient) -> httpx2.AsyncClient:
    """With no limit on reading, which is the spec's to set, and room for every chat to ask at once."""
    limits = httpx2.Limits(max_connections=10_000, max_keepalive_connections=20)
    return kind(timeout=httpx2.Timeout(None, connect=10), limits=limits, follow_redirects=False)


class Connection:
    def __init__(self, endpoint: Endpoint, model: Model, http: httpx2.AsyncClient, clock: Clock) -> None:
        """The model's SDK must not retry: `source` does that, and tells the person."""
        adapt_each_tool_once(model)
        self.published_window = model.context_window
        self._endpoint = endpoint
        self._model = model
        self._http = http
        self._clock = clock

    async def ask(self, spec: ModelSpec, request: Request, progress: Progress) -> Response:
        response = await self._stream(spec, request, progress)
        reason = (response.provider_details or {}).get("finish_reason")
        if response.finish_reason == "content_filter":
            raise Failure(
                Cause.DECLINED, f"The provider's filter stopped the reply: {response.provider_details}"
            )
        if response.finish_reason == "error":
            raise Failure(Cause.BROKEN_OFF, f"The reply ended in an error: {reason}")
        if response.state != "complete" or not (response.finish_reason or reason):
            raise Failure(Cause.BROKEN_OFF, "The stream ended before the reply did.")
        used = response.usage
        usd = cost(used, self._endpoint, spec.price)
        return Response(
            to_reply(response, self._endpoint.name),
            Usage(used.input_tokens, used.output_tokens, used.cache_read_tokens, usd),
            cut_short=response.finish_reason == "length",
        )

    async def close(self) -> None:
        await self._http.aclose()

    async def _stream(self, spec: ModelSpec, request: Request, progress: Progress) -> ai.ModelResponse:
        stream = None
        shown = ""
        try:
            parameters = _parameters(request)
            messages = self._model.prepare_messages(self._messages(request), parameters)
            async with (
                asyncio.timeout(spec.timeout_s) as limit,
                self._model.request_stream(messages, self._settings(spec, request), parameters) as stream,
            ):
                async for _ in stream:
                    limit.reschedule(asyncio.get_running_loop().time() + spec.timeout_s)
                    if (text := stream.get().text or "") != shown:
                        progress.text(shown := text)
                return stream.get()
        except TimeoutError:
            raise silence(spec) from None
        except Exception as error:
            raise explain(error, self._endpoint, self._clock.now(), mid_stream=stream is not None) from error

    def _messages(self, request: Request) -> list[ai.ModelMessage]:
        history = acceptable(request.history, self._endpoint.name)
        as_text = not request.tools and self._endpoint.provider in CALLS_NEED_TOOLS
        return list(to_messages(calls_as_text(history) if as_text else history))

    def _settings(self, spec: ModelSpec, request: Request) -> ModelSettings:
        settings = ModelSettings()
        # Writing to a cache costs extra, and no later request begins as one for a summary does.
        if PROVIDERS[self._endpoint.provider].hosted and not request.is_summary:
            settings["cache"] = True
        if spec.max_tokens is not None:
            settings["max_tokens"] = spec.max_tokens
        if spec.temperature is not None:
            settings["temperature"] = spec.temperature
        return settings


def _parameters(request: Request) -> ModelRequestParameters:
    # Strict mode takes only some schemas, and only so many. Arguments are validated before a tool runs.
    tools = [
        ToolDefinition(
            name=tool.name, description=tool.description, parameters_json_schema=tool.parameters, strict=False
        )
        for tool in request.tools
    ]
    instructions = [ai.InstructionPart(content=request.instructions)] if request.instructions else []
    return ModelRequestParameters(function_tools=tools, instruction_parts=instructions)
