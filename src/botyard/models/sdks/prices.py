"""What a request cost, from the prices that come with genai-prices."""

from genai_prices import calc_price
from genai_prices.data_snapshot import get_snapshot
from pydantic_ai.usage import RequestUsage

from botyard.definitions.models import Price
from botyard.models.providers import PROVIDERS, Endpoint

# Reading the prices takes a while, and this module is imported off the event loop.
get_snapshot()


def cost(usage: RequestUsage, endpoint: Endpoint, price: Price | None) -> float | None:
    if endpoint.provider == "ollama" and price is None:
        return 0
    if usage.unmeasured_requests:
        return None
    if price:
        return (usage.input_tokens * price.input + usage.output_tokens * price.output) / 1_000_000
    try:
        if PROVIDERS[endpoint.provider].hosted:
            return float(calc_price(usage, endpoint.model, provider_id=endpoint.provider).total_price)
        return float(calc_price(usage, endpoint.model, provider_api_url=endpoint.url).total_price)
    except (LookupError, ValueError):
        return None
