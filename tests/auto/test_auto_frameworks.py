"""Real servers under `opentelemetry-instrument`, beside the real instrumentors."""

import contextlib
import json
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
import requests
from auto_support import (
    BASE,
    CONVERSATION,
    HERE,
    LAUNCH,
    ON,
    caller_keys,
    caller_on,
    headers_of,
    needs_exec,
    signals,
)
from support import PATIENCE, eventually, free_port, serve

pytestmark = needs_exec

APPS = ["fastapi", "mounted", "starlette", "django-asgi", "flask", "django-wsgi"]
WSGI_APPS = ["flask", "django-wsgi", "flask-inside", "flask-around"]
OWN = [
    *(f"fastapi-{place}" for place in ("added", "around", "outer", "inner", "inner-around")),
    *(f"starlette-{place}" for place in ("added", "listed", "around")),
    *(f"flask-{place}" for place in ("inside", "around", "bridged", "bridged-inner")),
    *("django-asgi", "django-wsgi"),
]
CLIENTS = ["httpx", "httpx2", "async", "requests"]
CODEX = headers_of("codex", CONVERSATION)
CODEX_ON_SPANS = {"name": "codex", "operator": "agent", "conversation": CONVERSATION}
PARENT = "00000000000000aa"


class Echo(BaseHTTPRequestHandler):
    """Answers with the request's headers, or sends `/away` on to another server."""

    def do_GET(self):
        body = json.dumps(dict(self.headers)).encode()
        self.send_response(302 if self.path == "/away" else 200)
        self.send_header("Location", self.server.away)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class EchoServer(ThreadingHTTPServer):
    request_queue_size = 64


@pytest.fixture(scope="module")
def listed():
    """The address of a listed server, which redirects to one that is not listed."""
    with EchoServer(("127.0.0.1", 0), Echo) as first, EchoServer(("127.0.0.1", 0), Echo) as second:
        for server in (first, second):
            server.away = f"http://127.0.0.1:{second.server_port}/"
            threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{first.server_port}"
        first.shutdown()
        second.shutdown()


@contextlib.contextmanager
def program(listed, env):
    wsgi_port = free_port()
    settings = {
        "OTEL_PYTHON_DISABLED_INSTRUMENTATIONS": "",
        "DJANGO_SETTINGS_MODULE": "auto_settings",
        "PYTHONPATH": str(HERE),
        "NEXT_HOP": f"http://{listed}",
        "AGENT_TELEMETRY_FORWARD_HOSTS": f"billing.invalid, {listed},",
    }
    command = [*LAUNCH, HERE / "auto_apps.py", "{port}", wsgi_port]
    with serve(*command, env=BASE | settings | env) as server:

        def get(app, action, headers):
            port, trace = wsgi_port if app in WSGI_APPS else server.port, uuid.uuid4().hex
            headers = headers | {"App": app, "traceparent": f"00-{trace}-{PARENT}-01"}
            url = f"http://127.0.0.1:{port}/{action}"
            return requests.get(url, headers=headers, timeout=PATIENCE), trace

        def visit(app, action, headers):
            response, trace = get(app, action, headers)

            def once_the_outermost_span_has_ended():
                found = [each for each in signals(server.log()) if each.get("trace") == trace]
                return any(each.get("parent") == PARENT for each in found) and found

            found = eventually(once_the_outermost_span_has_ended)
            return SimpleNamespace(
                response=response,
                spans=[each for each in found if "span" in each],
                records=[each["record"] for each in found if "record" in each],
                events=[each["structlog"] for each in found if "structlog" in each],
            )

        yield SimpleNamespace(get=get, visit=visit, log=server.log)
        assert "agent-telemetry:" not in server.log(), "the guard swallowed a fault of ours"


@pytest.fixture(scope="module")
def on(listed):
    with program(listed, ON) as running:
        yield running


@pytest.fixture(scope="module")
def off(listed):
    with program(listed, {}) as running:
        yield running


@pytest.fixture(scope="module")
def without_us(listed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("without_us")
    (folder / "_agent_telemetry_start.py").write_text("def start(): pass")
    with program(listed, {"PYTHONPATH": f"{folder}:{HERE}"}) as running:
        yield running


@pytest.fixture(scope="module")
def own(listed):
    with program(listed, ON | {"OWN": "1"}) as running:
        yield running


def client_headers_in(response):
    return {name: value for name, value in response.json().items() if "-Client-" in name}


def outline(visit):
    """All that should be the same in two runs."""
    headers = {k: v for k, v in visit.response.headers.items() if k.lower() != "date"}
    spans = [
        (span["span"], sorted(key for key in span["attributes"] if not key.startswith("ai_agent.")))
        for span in visit.spans
        if "http receive" not in span["span"]  # How often a stream listens is a race, also bare.
    ]
    return visit.response.status_code, headers, visit.response.text, sorted(spans)


@pytest.mark.parametrize("action", ["plain", "fail", "stream"])
@pytest.mark.parametrize("app", APPS)
def test_spans_and_logs_name_the_caller_and_all_else_is_the_same(app, action, on, off, without_us):
    ours, idle, bare = (each.visit(app, action, CODEX) for each in (on, off, without_us))
    assert outline(ours) == outline(idle) == outline(bare)
    assert bare.response.status_code == (500 if action == "fail" else 200)
    assert not any(map(caller_on, idle.spans))
    assert not any(idle.records + idle.events)
    assert ours.spans
    for span in ours.spans:
        assert caller_on(span) == CODEX_ON_SPANS
    assert (ours.records and ours.events) or action == "stream"  # Django streams after its span.
    for keys in ours.records + ours.events:
        assert keys == caller_keys("codex", "agent", CONVERSATION)


def test_fastapis_own_spans_name_the_caller_when_it_has_no_instrumentor(listed):
    with program(listed, ON | {"OTEL_PYTHON_DISABLED_INSTRUMENTATIONS": "fastapi"}) as running:
        spans = running.visit("fastapi", "plain", CODEX).spans
    assert sum(span["span"].startswith("SERVER") for span in spans) == 1
    assert all(caller_on(span) == CODEX_ON_SPANS for span in spans)


def test_without_the_first_variable_nothing_is_loaded_or_forwarded(off):
    assert off.get("fastapi", "loaded", CODEX)[0].json() is False
    assert client_headers_in(off.get("fastapi", "httpx-", CODEX)[0]) == {}


@pytest.mark.parametrize("app", APPS)
@pytest.mark.parametrize("client", CLIENTS)
def test_the_caller_is_forwarded_to_listed_hosts_only(app, client, on):
    response = on.get(app, f"{client}-", CODEX)[0]
    assert client_headers_in(response) == CODEX
    assert client_headers_in(on.get(app, f"{client}-away", CODEX)[0]) == {}


@pytest.mark.parametrize("client", [*CLIENTS, "hand"])
def test_an_unlisted_host_gets_what_it_would_without_us(client, on, without_us):
    ours, bare = (each.visit("fastapi", f"{client}-away", CODEX) for each in (on, without_us))
    assert ours.response.json() | {"traceparent": ""} == bare.response.json() | {"traceparent": ""}
    assert outline(ours)[-1] == outline(bare)[-1]
    assert any(span["span"].startswith("CLIENT") for span in ours.spans) or client == "httpx2"


def test_a_shared_client_never_mixes_callers_up(on):
    def is_right(number):
        headers = headers_of(["codex", "goose", "cursor"][number % 3], f"{number:016x}")
        return client_headers_in(on.get(APPS[number % 5], "httpx-", headers)[0]) == headers

    with ThreadPoolExecutor(16) as pool:
        assert all(pool.map(is_right, range(1, 121)))


@pytest.mark.parametrize("app", APPS)
def test_no_text_of_a_request_is_forwarded_or_recorded(app, on):
    ends = ["Agent", "Agent-Version", "Conversation", "Parent", "Agent-Source", "CI"]
    canaries = {f"Fly-Client-{end}": "canary-7f3a" for end in ends}
    for headers in (CODEX | canaries, canaries | headers_of("codex")):
        visit = on.visit(app, "requests-", headers)
        assert client_headers_in(visit.response)
        assert "canary" not in visit.response.text
    assert "canary" not in on.log()


@pytest.mark.parametrize("action", ["plain", "fail"])
@pytest.mark.parametrize("app", OWN)
def test_the_programs_own_middleware_wins_and_counts_once(app, action, own):
    def counted():
        return sum("counted" in each for each in signals(own.log()))

    before = counted()
    visit = own.visit(app, action, CODEX | headers_of("goose", prefix="Acme"))
    assert visit.records == visit.events == [caller_keys("goose", "agent", "unknown")]
    if app == "flask-bridged-inner":  # The bridge has read the body before the middleware runs.
        visit.spans = [span for span in visit.spans if "http receive" not in span["span"]]
    named = [caller for span in visit.spans if (caller := caller_on(span))]
    assert named
    assert all(caller == {"name": "goose", "operator": "agent"} for caller in named)
    servers = [span for span in visit.spans if span["span"].startswith("SERVER")]
    assert len(servers) == 1
    assert all(map(caller_on, servers))
    assert eventually(lambda: counted() - before) == 1


@pytest.mark.parametrize("client", ["ownhttpx", "ownrequests"])
def test_the_programs_own_client_keeps_its_options(client, own):
    response = own.get("fastapi-added", f"{client}-", headers_of("goose", CONVERSATION, "Acme"))[0]
    assert client_headers_in(response) == headers_of("goose", prefix="Acme")


def test_an_app_beside_those_with_a_middleware_is_still_served(own):
    assert client_headers_in(own.get("fastapi", "httpx-", CODEX)[0]) == CODEX
