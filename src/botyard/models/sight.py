"""Asking a model that may not see images, or may refuse some."""

from collections import deque
from collections.abc import Awaitable, Callable, Collection
from dataclasses import replace

from botyard.common.logs import get_logger
from botyard.models.backend import Cause, Failure
from botyard.models.contract import Request, Response
from botyard.models.messages import Illustrated, Message

MOST_REMEMBERED = 10_000

# OpenRouter says "not found" of a model that takes no images, and an SDK may object before it sends.
_REFUSALS = (Cause.REJECTED, Cause.TOO_LONG, Cause.DECLINED, Cause.NO_SUCH_MODEL, Cause.NOT_SET_UP)
_REFUSED = "the model's service refused it"

log = get_logger(__name__)


def blind(request: Request) -> Request:
    return _without_images(request, _illustrated(request), "this model cannot see images")


class Sight:
    """Keeps an image that one model's service refuses from failing every later request of its chat."""

    def __init__(self, *, hosted: bool) -> None:
        # A server that people run for themselves may answer an image with a plain 500.
        self._refusals = _REFUSALS if hosted else (*_REFUSALS, Cause.DOWN)
        self._refused: deque[int] = deque(maxlen=MOST_REMEMBERED)

    async def ask(self, request: Request, send: Callable[[Request], Awaitable[Response]]) -> Response:
        known = [message for message in _illustrated(request) if hash(message) in self._refused]
        request = _without_images(request, known, _REFUSED)
        suspects = _illustrated(request)
        try:
            return await send(request)
        except Failure as failure:
            if not suspects or failure.cause not in self._refusals:
                raise
            log.warning("A request with images failed, and is sent again without them: %s", failure)
        response = await send(_without_images(request, suspects, _REFUSED))
        self._refused.extend(map(hash, suspects))
        return response


def _illustrated(request: Request) -> list[Message]:
    return [message for message in request.history if isinstance(message, Illustrated) and message.images]


def _without_images(request: Request, messages: Collection[Message], why: str) -> Request:
    history = [
        message.without_images(why) if isinstance(message, Illustrated) and message in messages else message
        for message in request.history
    ]
    return replace(request, history=history)
