"""Adds the agent to OpenTelemetry resources, records runs as spans, and tags callers on spans."""

from .._extras import needs_extra

with needs_extra("otel"):
    from ._caller_spans import CallerSpanProcessor
    from ._parent import parent_trace_context
    from ._resource import AgentResourceDetector, agent_resource
    from ._run_span import trace_run

__all__ = [
    "AgentResourceDetector",
    "CallerSpanProcessor",
    "agent_resource",
    "parent_trace_context",
    "trace_run",
]
