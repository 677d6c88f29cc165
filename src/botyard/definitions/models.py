"""What a bot file may say about a model."""

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from botyard.definitions.fields import Secret, Spec


class Price(Spec):
    input: NonNegativeFloat
    """US dollars for a million input tokens."""
    output: NonNegativeFloat
    """US dollars for a million output tokens."""
    cache_read: NonNegativeFloat | None = None
    """For a million input tokens that come from the provider's cache. Default: as `input`."""
    cache_write: NonNegativeFloat | None = None
    """For a million input tokens that are put in the cache. Default: as `input`."""


class ModelSpec(Spec):
    name: str
    """`PROVIDER:MODEL`, or `auto` for the first provider whose key or host is in the environment."""
    base_url: str | None = None
    api_key: Secret | None = None
    """Default: the provider's usual environment variable."""
    context_window: PositiveInt | None = None
    """How many tokens the model can read. Default: the published figure, or else 32,000."""
    max_tokens: PositiveInt | None = None
    """The longest reply, in tokens."""
    temperature: NonNegativeFloat | None = None
    timeout_s: PositiveFloat = 120
    """How long the provider may stay silent before the request counts as failed."""
    price: Price | None = None
    """For a model whose price is not published."""
    vision: bool = True
    """Whether the model can see images. If not, it reads a line in place of each."""
