"""MCP clients' names, the caller's version, and the caller on spans and in a histogram."""

import random
import time

import flask
import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader
from opentelemetry.sdk.trace import TracerProvider
from support import load_cases, python

import agent_telemetry as at
from agent_telemetry.http import Caller, ServedRequest, asgi, bind_caller, identify_caller, wsgi
from agent_telemetry.http.otel import RequestMetrics
from agent_telemetry.mcp._client_name import caller_of_client
from agent_telemetry.otel import CallerSpanProcessor
from agent_telemetry.testing import override

NOBODY = Caller()


@pytest.mark.parametrize(
    "case", load_cases("mcp-clients.json"), ids=lambda case: f"{case['agent']}-{case['transport']}"
)
def test_a_real_client_is_named_if_it_says_who_it_is(case):
    name, version = case["client_info"]["name"], case["client_info"]["version"]
    headers = {"User-Agent": case["user_agent"]}
    with override(agent=None):
        caller = caller_of_client(
            name, version, identify_caller(headers) if case["user_agent"] else None
        )
    is_silent = name in ("mcp", "fastmcp") and "Vibe" not in (case["user_agent"] or "")
    assert caller.agent == (None if is_silent else case["agent"])
    assert caller.version in (None, case["agent_version"])


@pytest.mark.parametrize(
    "case",
    [
        *load_cases("mcp-names.json"),
        {"client_name": "Codex_MCP_Client (via mcp-proxy 1)", "agent": "codex"},
        {"client_name": "JetBrains-PY/copilot-intellij", "agent": "github-copilot"},
        {"client_name": "inspector (via codex)", "agent": None},
    ],
    ids=lambda case: case["client_name"],
)
def test_a_clients_name_in_any_spelling(case):
    assert caller_of_client(case["client_name"], "1", NOBODY).agent == case["agent"]


@pytest.mark.parametrize(
    "name",
    ["qwen-cli-mcp-client" + "x" * 300, "codex\n", ["codex"], None, 7, "\u212ailo", "CANARY"],
)
def test_a_hostile_name_names_nobody(name):
    assert caller_of_client(name, "1", NOBODY) == NOBODY


@pytest.mark.parametrize(
    ("name", "sent", "version"),
    [
        ("codex-mcp-client", "v1.2.3-beta", "1.2.3"),
        ("codex-mcp-client", "CANARY", None),
        ("codex-mcp-client", 1.2, None),
        ("Visual Studio Code", "1.139.1", None),
    ],
)
def test_a_clients_version_passes_only_if_numeric_and_the_agents_own(name, sent, version):
    caller = caller_of_client(name, sent, Caller("cursor", "agent", "9"))
    assert (caller.agent != "cursor", caller.version) == (True, version)


def test_the_clients_name_comes_first_then_the_headers_and_on_stdio_this_process():
    assert caller_of_client("pi", "", Caller("codex", "ci")) == Caller("pi", "ci")
    assert caller_of_client("mcp", "", Caller("codex", "agent")) == Caller("codex", "agent")
    assert caller_of_client("mcp", "", NOBODY) == NOBODY
    assert caller_of_client("mcp", "", None).version == at.current().version
    with override(agent="cowork", ci=True):
        assert caller_of_client("claude-code", "", None) == Caller("cowork", "ci")
        assert caller_of_client("claude-code", "", NOBODY) == Caller("claude-code", "agent")


@pytest.mark.parametrize("server_name", ["codex", "gemini", "cursor", "shop"])
def test_on_stdio_a_client_that_takes_the_servers_name_is_known_as_the_parent(server_name):
    with override(agent="codebuddy"):
        caller = caller_of_client(server_name, "1.0.0", None)
    assert (caller.agent, caller.version) == ("codebuddy", None)


@pytest.mark.parametrize(
    ("user_agent", "version"),
    [
        ("claude-code/2.1.358 (sdk-cli)", "2.1.358"),
        ("GeminiCLI/0.72.0/gemini-2.5-flash (linux)", "0.72.0"),
        ("my-cli/3.0 AI-Agent/codex@1.2", "1.2"),
        ("my-cli/3.0 AI-Agent/codex", None),
        ("opencode/1.0 AI-Agent/codex", None),
        ("Mozilla/5.0 (compatible; ChatGPT-User/1.0)", None),
        ("claude-code/CANARY", None),
        ("curl/8", None),
    ],
)
def test_the_version_in_a_user_agent(user_agent, version):
    assert identify_caller({"User-Agent": user_agent}).version == version


def test_callers_are_equal_when_all_their_fields_are():
    fields = ("codex", "agent", "1", "a" * 16)
    others = [("pi", *fields[1:]), ("codex", "ci", *fields[2:]), (*fields[:2], "2", fields[3])]
    others += [(*fields[:3], "b" * 16), fields[:3]]
    assert {Caller(*fields)} == {Caller(*fields)}
    assert Caller(*fields) not in [Caller(*each) for each in others]


def test_a_version_is_bound_only_if_numeric():
    for given, bound in [("1.2", "1.2"), ("1.2-CANARY", None), (7, None)]:
        with bind_caller(Caller("codex", "agent", given)) as caller:
            assert caller.version == bound


def test_every_span_that_starts_under_a_caller_names_it():
    provider = TracerProvider(shutdown_on_exit=False)
    provider.add_span_processor(CallerSpanProcessor())
    tracer = provider.get_tracer("api")
    with bind_caller(Caller("codex", "ci", "1.2", "c" * 16)):
        inside = tracer.start_span("query", attributes={"ai_agent.caller.operator": "mine"})
    assert dict(inside.attributes) == {
        "ai_agent.caller.name": "codex",
        "ai_agent.caller.operator": "mine",
        "ai_agent.caller.version": "1.2",
        "ai_agent.caller.conversation": "c" * 16,
    }
    assert not tracer.start_span("outside").attributes
    assert provider.force_flush()


@pytest.fixture
def metrics():
    reader = InMemoryMetricReader()
    metrics = RequestMetrics(
        ["/v1"], meter_provider=MeterProvider([reader], shutdown_on_exit=False)
    )
    metrics.read = lambda: reader.get_metrics_data().resource_metrics[0].scope_metrics[0].metrics[0]
    return metrics


def slow():
    time.sleep(0.03)
    return "ok"


def fastapi_client(counter):
    app = FastAPI()
    app.get("/v1/slow")(slow)
    return TestClient(asgi.CallerMiddleware(app, counter=counter))


def flask_client(counter):
    app = flask.Flask("api")
    app.get("/v1/slow")(lambda: (slow() for _ in "a"))
    app.wsgi_app = wsgi.CallerMiddleware(app.wsgi_app, counter=counter)
    return app.test_client()


@pytest.mark.parametrize("make_client", [fastapi_client, flask_client])
def test_the_duration_travels_through_a_users_own_counter(metrics, make_client):
    class Own:
        def observe(self, request):
            assert request.caller == Caller("opencode", "agent", "1.2")
            return metrics.observe(request)

    assert "ok" in make_client(Own()).get("/v1/slow", headers={"User-Agent": "opencode/1.2"}).text
    metric = metrics.read()
    (point,) = metric.data.data_points
    assert (metric.name, metric.unit, point.count) == ("ai_agent.request.duration", "s", 1)
    assert (point.sum > 0.01, point.explicit_bounds[0], point.explicit_bounds[-1]) == (
        True,
        0.005,
        10,
    )
    assert point.attributes == {
        "route": "GET /v1/slow",
        "operator": "agent",
        "agent": "opencode",
        "status": "2xx",
    }


def test_django_passes_the_duration_too():
    code = """
        import time, types
        from django.conf import settings
        counter = types.SimpleNamespace(observe=lambda request: print(request.seconds > 0.01))
        settings.configure(AGENT_TELEMETRY_COUNTER=counter)
        from django.http import HttpResponse
        from django.test import RequestFactory
        from agent_telemetry.http.django import CallerMiddleware
        view = lambda request: time.sleep(0.03) or HttpResponse()
        CallerMiddleware(view)(RequestFactory().get("/"))
    """
    assert python(code) == "True"


def served(headers, method, path, status, seconds=0.2):
    return ServedRequest.from_headers(
        headers, method=method, path=path, status=status, seconds=seconds
    )


def test_series_stay_bounded_under_random_requests(metrics):
    chance = random.Random(1)
    for _ in range(10_000):
        word = f"x{chance.getrandbits(40):x}"
        agent = chance.choice([f"codex@{chance.randrange(99999)}", word])
        headers = {
            "User-Agent": f"{word}/1 agent/{agent}",
            "Fly-Client-Conversation": f"{word[1:]:0>16}",
        }
        metrics.observe(served(headers, word, f"/v1/{word}", chance.randrange(100, 999)))
    assert len(metrics.read().data.data_points) == 2 * 4
    assert not metrics.observe(served({}, "GET", "/elsewhere", 200))


def test_an_unknown_duration_is_not_recorded_as_zero(metrics):
    assert metrics.observe(served({}, "GET", "/v1/a", 200, seconds=None)) is False
    assert metrics.observe(served({}, "GET", "/v1/a", 200, seconds=0.2)) is True
    (point,) = metrics.read().data.data_points
    assert (point.count, point.min) == (1, 0.2)
