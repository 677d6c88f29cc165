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
        return _at_stated_price(usage, price)
    try:
        if PROVIDERS[endpoint.provider].hosted:
            return float(calc_price(usage, endpoint.model, provider_id=endpoint.provider).total_price)
        return float(calc_price(usage, endpoint.model, provider_api_url=endpoint.url).total_price)
    except (LookupError, ValueError):
        return None


def _at_stated_price(usage: RequestUsage, price: Price) -> float:
    fresh = usage.input_tokens - usage.cache_read_tokens - usage.cache_write_tokens
    bought = [
        (fresh, price.input),
        (usage.cache_read_tokens, price.cache_read),
        (usage.cache_write_tokens, price.cache_write),
        (usage.output_tokens, price.output),
    ]
    return sum(tokens * (price.input if rate is None else rate) for tokens, rate in bought) / 1_000_000
