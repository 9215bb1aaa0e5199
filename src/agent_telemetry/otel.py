"""OpenTelemetry: the agent on a resource, its trace as our parent, runs and callers on spans."""

from ._extras import needs_extra

with needs_extra("otel"):
    from ._otel.caller_spans import CallerSpanProcessor
    from ._otel.parent import parent_trace_context
    from ._otel.resource import AgentResourceDetector, agent_resource
    from ._otel.run_span import TracedRun, trace_run

__all__ = [
    "AgentResourceDetector",
    "CallerSpanProcessor",
    "agent_resource",
    "parent_trace_context",
    "trace_run",
]

_TracedRun = TracedRun  # Its name in the pickles of 0.2.0.
