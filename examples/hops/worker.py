"""The last hop, which works after the request has ended, and still knows who asked."""

import jobs
from logs import json_logger
from opentelemetry import trace
from opentelemetry.propagate import extract

from agent_telemetry import AgentFilter
from agent_telemetry.http import bind_caller, identify_caller
from agent_telemetry.otel import CallerSpanProcessor

log = json_logger("worker")
log.addFilter(AgentFilter(caller=True, conversation=True))
trace.get_tracer_provider().add_span_processor(CallerSpanProcessor())
tracer = trace.get_tracer("worker")

for name, headers in jobs.take_forever():
    caller = identify_caller(headers)
    with bind_caller(caller), tracer.start_as_current_span("erase", extract(headers)):
        log.info("erased the files of %s", name)
