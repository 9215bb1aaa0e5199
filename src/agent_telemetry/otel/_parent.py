"""Reads the agent's span from `TRACEPARENT`, so that our spans can join the agent's trace."""

from __future__ import annotations

import os

from opentelemetry.context import Context, get_current
from opentelemetry.trace import INVALID_SPAN, Link, get_current_span, set_span_in_context
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from .._guard import guard


def parent_trace_context() -> Context:
    """Return the context in which to start a span that belongs to the agent's trace.

    Returns:
        A context that holds the agent's span, if the agent passed a span in `TRACEPARENT`.
        Otherwise, the current context.
    """
    with guard("reading TRACEPARENT"):
        return _with_agents_span(get_current())
    return get_current()


def parent_and_links() -> tuple[Context, list[Link]]:
    """Return the parent context and the links for a run's span.

    The agent's span is normally the parent. If the agent's span is not sampled, we start a new
    trace and only link to that span. A child would be dropped, and the host's spans with it.
    """
    agents = get_current_span(_with_agents_span(Context())).get_span_context()
    if agents.is_valid and not agents.trace_flags.sampled:
        return set_span_in_context(INVALID_SPAN), [Link(agents)]
    return parent_trace_context(), []


def _with_agents_span(context: Context) -> Context:
    """Return the context with the span from `TRACEPARENT` added, if that variable is valid."""
    # The propagator would log a malformed `tracestate` or an overlong value word for word, so we
    # leave out `tracestate` and cut the value short.
    carrier = {"traceparent": os.environ.get("TRACEPARENT", "")[:256]}
    return TraceContextTextMapPropagator().extract(carrier, context)
