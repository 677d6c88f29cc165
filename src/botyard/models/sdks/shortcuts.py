"""Work that the libraries would redo for each request. Skipping it changes no byte of what is sent.

Each shortcut replaces a public method on the instance, as one change then serves every provider's class.
"""

import json
from collections.abc import Awaitable
from dataclasses import replace
from functools import lru_cache
from typing import Any

from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.tools import ToolDefinition
from pydantic_core import to_json

MOST_TOOLS_KEPT = 1_000
LONG_LISTS = ("messages", "input", "tools")


def adapt_each_tool_once(model: Model) -> None:
    """pydantic-ai rewrites each tool's schema into the dialect of the model's provider."""
    adapt = model.customize_request_parameters

    @lru_cache(MOST_TOOLS_KEPT)
    def adapted(name: str, description: str | None, schema: bytes, strict: bool | None) -> ToolDefinition:
        tool = ToolDefinition(
            name=name, description=description, parameters_json_schema=json.loads(schema), strict=strict
        )
        return adapt(ModelRequestParameters(function_tools=[tool])).function_tools[0]

    def customize(parameters: ModelRequestParameters) -> ModelRequestParameters:
        tools = [
            adapted(tool.name, tool.description, to_json(tool.parameters_json_schema), tool.strict)
            for tool in parameters.function_tools
        ]
        return replace(parameters, function_tools=tools)

    model.customize_request_parameters = customize  # type: ignore[method-assign, assignment]


def pass_lists_through(resource: Any) -> None:
    """OpenAI's SDK walks each message and tool along its type hints, but takes an `extra_body` as it is."""
    create = resource.create

    def create_directly(*, extra_body: dict[str, Any] | None = None, **arguments: Any) -> Awaitable[Any]:
        lists = {name: arguments[name] for name in LONG_LISTS if isinstance(arguments.get(name), list)}
        arguments |= {name: [] for name in lists}
        pending: Awaitable[Any] = create(**arguments, extra_body=lists | (extra_body or {}))
        return pending

    resource.create = create_directly


def encode_bodies_natively(client: Any) -> None:
    """OpenAI's SDK walks a body in Python to choose an encoder, but takes `content` as it is.

    A resource keeps the `post` that it was made with, so this must come before any is used.
    """
    post = client.post

    def post_encoded(
        path: str, *, body: dict[str, Any], options: dict[str, Any], **arguments: Any
    ) -> Awaitable[Any]:
        content = to_json(body | options.pop("extra_json", {}))
        pending: Awaitable[Any] = post(path, content=content, options=options, **arguments)
        return pending

    client.post = post_encoded
