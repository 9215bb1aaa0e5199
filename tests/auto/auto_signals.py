"""Writes a program's spans, records and events to stderr, with no code of agent-telemetry's."""

import json
import logging
import os

import structlog
from opentelemetry import trace
from opentelemetry.sdk.trace import SpanProcessor

log = logging.getLogger("shop")


def write(**signal):
    os.write(2, f"\nSIGNAL {json.dumps(signal)}\n".encode())


class Spans(SpanProcessor):
    def on_end(self, span):
        write(
            trace=f"{span.context.trace_id:032x}",
            parent=span.parent and f"{span.parent.span_id:016x}",
            span=f"{span.kind.name} {span.name} {span.status.status_code.name}",
            attributes=dict(span.attributes),
        )


class Records(logging.Handler):
    def emit(self, record):
        write_our_keys("record", vars(record))


def render_event(logger, method_name, event):
    write_our_keys("structlog", event)
    raise structlog.DropEvent


def write_our_keys(kind, values):
    ours = {key: value for key, value in values.items() if key.startswith("ai_agent")}
    write(trace=f"{trace.get_current_span().get_span_context().trace_id:032x}", **{kind: ours})


def work():
    with trace.get_tracer("shop").start_as_current_span("work"):
        log.warning("working")
        structlog.get_logger().warning("working")


trace.get_tracer_provider().add_span_processor(Spans())
log.addHandler(Records())
log.propagate = False
structlog.configure([render_event], cache_logger_on_first_use=True)
