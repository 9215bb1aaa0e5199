"""DO_NOT_TRACK counts when it is set after our import, as a `.env` file sets it."""

import logging

import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from support import python

import agent_telemetry as at
from agent_telemetry.otel import trace_run
from agent_telemetry.structlog import AgentProcessor


@pytest.mark.parametrize(("value", "opted_out"), [("1", True), ("true", True), ("0", False)])
def test_current_follows_the_variable(value, opted_out, monkeypatch):
    before = at.current()
    monkeypatch.setenv("DO_NOT_TRACK", value)
    assert at.current() == before._replace(do_not_track=opted_out)
    assert at.current() is at.current()
    monkeypatch.delenv("DO_NOT_TRACK")
    assert at.current() is before


def test_a_program_that_clears_its_environment_keeps_the_users_opt_out():
    code = "import os, agent_telemetry as at; os.environ.clear(); print(at.current().do_not_track)"
    assert python(code, env={"DO_NOT_TRACK": "1"}) == "True"


@pytest.mark.parametrize(("is_set_first", "left"), [(True, []), (False, ["run_started"])])
def test_nothing_of_a_run_leaves_once_it_is_set(is_set_first, left, monkeypatch):
    events, spans, provider = [], InMemorySpanExporter(), TracerProvider(shutdown_on_exit=False)
    provider.add_span_processor(SimpleSpanProcessor(spans))
    tracking = at.track_run("my-cli", emit=events.append)
    tracing = trace_run("my-cli", tracer_provider=provider)
    monkeypatch.setenv("DO_NOT_TRACK", "1" if is_set_first else "")
    with tracking, tracing:
        monkeypatch.setenv("DO_NOT_TRACK", "1")
    assert [event["event"] for event in events] == left
    assert spans.get_finished_spans() == ()


def test_logs_stop_showing_the_conversation(monkeypatch, caplog):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "one")
    logging.root.addFilter(at.AgentFilter(fields=["conversation"]))
    processor = AgentProcessor(fields=["conversation"])

    def shown():
        logging.getLogger("app").warning("hello")
        in_structlog = processor(None, "info", {})["ai_agent_conversation"]
        return {caplog.records[-1].ai_agent_conversation, in_structlog}

    assert shown() == {at.conversation_id()}
    monkeypatch.setenv("DO_NOT_TRACK", "1")
    assert shown() == {"unknown"}
    assert at.conversation_id() is None
