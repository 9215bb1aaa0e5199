"""A program that knows nothing of this library, for `opentelemetry-instrument` to run."""

import logging

from opentelemetry import metrics, trace

with trace.get_tracer("my-cli").start_as_current_span("deploy"):
    metrics.get_meter("my-cli").create_counter("deploys").add(1)
    logging.getLogger("my-cli").warning("deployed")
