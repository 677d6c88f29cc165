from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.providers.anthropic import AnthropicProvider

from botyard.common.clock import Clock
from botyard.models.providers import Endpoint
from botyard.models.sdks.connection import Connection, http_client


def connect(endpoint: Endpoint, clock: Clock) -> Connection:
    http = http_client()
    provider = AnthropicProvider(api_key=endpoint.key, base_url=endpoint.url, http_client=http)
    provider.client.max_retries = 0
    return Connection(endpoint, AnthropicModel(endpoint.model, provider=provider), http, clock)
