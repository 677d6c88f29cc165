"""Asking an Ollama host which of its models to use, and how much that can read."""

import aiohttp

from botyard.models.backend import Cause, Failure
from botyard.models.providers import Endpoint

TIMEOUT = aiohttp.ClientTimeout(total=10)


async def choose_model(endpoint: Endpoint) -> tuple[str, bool]:
    """The newest model that calls tools, or else the newest that chats; and whether it calls tools."""
    try:
        capabilities = await _capabilities(endpoint)
    except (aiohttp.ClientResponseError, KeyError) as error:
        detail = f"The host did not list its models ({error}). Name one, as ollama:MODEL."
        raise Failure(Cause.NOT_SET_UP, detail) from error
    except (aiohttp.ClientError, TimeoutError) as error:
        raise Failure(Cause.UNREACHABLE, f"Is Ollama running? {error}") from error
    for wanted in ("tools", "completion"):
        for model, found in capabilities.items():
            if wanted in found:
                return model, wanted == "tools"
    raise Failure(Cause.NO_SUCH_MODEL, "The host has no chat model. Fetch one with: ollama pull MODEL")


async def loaded_window(endpoint: Endpoint, timeout_s: float) -> int | None:
    """The host settles a model's window as it loads it, and silently drops what does not fit."""
    try:
        async with _session(endpoint, aiohttp.ClientTimeout(total=timeout_s)) as http:
            # Without a prompt, this only loads the model.
            async with http.post(f"{endpoint.url}/api/generate", json={"model": endpoint.model}) as loading:
                await loading.read()
            async with http.get(f"{endpoint.url}/api/ps") as listing:
                loaded = {
                    each["name"]: each.get("context_length") for each in (await listing.json())["models"]
                }
    except (aiohttp.ClientResponseError, KeyError) as error:
        raise Failure(Cause.NOT_SET_UP, f"The host did not say. Set context_window. {error}") from error
    except (aiohttp.ClientError, TimeoutError) as error:
        raise Failure(Cause.UNREACHABLE, f"Is Ollama running? {error}") from error
    window: int | None = loaded.get(endpoint.model) or loaded.get(f"{endpoint.model}:latest")
    return window


def _session(endpoint: Endpoint, timeout: aiohttp.ClientTimeout) -> aiohttp.ClientSession:
    headers = {"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {}
    return aiohttp.ClientSession(headers=headers, timeout=timeout, raise_for_status=True)


async def _capabilities(endpoint: Endpoint) -> dict[str, list[str]]:
    capabilities = {}
    async with _session(endpoint, TIMEOUT) as http:
        async with http.get(f"{endpoint.url}/api/tags") as listing:
            newest_first = [model["name"] for model in (await listing.json())["models"]]
        for model in newest_first:
            async with http.post(f"{endpoint.url}/api/show", json={"model": model}) as shown:
                capabilities[model] = (await shown.json())["capabilities"]
    return capabilities
