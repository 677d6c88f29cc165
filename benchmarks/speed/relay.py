"""The baseline: aiogram in, one streamed pydantic-ai request, aiogram out, and nothing stored.

It runs in a process of its own, as `relay.py SETTINGS`, and imports nothing of Botyard's.
"""

import asyncio
import json
import sys
from pathlib import Path
from typing import Any

from aiogram import Bot, Dispatcher
from aiogram.client.session.aiohttp import AiohttpSession
from aiogram.client.telegram import TelegramAPIServer
from aiogram.types import Message
from pydantic_ai import ModelRequest, ToolDefinition
from pydantic_ai.direct import model_request_stream
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider


async def relay(
    telegram: dict[str, str], model: dict[str, str], instructions: str, tools: list[dict[str, Any]]
) -> None:
    provider = OpenAIProvider(base_url=model["base_url"], api_key=model["api_key"])
    chat_model = OpenAIChatModel(model["name"].partition(":")[2], provider=provider)
    parameters = ModelRequestParameters(
        function_tools=[
            ToolDefinition(
                name=tool["name"],
                description=tool["description"],
                parameters_json_schema=tool["parameters"],
                strict=False,
            )
            for tool in tools
        ]
    )
    dispatcher = Dispatcher()

    @dispatcher.message()
    async def answer(message: Message) -> None:
        prompt = ModelRequest.user_text_prompt(message.text or "", instructions=instructions)
        async with model_request_stream(chat_model, [prompt], model_request_parameters=parameters) as stream:
            async for _ in stream:
                pass
        await message.answer(stream.get().text or "")

    session = AiohttpSession(api=TelegramAPIServer.from_base(telegram["api_url"]))
    await dispatcher.start_polling(Bot(telegram["token"], session))


if __name__ == "__main__":
    asyncio.run(relay(**json.loads(Path(sys.argv[1]).read_text())))
