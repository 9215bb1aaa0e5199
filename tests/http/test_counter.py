import dataclasses
import pickle
import random

import pytest
from prometheus_client import CollectorRegistry, Counter, generate_latest

from agent_telemetry.http import Caller, ServedRequest, classify_request
from agent_telemetry.http.prometheus import RequestCounter

HEADERS = {"Fly-Client-Interactive": "false", "Fly-Client-Agent": "copilot"}
LABELS = {"service": "api", "route": "GET /v1/a", "operator": "agent"}


def served(method, template, path, headers, status, **options):
    return ServedRequest.from_headers(
        headers, method=method, template=template, path=path, status=status, **options
    )


@pytest.mark.parametrize(
    ("status", "label"), [(101, "2xx"), (204, "2xx"), (302, "3xx"), (499, "4xx"), (999, "5xx")]
)
def test_our_style(status, label):
    registry = CollectorRegistry()
    counter = RequestCounter("api", ["/v1"], registry=registry)
    assert counter.observe(served("get", "/v1/a", "/v1/a", HEADERS, status)) is True
    assert counter.observe(served("GET", "/health", "/health", HEADERS, status)) is False
    labels = LABELS | {"agent": "github-copilot", "status": label}
    assert registry.get_sample_value("ai_agent_requests_total", labels) == 1


def test_client_signals_style_shares_a_registry_with_others():
    registry = CollectorRegistry()
    RequestCounter("api", ["/v1"], registry=registry)
    for _ in range(2):
        counter = RequestCounter("api", ["/v1"], style="client-signals", registry=registry)
        counter.observe(served("GET", "/v1/a", "/v1/a", HEADERS, 500))
    name = "fly_client_signals_requests_total"
    assert registry.get_sample_value(name, LABELS | {"agent": "copilot"}) == 2
    help_line = f"# HELP {name} Requests classified by coarse client signals"
    assert help_line in generate_latest(registry).decode()


def test_random_requests_leave_few_series():
    registry, rng = CollectorRegistry(), random.Random(0)
    counter = RequestCounter("api", ["/v1"], registry=registry)
    for index in range(10_000):
        junk = f"canary{rng.getrandbits(40):x}"
        headers = {
            "User-Agent": rng.choice([junk, f"a/1 agent/{junk}", f"opencode/{index}"]),
            "Fly-Client-Interactive": rng.choice([junk, "true"]),
            "Fly-Client-Agent": rng.choice([junk, f"{junk} !"]),
        }
        counter.observe(
            served(rng.choice([junk, "GET"]), None, f"/v1/{junk}", headers, rng.randrange(999))
        )
    text = generate_latest(registry).decode()
    assert text.count("ai_agent_requests_total{") == 2 * 4 * 4  # Methods, callers, statuses.
    assert "canary" not in text.lower()


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (("", ["/"]), {}, "service"),
        (("api", "/v1"), {}, "list"),
        (("api", ["v1"]), {}, "slash"),
        (("api", ["/"]), {"style": "fly"}, "ai-agent, client-signals"),
    ],
)
def test_wrong_arguments(arguments, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        RequestCounter(*arguments, registry=None, **options)


def test_a_new_counter_starts_at_zero_in_an_emptied_registry():
    registry = CollectorRegistry()
    labels = LABELS | {"agent": "github-copilot", "status": "2xx"}
    for _ in range(3):
        for count in (1, 2):
            counter = RequestCounter("api", ["/v1"], registry=registry)
            counter.observe(served("GET", "/v1/a", "/v1/a", HEADERS, 200))
            assert registry.get_sample_value("ai_agent_requests_total", labels) == count
        for collector in list(registry._collector_to_names):
            registry.unregister(collector)


def test_a_name_that_another_collector_took_is_an_error():
    registry = CollectorRegistry()
    RequestCounter("api", ["/v1"], registry=registry)
    registry.unregister(*registry._collector_to_names)
    Counter("ai_agent_requests_total", "The program's own", registry=registry)
    with pytest.raises(ValueError, match="ai_agent_requests"):
        RequestCounter("api", ["/v1"], registry=registry)


def test_a_record_reads_its_own_header_prefix_and_keeps_no_raw_header():
    headers = {
        "User-Agent": "CANARY/1",
        "Acme-Client-Interactive": "false",
        "Acme-Client-Agent": "CANARY",
    }
    request = served("GET", None, "/v1/a", headers, 200, header_prefix="Acme")
    assert (request.caller, request.seconds) == (Caller("other", "agent"), None)
    assert request.classification == classify_request(headers, header_prefix="Acme")
    assert b"canary" not in pickle.dumps(request).lower()
    assert pickle.loads(pickle.dumps(request)) == request


def test_a_caller_made_by_hand_cannot_put_its_text_in_a_label():
    request = served("GET", None, "/v1/a", {}, 200)
    assert dataclasses.replace(request, caller=Caller("CANARY", "agent")).caller.agent == "other"


@pytest.mark.parametrize(
    "wrong",
    [
        {"headers": "text"},
        {"path": b"/"},
        {"status": "200 OK"},
        {"seconds": "1"},
        {"seconds": -1},
        {"seconds": float("nan")},
        {"header_prefix": "Acme-"},
    ],
)
def test_a_record_names_a_wrong_argument(wrong):
    arguments = {"headers": {}, "method": "GET", "path": "/", "status": 200} | wrong
    with pytest.raises((TypeError, ValueError), match=next(iter(wrong))):
        ServedRequest.from_headers(**arguments)


def test_observe_takes_only_a_record():
    with pytest.raises(TypeError, match="from_headers"):
        RequestCounter("api", ["/"], registry=None).observe(HEADERS)
