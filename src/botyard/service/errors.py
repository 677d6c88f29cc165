"""What a caller of the service is told of a failure. It never holds an argument's value or a secret."""

import json
import re
from collections.abc import Iterator
from typing import Any, Literal, TypeAlias

from botyard.common.errors import BotyardError
from botyard.common.secrets import redact
from botyard.definitions.bots import BotSpec
from botyard.tools import AnyTool, Arguments
from botyard.tools.errors import DeniedByPolicy, InvalidArguments, Refusal, RefusalCode

_OverHttp: TypeAlias = Literal[
    "bad_request", "unauthenticated", "method_not_allowed", "conflict", "too_large", "internal"
]
Code: TypeAlias = Literal[
    RefusalCode, _OverHttp, "unknown_principal", "unknown_bot", "unknown_tool", "tool_failed", "unavailable"
]

MASK = "***"
LONGEST_MESSAGE = 1000
LONGEST_FIELD = 100
_SHORT = 3
"""So few letters turn up inside other words by chance."""
_GRAMMAR = "a an and as at be by for in is it no not of on or that the this to with"
"""These give nothing away, and a message without its "no" would say the opposite."""
_WORD = re.compile(r"[^\W_]+")


class ServiceError(BotyardError):
    def __init__(self, code: Code, message: str, field: str | None = None) -> None:
        super().__init__(redact(message))
        self.code = code
        self.field = field and redact(field)[:LONGEST_FIELD]

    def as_json(self) -> dict[str, Any]:
        return {"error": {"code": self.code, "message": str(self), "field": self.field}}


def as_service_error(error: BotyardError) -> ServiceError:
    """Anything else that is raised outside a call is about the yard: its files or its database."""
    return error if isinstance(error, ServiceError) else ServiceError("unavailable", str(error))


def check_length(text: str, bot: BotSpec, field: str) -> None:
    if len(text) > (most := bot.limits.message_chars):
        raise ServiceError("too_large", f"It is over {most:,} characters (limits.message_chars).", field)


def failure_of(tool: AnyTool, arguments: Arguments, text: str, cause: BaseException | None) -> ServiceError:
    if isinstance(cause, Refusal):
        return ServiceError(cause.code, text, cause.field)
    if isinstance(cause, InvalidArguments):
        paths = [path for path in cause.paths if path]
        wrong = [arguments.get(str(path[0])) for path in paths] if paths == cause.paths else arguments
        field = ".".join(map(str, paths[0])) if paths else None
        return ServiceError("invalid_arguments", _masked(text, tool, wrong), field)
    if cause is None or isinstance(cause, BotyardError):
        code: Code = "denied" if isinstance(cause, DeniedByPolicy) else "tool_failed"
        return ServiceError(code, _masked(text, tool, arguments))
    return ServiceError("tool_failed", f"The tool failed with {type(cause).__name__}. The log says more.")


def _masked(message: str, tool: AnyTool, given: object) -> str:
    """A tool may quote a value in part, escaped or in another case, so this goes word by word.

    The words of the tool's own description and schema stay, as anybody may list those.
    """
    message, values = message[:LONGEST_MESSAGE], set(_values(given))
    public = set(_WORD.findall(f"{_GRAMMAR} {tool.id} {tool.description} {tool.signature.schema}".casefold()))
    spelled = " ".join(f"{each} {each!r} {json.dumps(each)}" for each in values).casefold()
    words = set(_WORD.findall(spelled))

    def mask(found: re.Match[str]) -> str:
        word = found[0].casefold()
        is_theirs = word in (spelled if len(word) > _SHORT else words)
        return MASK if is_theirs and word not in public else found[0]

    for each in sorted(values, key=len, reverse=True):
        if len(each) > _SHORT and each.casefold() not in public:
            message = message.replace(each, MASK)
    return _WORD.sub(mask, message)


def _values(given: object) -> Iterator[str]:
    if isinstance(given, dict | list):
        for each in given.values() if isinstance(given, dict) else given:
            yield from _values(each)
    elif given is not None:
        yield str(given)
