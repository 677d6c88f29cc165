"""OpenAI's Responses API, and everything that speaks its chat completions."""

import os
from typing import Any

from openai import AsyncOpenAI, DefaultAioHttpClient, omit
from pydantic_ai.models import Model
from pydantic_ai.models.ollama import OllamaModel
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.models.openrouter import OpenRouterModel
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers.ollama import OllamaProvider
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.providers.openrouter import OpenRouterProvider

from botyard.common.clock import Clock
from botyard.models.providers import Endpoint
from botyard.models.sdks.connection import Connection, http_client
from botyard.models.sdks.shortcuts import encode_bodies_natively, pass_lists_through

NO_KEY = "none"
"""Given no key at all, the SDK would send OPENAI_API_KEY to whatever the address is."""

# Without this, a stream that stops early counts as a finished reply.
CHAT = OpenAIModelProfile(openai_chat_streaming_requires_finish_reason=True)
COMPATIBLE = CHAT | OpenAIModelProfile(openai_chat_supports_max_completion_tokens=False)


def connect(endpoint: Endpoint, clock: Clock) -> Connection:
    http = http_client(DefaultAioHttpClient)  # It parses HTTP in C.
    url = f"{endpoint.url}/v1" if endpoint.provider == "ollama" else endpoint.url
    key = endpoint.key or NO_KEY
    headers = None if endpoint.provider == "openai" else _without_openai_account(key)
    client = AsyncOpenAI(api_key=key, base_url=url, http_client=http, default_headers=headers, max_retries=0)
    encode_bodies_natively(client)
    pass_lists_through(client.responses if endpoint.provider == "openai" else client.chat.completions)
    return Connection(endpoint, _model(endpoint, client), http, clock)


def _without_openai_account(key: str) -> dict[str, Any]:
    """The SDK takes these headers from the process's environment, whoever it is talking to."""
    custom = [line.partition(":")[0].strip() for line in os.getenv("OPENAI_CUSTOM_HEADERS", "").splitlines()]
    omitted = dict.fromkeys(["OpenAI-Organization", "OpenAI-Project", *custom], omit)
    return {**omitted, "Authorization": f"Bearer {key}"}


def _model(endpoint: Endpoint, client: AsyncOpenAI) -> Model:
    name = endpoint.model
    match endpoint.provider:
        case "openai":
            return OpenAIResponsesModel(name, provider=OpenAIProvider(openai_client=client))
        case "openrouter":
            return OpenRouterModel(name, provider=OpenRouterProvider(openai_client=client), profile=CHAT)
        case "ollama":
            return OllamaModel(name, provider=OllamaProvider(openai_client=client), profile=CHAT)
        case _:
            return OpenAIChatModel(name, provider=OpenAIProvider(openai_client=client), profile=COMPATIBLE)
