"""The providers, and how a model in a bot file becomes an address and a key."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

from botyard.common.errors import BotyardError
from botyard.common.extras import MissingExtra
from botyard.common.names import suggest
from botyard.common.secrets import remember
from botyard.definitions.models import ModelSpec

AUTO = "auto"
STARTER = "local:HuggingFaceTB/SmolLM2-135M-Instruct"
OLLAMA_PORT = 11434


@dataclass(frozen=True)
class Provider:
    extra: str
    url: str = ""
    url_variables: tuple[str, ...] = ()
    key_variables: tuple[str, ...] = ()
    hosted: bool = False
    """A service that wants a key, as against something people run for themselves."""
    default_model: str = ""
    """What `auto` takes."""


PROVIDERS = {
    "anthropic": Provider(
        extra="anthropic",
        url="https://api.anthropic.com",
        url_variables=("ANTHROPIC_BASE_URL",),
        key_variables=("ANTHROPIC_API_KEY",),
        hosted=True,
        default_model="claude-sonnet-5-5",
    ),
    "openai": Provider(
        extra="openai",
        url="https://api.openai.com/v1",
        url_variables=("OPENAI_BASE_URL",),
        key_variables=("OPENAI_API_KEY",),
        hosted=True,
        default_model="gpt-6.2-sol",
    ),
    "google": Provider(
        extra="google",
        url="https://generativelanguage.googleapis.com",
        url_variables=("GOOGLE_GEMINI_BASE_URL",),
        key_variables=("GOOGLE_API_KEY", "GEMINI_API_KEY"),
        hosted=True,
        default_model="gemini-3.8-flash",
    ),
    "openrouter": Provider(
        extra="openai",
        url="https://openrouter.ai/api/v1",
        url_variables=("OPENROUTER_BASE_URL",),
        key_variables=("OPENROUTER_API_KEY",),
        hosted=True,
        default_model="anthropic/claude-sonnet-5.5",
    ),
    "ollama": Provider(
        extra="openai",
        url=f"http://localhost:{OLLAMA_PORT}",
        url_variables=("OLLAMA_BASE_URL", "OLLAMA_HOST"),
        key_variables=("OLLAMA_API_KEY",),
        default_model=AUTO,
    ),
    "openai-compatible": Provider(extra="openai"),
    "local": Provider(
        extra="local",
        url="https://huggingface.co",
        url_variables=("HF_ENDPOINT",),
        key_variables=("HF_TOKEN",),
    ),
}

_PACKAGES = {
    "anthropic": ["anthropic"],
    "openai": ["openai"],
    "google": ["google", "google.genai"],
    "local": ["huggingface_hub", "mistralrs"],
}


@dataclass(frozen=True)
class Endpoint:
    """Where a model is, and the key that opens it."""

    provider: str
    model: str
    url: str
    key: str = field(repr=False)
    folder: Path | None = None
    """Of a local model that is not from the hub."""

    @property
    def name(self) -> str:
        return f"{self.provider}:{self.model}"


def model_name(spec: ModelSpec, env: Mapping[str, str]) -> str:
    """`PROVIDER:MODEL`, with `auto` resolved."""
    if spec.name != AUTO:
        return spec.name
    for name, provider in PROVIDERS.items():
        sign = provider.key_variables if provider.hosted else provider.url_variables
        if provider.default_model and _first_set(sign, env):
            return f"{name}:{provider.default_model}"
    return STARTER


def locate(spec: ModelSpec, env: Mapping[str, str], root: Path | None) -> Endpoint:
    """Raises a `BotyardError` if the spec and the environment do not add up to a model."""
    if spec.name == AUTO and (spec.base_url or spec.api_key):
        raise BotyardError("A base_url or api_key belongs to one provider. Write PROVIDER:MODEL, not auto.")
    name = model_name(spec, env)
    provider_name, model = _split(name)
    provider = PROVIDERS[provider_name]
    key = spec.api_key.get_secret_value().strip() if spec.api_key else _first_set(provider.key_variables, env)
    remember(key)
    if provider.hosted and not key:
        raise BotyardError(f"{name} needs a key. Set {provider.key_variables[0]} in .env or the environment.")
    folder = _folder(model, root or Path.cwd()) if provider_name == "local" else None
    return Endpoint(provider_name, model, _url(provider_name, spec, env), key, folder)


def require_extra(provider: str) -> None:
    extra = PROVIDERS[provider].extra
    if not all(find_spec(package) for package in _PACKAGES[extra]):
        raise MissingExtra(extra)


def remember_keys(env: Mapping[str, str]) -> None:
    """Mask every provider's key, also those that no model uses."""
    for provider in PROVIDERS.values():
        for variable in provider.key_variables:
            remember(env.get(variable, "").strip())


def misspelling(spec: ModelSpec) -> str | None:
    """What is wrong with how a model is written, whatever the environment holds."""
    try:
        if spec.name != AUTO:
            provider, _ = _split(spec.name)
            if spec.base_url or provider == "openai-compatible":
                _url(provider, spec, {})
    except BotyardError as problem:
        return str(problem)
    return None


def model_problem(spec: ModelSpec, env: Mapping[str, str], root: Path | None = None) -> str | None:
    """Why this model cannot work, as far as can be told offline. Relative folders start from `root`."""
    try:
        endpoint = locate(spec, env, root)
        if spec.name != AUTO:
            require_extra(endpoint.provider)
    except BotyardError as problem:
        return str(problem)
    return None


def has_price(spec: ModelSpec, env: Mapping[str, str], root: Path | None) -> bool:
    """True also for a model that cannot be used at all, which costs nothing."""
    try:
        endpoint = locate(spec, env, root)
    except BotyardError:
        return True
    if spec.price or endpoint.provider == "local":
        return True
    from pydantic_ai.usage import RequestUsage  # Slow to import, and only a cap in dollars needs it.

    from botyard.models.sdks.prices import cost

    return cost(RequestUsage(input_tokens=1), endpoint, None) is not None


def _first_set(variables: tuple[str, ...], env: Mapping[str, str]) -> str:
    return next(filter(None, (env.get(variable, "").strip() for variable in variables)), "")


def _split(name: str) -> tuple[str, str]:
    provider, colon, model = name.partition(":")
    if not colon or not model.strip():
        raise BotyardError(
            f"'{name}' is not a model. Write auto, or PROVIDER:MODEL with one of: {', '.join(PROVIDERS)}."
        )
    if provider not in PROVIDERS:
        raise BotyardError(f"Unknown model provider '{provider}'. {suggest(provider, PROVIDERS)}")
    if provider == "openrouter" and "/" not in model:
        raise BotyardError(f"'{name}' lacks the model's maker. Write openrouter:MAKER/MODEL.")
    return provider, model.strip()


def _url(provider_name: str, spec: ModelSpec, env: Mapping[str, str]) -> str:
    provider = PROVIDERS[provider_name]
    url = (spec.base_url or _first_set(provider.url_variables, env) or provider.url).rstrip("/")
    if not url:
        raise BotyardError(f"{spec.name} needs a base_url, like http://localhost:8000/v1.")
    try:
        if provider_name == "ollama":
            url = _ollama_url(url)
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return url
    except ValueError:
        pass
    source = "base_url" if spec.base_url else " or ".join(provider.url_variables)
    raise BotyardError(f"The {source} of {spec.name} is not an address like https://HOST:PORT/PATH.")


def _ollama_url(host: str) -> str:
    """Ollama's own setting may be a bare host, with or without a port."""
    if "://" in host:
        return host.removesuffix("/v1")
    parts = urlsplit(f"//{host.removesuffix('/v1')}")
    return f"http://{parts.netloc}{'' if parts.port else f':{OLLAMA_PORT}'}{parts.path}"


def _folder(model: str, root: Path) -> Path | None:
    folder = root / Path(model).expanduser()
    if (folder / "config.json").is_file():
        return folder
    if folder.is_dir() or model.startswith((".", "~")) or Path(model).is_absolute():
        raise BotyardError(f"There is no model in {folder}. It needs a config.json and .safetensors files.")
    return None
