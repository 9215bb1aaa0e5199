"""Prints as JSON what a program can rely on, in whichever release is installed.

It uses public names only, and leaves out what a release lacks. See `pins.broken` for how a list,
a dict and a plain value may each change.
"""

import asyncio
import contextlib
import importlib
import importlib.metadata
import inspect
import io
import json
import logging
import pkgutil
import re
import typing

from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from pickles import REQUEST, call_wsgi, fields_of, wsgi_app
from prometheus_client import REGISTRY, CollectorRegistry

import agent_telemetry as at
from agent_telemetry import http, otel
from agent_telemetry.http import prometheus, wsgi
from agent_telemetry.structlog import AgentProcessor

PACKAGE = importlib.metadata.distribution("agent-telemetry")
STYLES = ("ai-agent", "client-signals")
PROTOCOLS = ("__call__", "__enter__", "__exit__", "__bool__")


def unordered(names):
    return dict.fromkeys(sorted(names), True)


def types_of(mapping):
    return {key: type(value).__name__ for key, value in mapping.items()}


def public_modules(package=at):
    yield package
    for found in pkgutil.iter_modules(getattr(package, "__path__", [])):
        if not found.name.startswith("_"):
            yield from public_modules(importlib.import_module(f"{package.__name__}.{found.name}"))


def signature(function):
    every = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    named = [p for p in every if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    return {
        "positional": [p.name for p in named if p.kind != p.KEYWORD_ONLY],
        "keywords": unordered(p.name for p in named if p.kind != p.POSITIONAL_ONLY),
        "variadic": unordered(p.kind.name for p in every if p not in named),
        "required": [p.name for p in named if p.default is p.empty],
        "defaults": {
            p.name: "REGISTRY" if p.default is REGISTRY else repr(p.default)
            for p in named
            if p.default is not p.empty
        },
        "async": inspect.iscoroutinefunction(function),
    }


def describe(thing):
    if typing.get_origin(thing):  # A type alias. The values of a Literal may grow.
        return unordered(each for each in typing.get_args(thing) if isinstance(each, str))
    if not inspect.isclass(thing):
        return signature(thing)
    methods = {
        name: signature(method)
        for name, method in inspect.getmembers(thing, inspect.isfunction)
        if method.__module__.startswith("agent_telemetry")
        and (name in (*PROTOCOLS, "_asdict", "_replace") or not name.startswith("_"))
    }
    if hasattr(thing, "_fields"):
        return {
            "fields": list(thing._fields),
            "required": [name for name in thing._fields if not hasattr(thing, name)],
            "defaults": {n: repr(getattr(thing, n)) for n in thing._fields if hasattr(thing, n)},
            "methods": methods,
        }
    bases = (f"{base.__module__}.{base.__name__}" for base in thing.__mro__)
    foreign = [name for name in bases if not name.startswith(("agent_telemetry", "abc.", "built"))]
    return signature(thing) | {"methods": methods, "bases": unordered(foreign)}


def names():
    found = {
        module.__name__: {name: describe(getattr(module, name)) for name in module.__all__}
        for module in public_modules()
    }
    return found | {
        "result of classify_request": describe(type(http.classify_request({}))),
        "result of classify_user_agent": describe(type(http.classify_user_agent("claude-user"))),
    }


def logs():
    record = logging.makeLogRecord({})
    fields = ["name", *(f for f in at.Detection._fields if f not in ("agent", "stack", "claims"))]
    with http.bind_caller(http.Caller("codex", "agent")):
        at.AgentFilter(caller=True, patch_logging=False).filter(record)
        return {
            "logging": {k: v for k, v in vars(record).items() if k.startswith("ai_agent")},
            "structlog": AgentProcessor(caller=True)(None, "info", {}),
            "log_fields": at.log_fields(),
            "no agent": at.log_fields(detection=at.detect({})),
            "every field": types_of(at.log_fields(fields=fields)),
        }


def resource():
    return {
        "agent": dict(otel.AgentResourceDetector().detect().attributes),
        "no agent": dict(otel.AgentResourceDetector(detection=at.detect({})).detect().attributes),
    }


def runs():
    events = []
    if hasattr(at, "track_run"):
        with at.track_run("cli", emit=events.append) as run:
            run.command, run.exit_code = "build", 3
    return {event["event"]: types_of(event) for event in events}


def spans():
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    tracer = provider.get_tracer("host")
    with tracer.start_as_current_span("request"):
        call_wsgi(wsgi.CallerMiddleware(wsgi_app), REQUEST)
    if hasattr(otel, "trace_run"):
        with contextlib.suppress(KeyError), otel.trace_run("run", tracer_provider=provider):
            raise KeyError
    if hasattr(otel, "CallerSpanProcessor"):
        provider.add_span_processor(otel.CallerSpanProcessor())
        with http.bind_caller(http.Caller("codex", "agent", "1.2")):
            tracer.start_span("inner").end()
    return {span.name: types_of(span.attributes) for span in exporter.get_finished_spans()}


def mcp_events():
    if not importlib.util.find_spec("agent_telemetry.mcp"):
        return {}
    from mcp import Client
    from mcp.server import MCPServer
    from mcp.types import Implementation

    from agent_telemetry.mcp import instrument

    events = []
    server = instrument(MCPServer("host"), emit=events.append)
    server.tool(name="greet")(lambda: "hello")

    async def call():
        info = Implementation(name="claude-code", version="1.0")
        async with Client(server, client_info=info) as client:
            await client.call_tool("greet", {})

    asyncio.run(call())
    return {event["event"]: types_of(event) for event in events}


def headers():
    found = at.detect({"CLAUDECODE": "1", "CI": "1"})
    sent = http.client_headers(found)
    return {
        "sent": sent,
        "read": fields_of(http.identify_caller(sent)),
        "user_agent": {style: http.user_agent("cli/1", found, style=style) for style in STYLES},
    }


def metrics():
    """Labels are one string, since a further label would split a user's series."""
    found = {}
    for style in STYLES:
        registry = CollectorRegistry()
        counter = prometheus.RequestCounter("api", ["/v1"], style=style, registry=registry)
        call_wsgi(wsgi.CallerMiddleware(wsgi_app, counter=counter), REQUEST)
        samples = [sample for family in registry.collect() for sample in family.samples]
        found |= {s.name: str(sorted(s.labels.items())) for s in samples}
    if importlib.util.find_spec("agent_telemetry.http.otel"):
        from agent_telemetry.http.otel import RequestMetrics

        reader = InMemoryMetricReader()
        counter = RequestMetrics(["/v1"], meter_provider=MeterProvider([reader]))
        call_wsgi(wsgi.CallerMiddleware(wsgi_app, counter=counter), REQUEST)
        for scope in reader.get_metrics_data().resource_metrics[0].scope_metrics:
            for metric in scope.metrics if scope.scope.name == "agent_telemetry" else ():
                labels = sorted(metric.data.data_points[0].attributes.items())
                found[metric.name] = {"unit": metric.unit, "labels": str(labels)}
    return found


def entry_points():
    return {f"{each.group} {each.name}": callable(each.load()) for each in PACKAGE.entry_points}


def command(*arguments):
    (script,) = PACKAGE.entry_points.select(group="console_scripts", name="agent-telemetry")
    with (
        contextlib.redirect_stdout(io.StringIO()) as out,
        contextlib.redirect_stderr(io.StringIO()),
    ):
        try:
            status = script.load()(list(arguments))
        except SystemExit as stop:
            status = stop.code
    return status, out.getvalue()


def command_line():
    usage = command("--help")[1].partition("\n\n")[0]
    calls = ["", "agents", "--explain", "--check any", "--check codex", "--check", "--format otel"]
    calls += ["--format headers", "--format text", "--minimum-confidence high"]
    agents = json.loads(command("agents", "--format", "json")[1])
    return {
        "flags": {
            flag: unordered(re.findall(r"\w+", choices))
            for flag, choices in re.findall(r"(?<!\w)(--?[a-z][\w-]*)(?:\s+\{(.*?)\})?", usage)
        },
        "status": {call: command(*call.split())[0] for call in calls},
        "default format": command()[1] == command("--format", "text")[1],
        "json": unordered(json.loads(command("--format", "json")[1])),
        "json claim": types_of(json.loads(command("--format", "json")[1])["claims"][0]),
        "snapshot": unordered(json.loads(command("--snapshot")[1])),
        "agents json": unordered(set.intersection(*map(set, agents))),
    }


def agents():
    return unordered(at.known_agents())


if __name__ == "__main__":
    parts = [names, logs, resource, runs, spans, mcp_events, headers, metrics, entry_points]
    print(json.dumps({part.__name__: part() for part in [*parts, command_line, agents]}))
