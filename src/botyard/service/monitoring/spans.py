"""A span for each piece of work."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version

from opentelemetry.context import Context
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import Span, StatusCode, format_trace_id, set_span_in_context

from botyard.common.observing import Work

_PROTOCOL = "http/protobuf"
_STANDARD_NAMES = {
    "conversation_id": "gen_ai.conversation.id",
    "agent": "gen_ai.agent.name",
    "model": "gen_ai.request.model",
    "tool": "gen_ai.tool.name",
    "input_tokens": "gen_ai.usage.input_tokens",
    "output_tokens": "gen_ai.usage.output_tokens",
    "error": "error.type",
}


class Spans:
    """Its provider is not the global one, through which libraries would export what they are given."""

    def __init__(self) -> None:
        env = os.environ
        protocol = env.get("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL") or env.get("OTEL_EXPORTER_OTLP_PROTOCOL")
        if protocol and protocol != _PROTOCOL:
            raise ValueError(f"The protocol must be {_PROTOCOL}, usually on port 4318, and not {protocol}.")
        own = Resource.create({"service.name": "botyard", "service.version": version("botyard")})
        self._provider = TracerProvider(resource=own.merge(OTELResourceDetector().detect()))
        self._provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
        self._tracer = self._provider.get_tracer("botyard")
        self._open: dict[int, Span] = {}

    @contextmanager
    def around(self, work: Work) -> Iterator[None]:
        parent = self._open.get(id(work.parent))
        within = set_span_in_context(parent, Context()) if parent else Context()
        span = self._open[id(work)] = self._tracer.start_span(work.kind, within)
        trace_id = work.facts["trace_id"] = format_trace_id(span.get_span_context().trace_id)
        try:
            yield
        finally:
            del self._open[id(work)]
            for name, fact in work.facts.items():
                if fact is not trace_id:
                    span.set_attribute(_STANDARD_NAMES.get(name, f"botyard.{name}"), fact)
            if work.facts["outcome"] in ("error", "failed"):
                span.set_status(StatusCode.ERROR)  # Without the error's text, which may quote somebody.
            span.end()

    def close(self) -> None:
        self._provider.shutdown()
