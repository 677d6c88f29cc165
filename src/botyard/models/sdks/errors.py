"""What a provider's error means for us."""

from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from pydantic_ai import exceptions as ai

from botyard.common.secrets import redact
from botyard.models.backend import Cause, Failure
from botyard.models.providers import PROVIDERS, Endpoint

LONGEST_DETAIL = 600

_CAUSES: list[tuple[type[Exception], Cause]] = [
    (ai.ModelContextWindowExceededError, Cause.TOO_LONG),
    (ai.ModelAuthenticationError, Cause.BAD_KEY),
    (ai.ModelNotFoundError, Cause.NO_SUCH_MODEL),
    (ai.ModelQuotaExceededError, Cause.NO_CREDIT),
    (ai.ModelRateLimitError, Cause.BUSY),
    (ai.ContentFilterError, Cause.DECLINED),
    (ai.ModelRequestRejectedError, Cause.REJECTED),
    (ai.ModelUnavailableError, Cause.DOWN),
    (ai.ModelServerError, Cause.DOWN),
]
_STATUSES = {
    401: Cause.BAD_KEY,
    402: Cause.NO_CREDIT,
    404: Cause.NO_SUCH_MODEL,
    408: Cause.SILENT,
    409: Cause.DOWN,
    429: Cause.BUSY,
}


def explain(error: Exception, endpoint: Endpoint, now: datetime, *, mid_stream: bool) -> Failure:
    cause = _cause(error, mid_stream)
    key = " or ".join([*PROVIDERS[endpoint.provider].key_variables[:1], "the model's api_key"])
    advice = {
        Cause.BAD_KEY: f"Check {key}.",
        Cause.NO_SUCH_MODEL: "Check the model's name and base_url.",
        Cause.UNREACHABLE: "Check the network and the model's base_url.",
    }.get(cause, "")
    said = redact(str(error) or type(error).__name__)[:LONGEST_DETAIL]
    return Failure(cause, f"{advice} {said}", _retry_after(error, now))


def _cause(error: Exception, mid_stream: bool) -> Cause:
    for kind, cause in _CAUSES:
        if isinstance(error, kind):
            return cause
    if isinstance(error, ai.ModelHTTPError):
        return _STATUSES.get(error.status_code, Cause.DOWN if error.status_code >= 500 else Cause.REJECTED)
    if mid_stream:
        return Cause.BROKEN_OFF
    if isinstance(error, ai.ModelConnectionError):
        return Cause.UNREACHABLE
    return Cause.DOWN if isinstance(error, ai.AgentRunError) else Cause.NOT_SET_UP


def _retry_after(error: Exception, now: datetime) -> float:
    # pydantic-ai takes only whole seconds, and measures a date against the machine's clock.
    if isinstance(error, ai.ModelHTTPError) and (header := (error.headers or {}).get("retry-after")):
        with suppress(ValueError):
            return max(0, float(header))
        with suppress(ValueError):
            date = parsedate_to_datetime(header)
            return max(0, (date.replace(tzinfo=date.tzinfo or UTC) - now).total_seconds())
    return (error.retry_after or 0) if isinstance(error, ai.ModelAPIError) else 0
