"""A real OTLP receiver: Datadog's test agent."""

import sys

import pytest
import requests
from support import BIN, CLAUDE, ROOT, TESTS, eventually, free_port, run, serve

RECEIVER = ROOT / ".venv-otlp/bin/ddapm-test-agent"
pytestmark = pytest.mark.skipif(not RECEIVER.exists(), reason="`make test` installs the receiver")

SECRETS = {"CLAUDE_CODE_SESSION_ID": "CANARY", "AGENT": "canary@canary", "API_TOKEN": "CANARY"}
IN_CODE = """
import logging, runpy, sys
from opentelemetry import _logs, metrics, trace
from opentelemetry.exporter.otlp.proto.http import _log_exporter, metric_exporter, trace_exporter
from opentelemetry.instrumentation.logging import LoggingInstrumentor
from opentelemetry.sdk import _logs as sdk_logs, metrics as sdk_metrics, trace as sdk_trace
from opentelemetry.sdk._logs.export import SimpleLogRecordProcessor
from opentelemetry.sdk.metrics.export import PeriodicExportingMetricReader
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from agent_telemetry import AgentFilter
from agent_telemetry.otel import agent_resource

tracers = sdk_trace.TracerProvider(resource=agent_resource())
tracers.add_span_processor(SimpleSpanProcessor(trace_exporter.OTLPSpanExporter()))
trace.set_tracer_provider(tracers)
reader = PeriodicExportingMetricReader(metric_exporter.OTLPMetricExporter())
metrics.set_meter_provider(sdk_metrics.MeterProvider([reader], agent_resource()))
loggers = sdk_logs.LoggerProvider(agent_resource())
loggers.add_log_record_processor(SimpleLogRecordProcessor(_log_exporter.OTLPLogExporter()))
_logs.set_logger_provider(loggers)
LoggingInstrumentor().instrument()
logging.root.addFilter(AgentFilter())
runpy.run_path(sys.argv[1])
"""
ROUTES = {
    "in code": [sys.executable, "-c", IN_CODE],
    "entry point": [
        *("env", "OTEL_EXPERIMENTAL_RESOURCE_DETECTORS=agent_telemetry"),
        *(BIN / "opentelemetry-instrument", sys.executable),
    ],
}


@pytest.mark.parametrize("route", ROUTES)
def test_all_three_signals_arrive_with_our_attributes_and_no_canary(route):
    receiver = [RECEIVER, "--host=127.0.0.1", "--disable-llmobs-data-forwarding"]
    ports = [f"--port={free_port()}", f"--otlp-grpc-port={free_port()}", "--otlp-http-port={port}"]
    with serve(*receiver, *ports) as server:
        export = {
            "OTEL_EXPORTER_OTLP_ENDPOINT": server.url,
            "OTEL_EXPORTER_OTLP_PROTOCOL": "http/protobuf",
        }
        run(*ROUTES[route], TESTS / "apps/all_signals.py", env=CLAUDE | SECRETS | export)
        for signal in ("traces", "metrics", "logs"):
            url = f"{server.url}/test/session/{signal}"
            batches = eventually(lambda url=url: requests.get(url).json())
            (resource, *_), *_ = batches[0].values()
            attributes = {
                a["key"]: [*a["value"].values()] for a in resource["resource"]["attributes"]
            }
            assert attributes["ai_agent.name"] == ["claude-code"]
            assert attributes["ai_agent.version"] == ["2.1.358"]
            assert attributes["ai_agent.headless"] == [True]
            assert "canary" not in repr(batches).lower()
