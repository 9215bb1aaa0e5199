"""The agent's own span, as the parent of ours."""

from __future__ import annotations

import os

from opentelemetry.context import Context, get_current
from opentelemetry.trace import INVALID_SPAN, Link, get_current_span, set_span_in_context
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from .._guard import guard


def parent_trace_context() -> Context:
    """The context in which to start a span that belongs to the agent's trace.

    Returns:
        One with the agent's span, if it passed that in `TRACEPARENT`. Else the current context.
    """
    with guard("reading TRACEPARENT"):
        return _with_agents_span(get_current())
    return get_current()


def parent_and_links() -> tuple[Context, list[Link]]:
    """A child of a span that is not sampled would be dropped, and the host's own spans with it."""
    agents = get_current_span(_with_agents_span(Context())).get_span_context()
    if agents.is_valid and not agents.trace_flags.sampled:
        return set_span_in_context(INVALID_SPAN), [Link(agents)]
    return parent_trace_context(), []


def _with_agents_span(context: Context) -> Context:
    # No other key: the propagator logs a malformed `tracestate` verbatim, and a long value.
    carrier = {"traceparent": os.environ.get("TRACEPARENT", "")[:256]}
    return TraceContextTextMapPropagator().extract(carrier, context)
