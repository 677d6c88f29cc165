"""Each published bot's card and JSON-RPC endpoint."""

import logging

from a2a.server.request_handlers.response_helpers import agent_card_to_dict
from a2a.server.routes.jsonrpc_dispatcher import JsonRpcDispatcher
from a2a.utils.constants import AGENT_CARD_WELL_KNOWN_PATH
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from botyard.definitions.bots import BotSpec
from botyard.runtime.principals import Identity
from botyard.service.a2a.card import card_of
from botyard.service.a2a.handler import Handler
from botyard.service.api.errors import STATUSES
from botyard.service.errors import ServiceError
from botyard.service.http.bearer import access_of
from botyard.service.http.limits import Limits
from botyard.yard import Yard

_SDK_LOGS = (
    "a2a.server.routes.jsonrpc_dispatcher",
    "a2a.compat.v0_3.jsonrpc_adapter",
    "a2a.utils.version_validator",
)


def _is_our_fault(record: logging.LogRecord) -> bool:
    """The SDK also logs each mistake of a caller's, with a traceback that quotes the request."""
    return record.levelno >= logging.ERROR and not str(record.msg).startswith("Failed to ")


def make_app(yard: Yard) -> Starlette:
    for name in _SDK_LOGS:
        logging.getLogger(name).addFilter(_is_our_fault)
    limits = Limits()

    def published(request: Request) -> BotSpec:
        bot = yard.setup().bots.get(request.path_params["bot"])
        if bot is None or not bot.a2a.publish:
            raise HTTPException(404, "No bot is published here. Its file needs `a2a: {publish: true}`.")
        return bot

    async def admit(request: Request, *, counts: bool = False) -> Identity:
        bot = published(request)
        try:
            access = await access_of(yard, request.headers.get("authorization"))
            if access.bot != bot.id:
                raise HTTPException(403, "That token is for another bot.")
            access.require("a2a")
            _, who = await access.check()
            if counts:
                limits.count(access, bot.limits.messages_per_minute)
        except ServiceError as error:
            challenge = {"WWW-Authenticate": "Bearer"} if error.code == "unauthenticated" else None
            raise HTTPException(STATUSES[error.code], str(error), challenge) from None
        return who

    async def card(request: Request) -> Response:
        return JSONResponse(agent_card_to_dict(card_of(published(request), yard.listener.outside_address)))

    async def call(request: Request) -> Response:
        handler = Handler(yard, await admit(request, counts=True), lambda: admit(request))
        return await JsonRpcDispatcher(handler, enable_v0_3_compat=True).handle_requests(request)

    return Starlette(
        routes=[
            Route("/a2a/{bot}" + AGENT_CARD_WELL_KNOWN_PATH, card),
            Route("/a2a/{bot}/", call, methods=["POST"]),
            Route("/a2a/{bot}", call, methods=["POST"]),
        ]
    )
