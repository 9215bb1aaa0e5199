import pytest
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader
from opentelemetry.sdk.resources import Resource, get_aggregated_resources
from opentelemetry.sdk.trace import TracerProvider
from support import CLAUDE, needs_fork, python

import agent_telemetry as at
from agent_telemetry.otel import AgentResourceDetector, agent_resource, parent_trace_context
from agent_telemetry.testing import override

ATTRIBUTES = {
    "ai_agent.name": "claude-code",
    "ai_agent.version": "2.1.358",
    "ai_agent.mode": "agent",
    "ai_agent.confidence": "high",
    "ai_agent.operator": "agent",
    "ai_agent.headless": True,
}
TRACE, SPAN = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"


def ours(resource):
    return {key: value for key, value in resource.attributes.items() if key.startswith("ai_agent")}


@pytest.fixture(params=["entry point off", "entry point on"])
def either_way(request, monkeypatch):
    if request.param.endswith("on"):
        monkeypatch.setenv("OTEL_EXPERIMENTAL_RESOURCE_DETECTORS", "agent_telemetry")


def test_spans_and_metrics_carry_the_resource():
    resource, reader = agent_resource({"service.name": "my-cli"}), InMemoryMetricReader()
    span = TracerProvider(resource=resource).get_tracer("t").start_span("s")
    MeterProvider([reader], resource).get_meter("m").create_counter("c").add(1)
    assert ours(span.resource) == ATTRIBUTES
    assert ours(reader.get_metrics_data().resource_metrics[0].resource) == ATTRIBUTES
    assert resource.attributes["service.name"] == "my-cli"
    assert resource.attributes["telemetry.sdk.language"] == "python"


def test_the_entry_point_loads_only_when_named(monkeypatch):
    assert ours(Resource.create()) == {}
    monkeypatch.setenv("OTEL_EXPERIMENTAL_RESOURCE_DETECTORS", "agent_telemetry")
    assert ours(Resource.create()) == ATTRIBUTES


@pytest.mark.usefixtures("either_way")
def test_the_users_attributes_and_environment_win(monkeypatch):
    monkeypatch.setenv("OTEL_RESOURCE_ATTRIBUTES", "ai_agent.version=env, ai_agent.mode=env")
    wanted = ATTRIBUTES | {"ai_agent.version": "env", "ai_agent.mode": "env"}
    assert ours(get_aggregated_resources([AgentResourceDetector()])) == wanted
    assert ours(agent_resource({"ai_agent.mode": "mine"})) == wanted | {"ai_agent.mode": "mine"}


@pytest.mark.usefixtures("either_way")
def test_what_is_not_known_is_left_out():
    nobody = agent_resource(detection=at.Detection())
    assert ours(nobody) == {"ai_agent.name": "none", "ai_agent.operator": "unknown"}
    assert (
        "ai_agent.version"
        not in agent_resource(detection=at.detect({"PI_SESSION_ID": "s"})).attributes
    )


def test_it_merges_with_any_schema_and_never_changes():
    resource = AgentResourceDetector(prefix="x.", fields=["name", "ci"]).detect()
    with override(agent="codex"):
        merged = Resource({}, "https://schema.example.test/1").merge(resource)
    assert dict(merged.attributes) == {"x.name": "claude-code", "x.ci": False}


@needs_fork
def test_the_resource_survives_a_fork():
    code = """
        import os
        from opentelemetry.sdk.trace import TracerProvider
        provider = TracerProvider()
        if os.fork() == 0:
            print(provider.get_tracer("t").start_span("s").resource.attributes["ai_agent.name"])
        else:
            os.wait()
    """
    env = CLAUDE | {"OTEL_EXPERIMENTAL_RESOURCE_DETECTORS": "agent_telemetry"}
    assert python(code, "-Wignore::DeprecationWarning", env=env) == "claude-code"


def test_a_span_sits_in_the_agents_trace(monkeypatch, caplog):
    monkeypatch.setenv("TRACEPARENT", f"00-{TRACE}-{SPAN}-01")
    monkeypatch.setenv("TRACESTATE", "CANARY malformed")
    span = TracerProvider().get_tracer("t").start_span("main", parent_trace_context())
    assert (span.context.trace_id, span.parent.span_id) == (int(TRACE, 16), int(SPAN, 16))
    assert caplog.text == ""


@pytest.mark.parametrize("value", [None, "CANARY", f"00-{'0' * 32}-{SPAN}-01", "x" * 30_000])
def test_without_a_good_traceparent_the_active_span_stays_the_parent(monkeypatch, caplog, value):
    if value:
        monkeypatch.setenv("TRACEPARENT", value)
    tracer = TracerProvider().get_tracer("t")
    with tracer.start_as_current_span("outer") as outer:
        assert tracer.start_span("main", parent_trace_context()).parent == outer.context
    assert caplog.text == ""


@pytest.mark.parametrize("name", ["opencode", "none"])
def test_a_resource_that_names_another_agent_gets_none_of_our_keys(name, monkeypatch):
    assert ours(agent_resource({"ai_agent.name": name})) == {"ai_agent.name": name}
    monkeypatch.setenv("OTEL_RESOURCE_ATTRIBUTES", f"team=a, ai_agent.name = {name}")
    monkeypatch.setenv("OTEL_EXPERIMENTAL_RESOURCE_DETECTORS", "agent_telemetry")
    for resource in (agent_resource(), agent_resource(fields=["version"]), Resource.create()):
        assert ours(resource) == {"ai_agent.name": name}
        assert resource.attributes["team"] == "a"


def test_an_inherited_alias_names_the_same_agent(monkeypatch):
    monkeypatch.setenv("OTEL_RESOURCE_ATTRIBUTES", "ai_agent.name=claude")
    assert ours(agent_resource()) == ATTRIBUTES | {"ai_agent.name": "claude"}


def test_the_programs_own_name_drops_what_was_inherited_about_another_agent(monkeypatch):
    monkeypatch.setenv("OTEL_RESOURCE_ATTRIBUTES", "ai_agent.name=opencode,ai_agent.version=9")
    assert ours(agent_resource({"ai_agent.name": "codex"})) == {"ai_agent.name": "codex"}
    assert ours(agent_resource({"ai_agent.name": "claude-code"})) == ATTRIBUTES
