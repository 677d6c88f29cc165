from pydantic_ai.models.google import GoogleModel
from pydantic_ai.providers.google import GoogleProvider

from botyard.common.clock import Clock
from botyard.models.providers import Endpoint
from botyard.models.sdks.connection import Connection, http_client


def connect(endpoint: Endpoint, clock: Clock) -> Connection:
    http = http_client()
    provider = GoogleProvider(api_key=endpoint.key, base_url=endpoint.url, http_client=http)
    model = GoogleModel(endpoint.model, provider=provider, settings={"max_retries": 0})
    return Connection(endpoint, model, http, clock)
