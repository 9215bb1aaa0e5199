"""`import agent_telemetry.auto` and OpenTelemetry's resources.

The import cannot be undone, so each program runs in a subprocess, and must be silent on stderr.
"""

import json
import sys
import textwrap

import pytest
from support import BIN, CLAUDE, ROOT, not_on_windows, run

NEWEST = ROOT / ".venv-otel-newest/bin/python"
AUTO = "import agent_telemetry.auto"
STRICT = ("-Werror", "-Wignore:SelectableGroups")  # OpenTelemetry 1.42 itself causes that warning.
OURS = {
    "ai_agent.name": "claude-code",
    "ai_agent.version": "2.1.358",
    "ai_agent.mode": "agent",
    "ai_agent.confidence": "high",
    "ai_agent.operator": "agent",
    "ai_agent.headless": True,
}
SDK = """
import importlib.util, json, logging
from opentelemetry import metrics, trace
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider

logging.basicConfig(level=logging.DEBUG)
name = "logs" if importlib.util.find_spec("opentelemetry.logs") else "_logs"
logs = importlib.import_module(f"opentelemetry.{name}")
LoggerProvider = importlib.import_module(f"opentelemetry.sdk.{name}").LoggerProvider
export = importlib.import_module(f"opentelemetry.sdk.{name}.export")


class Signals:
    '''Three providers, with a tracer, a counter and a logger that are got at once.'''

    def __init__(self, **options):
        self.reader, self.records = InMemoryMetricReader(), export.InMemoryLogRecordExporter()
        self.tracers, self.loggers = TracerProvider(**options), LoggerProvider(**options)
        self.meters = MeterProvider([self.reader], **options)
        self.loggers.add_log_record_processor(export.SimpleLogRecordProcessor(self.records))
        self.get_instruments("first")

    def get_instruments(self, name):
        self.tracer, self.logger = self.tracers.get_tracer(name), self.loggers.get_logger(name)
        self.counter = self.meters.get_meter(name).create_counter("runs")

    def set_global(self):
        trace.set_tracer_provider(self.tracers)
        metrics.set_meter_provider(self.meters)
        logs.set_logger_provider(self.loggers)

    def exported(self):
        self.counter.add(1)
        self.logger.emit(body="deployed")
        (measured,) = self.reader.get_metrics_data().resource_metrics
        logged = self.records.get_finished_logs()[-1]
        return [each.resource for each in (self.tracer.start_span("a"), measured, logged)]


def show(*resources):
    for resource in resources:
        print(json.dumps({**resource.attributes, "schema": resource.schema_url}))
"""


@pytest.fixture(params=["installed", "newest"])
def resources(request):
    """Runs the pieces of a program, and returns the attributes of each resource that it shows."""
    if request.param == "newest" and (sys.platform == "win32" or not NEWEST.exists()):
        pytest.skip("`make test` installs the newest OpenTelemetry")

    def run_program(*pieces, env=CLAUDE):
        python = NEWEST if request.param == "newest" else sys.executable
        done = run(python, *STRICT, "-c", "\n".join(map(textwrap.dedent, pieces)), env=env)
        assert not done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]

    return run_program


def agent_keys(resource, prefix="ai_agent."):
    return {key: value for key, value in resource.items() if key.startswith(prefix)}


def comparable(resource):
    return resource | {"service.instance.id": "differs in each process"}


def test_each_kind_of_resource_gains_our_keys_and_nothing_else(resources):
    program = """
        class Own(TracerProvider):
            def __init__(self, team):
                super().__init__(resource=Resource({"team": team}))

        show(*Signals().exported(), Own("shop").resource)
        plain = Resource({"team": "shop", "regions": ["eu"]}, "urn:schema")
        for given in None, Resource.create({"a": 1}, "urn:schema"), plain, Resource.get_empty():
            show(*Signals(resource=given).exported())
            show(TracerProvider(None, given).resource, LoggerProvider(given).resource)
            show(MeterProvider((), given)._sdk_config.resource)
        assert set(plain.attributes) == {"team", "regions"} and not Resource.get_empty().attributes
    """
    expected = [comparable(each) | OURS for each in resources(SDK, program)]
    assert len(expected) == 28
    assert list(map(comparable, resources(AUTO, SDK, program))) == expected
    assert list(map(comparable, resources(SDK, AUTO, program))) == expected


def test_a_subclass_of_resource_is_kept(resources):
    program = """
        class Team(Resource):
            def __init__(self, team):
                super().__init__({"team": team})
                self.team = team

        exported = Signals(resource=Team("shop")).exported()
        assert [(type(each), each.team) for each in exported] == [(Team, "shop")] * 3
        show(*exported)
    """
    assert resources(AUTO, SDK, program) == [{"team": "shop", "schema": ""} | OURS] * 3


@pytest.mark.parametrize("given", ['Resource({"a": 1}, "urn:schema")', "Resource.get_empty()"])
def test_an_earlier_global_provider_and_its_earlier_instruments(resources, given):
    before = f"""
        given = {given}
        signals = Signals(resource=given)
        signals.set_global()
        show(given)
    """
    after = """
        show(given, *signals.exported())
        signals.get_instruments("later")
        show(*signals.exported())
    """
    given_before, given_after, *exported = resources(SDK, before, AUTO, after)
    assert given_after == given_before
    assert exported == [given_before | OURS] * 6


def test_the_programs_values_win(resources):
    program = """
        show(TracerProvider().resource)
        for own in {"ai_agent.mode": "mine"}, {"ai_agent.name": "codex"}:
            show(*Signals(resource=Resource(own)).exported())
    """
    env = CLAUDE | {"OTEL_RESOURCE_ATTRIBUTES": "ai_agent.name=cursor"}
    assert list(map(agent_keys, resources(AUTO, SDK, program, env=env))) == [
        {"ai_agent.name": "cursor"},
        *[OURS | {"ai_agent.mode": "mine"}] * 3,
        *[{"ai_agent.name": "codex"}] * 3,
    ]


def test_without_an_agent_the_keys_are_those_of_agent_resource(resources):
    program = """
        from agent_telemetry.otel import agent_resource
        show(agent_resource(), *Signals().exported())
    """
    explicit, *automatic = map(agent_keys, resources(AUTO, SDK, program, env={}))
    assert explicit["ai_agent.name"] == "none"
    assert automatic == [explicit] * 3


@pytest.mark.parametrize("step", [1, -1], ids=["auto first", "otel first"])
def test_agent_resource_beside_auto(resources, step):
    imports = [AUTO, "from agent_telemetry.otel import agent_resource"][::step]
    program = """
        given = agent_resource()
        assert TracerProvider(resource=given).resource is given
        show(TracerProvider(resource=agent_resource(prefix="acme.")).resource)
    """
    (resource,) = resources(*imports, SDK, program)
    assert agent_keys(resource) == OURS
    assert list(agent_keys(resource, "acme.").values()) == list(OURS.values())


def test_a_global_provider_can_still_be_set_afterwards(resources):
    program = """
        Signals().set_global()
        show(trace.get_tracer_provider().resource)
    """
    assert list(map(agent_keys, resources(SDK, AUTO, program))) == [OURS]


@not_on_windows("the launcher replaces its own process")
def test_under_opentelemetry_instrument():
    pytest.importorskip("opentelemetry.distro")
    program = f"""
        import logging
        from opentelemetry import metrics, trace
        tracer, counter = trace.get_tracer("app"), metrics.get_meter("app").create_counter("runs")
        {AUTO}
        tracer.start_span("deploy").end()
        counter.add(1)
        logging.warning("deployed")
    """
    env = CLAUDE | {f"OTEL_{kind}_EXPORTER": "console" for kind in ("TRACES", "METRICS", "LOGS")}
    command = [BIN / "opentelemetry-instrument", sys.executable, "-c", textwrap.dedent(program)]
    done = run(*command, env=env)
    assert done.stdout.count('"ai_agent.name": "claude-code"') == 3
    assert done.stdout.count('"resource": {') == 3
    assert not done.stderr
