"""OpenTelemetry: the agent on a resource, its trace as our parent, runs and callers on spans."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Any

from ._callers.serving import current_caller
from ._callers.spans import span_attributes
from ._extras import needs_extra
from ._guard import guard
from ._outputs.fields import (
    RESOURCE_FIELDS,
    RESOURCE_PREFIX,
    check_options,
    resource_values,
)
from ._outputs.run import Run, RunBlock, error_name
from ._records import Detection

with needs_extra("otel"):
    from opentelemetry.context import Context, attach, detach, get_current
    from opentelemetry.sdk.resources import Resource, ResourceDetector
    from opentelemetry.sdk.trace import SpanProcessor
    from opentelemetry.trace import (
        INVALID_SPAN,
        Link,
        Span,
        StatusCode,
        TracerProvider,
        get_current_span,
        get_tracer,
        set_span_in_context,
    )
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

__all__ = [
    "AgentResourceDetector",
    "CallerSpanProcessor",
    "agent_resource",
    "parent_trace_context",
    "trace_run",
]


class AgentResourceDetector(ResourceDetector):
    """The agent's attributes, less those that OTEL_RESOURCE_ATTRIBUTES gives.

    Leaving those out lets the variable win in whatever order the detectors run.
    """

    def __init__(
        self,
        *,
        prefix: str = RESOURCE_PREFIX,
        fields: Iterable[str] | None = None,
        detection: Detection | None = None,
    ) -> None:
        super().__init__()
        self._fields = check_options(prefix, fields, detection, RESOURCE_FIELDS)
        self._prefix, self._detection = prefix, detection

    def detect(self) -> Resource:
        with guard("making the resource"):  # The SDK would log an exception's text.
            ours = resource_values(self._detection, self._prefix, self._fields)
            theirs = _keys_in_environment()
            return Resource({key: value for key, value in ours.items() if key not in theirs})
        return Resource.get_empty()


def agent_resource(
    attributes: Mapping[str, Any] | None = None,
    *,
    prefix: str = RESOURCE_PREFIX,
    fields: Iterable[str] | None = None,
    detection: Detection | None = None,
) -> Resource:
    """`Resource.create(attributes)`, plus the agent's attributes. Yours win."""
    if not isinstance(attributes, Mapping | None):
        raise TypeError(f"attributes must be a mapping or None, not {type(attributes).__name__}")
    ours = AgentResourceDetector(prefix=prefix, fields=fields, detection=detection).detect()
    created = Resource.create(dict(attributes or {}))
    # With the entry point on, `create` ran a detector of ours that knows none of these options.
    stale = {prefix + field for field in RESOURCE_FIELDS}
    stale -= {*(attributes or ()), *_keys_in_environment()}
    kept = {key: value for key, value in created.attributes.items() if key not in stale}
    return ours.merge(Resource(kept, created.schema_url))


class CallerSpanProcessor(SpanProcessor):
    """Names the caller on every span that starts while one is bound. Your own attributes win."""

    def on_start(self, span: Span, parent_context: Context | None = None) -> None:
        with guard("naming the caller on a span"):
            if (caller := current_caller()) is not None:
                theirs = getattr(span, "attributes", None) or ()
                ours = span_attributes(caller)
                span.set_attributes({key: ours[key] for key in ours if key not in theirs})

    def force_flush(self, timeout_millis: int = 30000) -> bool:
        return True  # On any other answer, the provider would not flush the processors after this.


def parent_trace_context() -> Context:
    """The agent's span if it passed one in TRACEPARENT, else the current context."""
    with guard("reading TRACEPARENT"):
        return _with_agents_span(get_current())
    return get_current()


def trace_run(
    name: str, *, commands: Iterable[str] = (), tracer_provider: TracerProvider | None = None
) -> _TracedRun:
    """`with trace_run(...):` around a whole CLI records it as one span, in the agent's trace."""
    if not isinstance(tracer_provider, TracerProvider | None):
        raise TypeError("tracer_provider must be a TracerProvider or None")
    return _TracedRun(name, commands, tracer_provider)


class _TracedRun(RunBlock):
    """Not `start_as_current_span`, which would record an exception's text."""

    def __init__(self, name: str, commands: Iterable[str], provider: TracerProvider | None) -> None:
        super().__init__(name, commands)
        self._provider = provider
        self._span: Span | None = None

    def __enter__(self) -> Run:
        with guard("starting a run's span"):
            if self._begin():
                attributes: dict[str, Any] = {
                    "process.executable.name": self._name,
                    "process.pid": self._pid,
                    "run.command": self._command(),
                    **resource_values(None, fields=(*RESOURCE_FIELDS, "surface", "conversation")),
                }
                tracer = get_tracer("agent_telemetry", tracer_provider=self._provider)
                parent, links = _parent_and_links()
                span = tracer.start_span(self._name, parent, attributes=attributes, links=links)
                self._token, self._span = attach(set_span_in_context(span)), span
        return self._run

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        with guard("ending a run's span"):
            if self._span is None:
                return
            detach(self._token)
            if self._is_forked_child():
                return
            code = self._exit_code(error)
            self._span.set_attributes({"run.command": self._command(), "process.exit.code": code})
            if code != 0:
                # `_OTHER` is the convention's word for an error that has no class.
                self._span.set_attribute("error.type", error_name(error) or "_OTHER")
                self._span.set_status(StatusCode.ERROR)
            self._span.end()


def _parent_and_links() -> tuple[Context, list[Link]]:
    """A child of a span that is not sampled would be dropped, and the host's own spans with it."""
    agents = get_current_span(_with_agents_span(Context())).get_span_context()
    if agents.is_valid and not agents.trace_flags.sampled:
        return set_span_in_context(INVALID_SPAN), [Link(agents)]
    return parent_trace_context(), []


def _with_agents_span(context: Context) -> Context:
    # No other key: the propagator logs a malformed `tracestate` verbatim, and a long value.
    carrier = {"traceparent": os.environ.get("TRACEPARENT", "")[:256]}
    return TraceContextTextMapPropagator().extract(carrier, context)


def _keys_in_environment() -> set[str]:
    pairs = os.environ.get("OTEL_RESOURCE_ATTRIBUTES", "").split(",")
    return {pair.partition("=")[0].strip() for pair in pairs if "=" in pair}
