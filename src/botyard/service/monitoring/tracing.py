"""Traces are on when OpenTelemetry's own variables say where to send them."""

import asyncio
import os
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

from botyard.common import observing
from botyard.common.extras import MissingExtra, import_extra
from botyard.common.logs import get_logger

log = get_logger(__name__)


@asynccontextmanager
async def traced(env: Mapping[str, str]) -> AsyncIterator[None]:
    """The variables may be meant for a whole fleet, so one that cannot be honoured only gets a warning."""
    spans = None
    if _is_asked_for(env):
        # The SDK knows nothing of .env.
        os.environ.update({name: value for name, value in env.items() if name.startswith("OTEL_")})
        try:
            spans = (await import_extra("botyard.service.monitoring.spans", "otel")).Spans()
        except (MissingExtra, ValueError) as problem:
            log.warning("No traces are sent. %s", problem)
    if spans is None:
        yield
        return
    observing.observers.append(spans.around)
    try:
        yield
    finally:
        observing.observers.remove(spans.around)
        await asyncio.to_thread(spans.close)


def _is_asked_for(env: Mapping[str, str]) -> bool:
    if env.get("OTEL_SDK_DISABLED", "").strip().lower() == "true":
        return False
    if exporters := env.get("OTEL_TRACES_EXPORTER"):
        return "otlp" in exporters.replace(" ", "").split(",")
    return bool(env.get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") or env.get("OTEL_EXPORTER_OTLP_ENDPOINT"))
