"""Real servers, called by real clients."""

import contextlib
import http.client
import socket
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
import requests
from prometheus_client.parser import text_string_to_metric_families
from support import (
    CLAUDE,
    PATIENCE,
    ROOT,
    TESTS,
    eventually,
    needs_gunicorn,
    needs_uwsgi,
    run,
    serve,
    serve_example_api,
)

from agent_telemetry.http import instrument

UVICORN = ["uvicorn", "--host=127.0.0.1", "--port={port}", f"--timeout-keep-alive={PATIENCE}"]
GUNICORN = ["gunicorn", "--bind=127.0.0.1:{port}", "--workers=2", "--threads=4"]
GUNICORN += ["--access-logfile=-", f"--timeout={PATIENCE}", f"--keep-alive={PATIENCE}"]
SERVERS = {
    "fastapi": ([*UVICORN, "fastapi_app:app"], "GET /v1/apps/{name}"),
    "flask": ([*GUNICORN, "flask_app:app"], "GET /v1/apps/<name>"),
    "django": ([*GUNICORN, "django_app:app"], "GET /v1/apps/<name>"),
    "django-asgi": ([*UVICORN, "django_app:asgi"], "GET /v1/apps/<name>"),
}
KINDS = {
    kind: pytest.param(kind, marks=[needs_gunicorn] if "gunicorn" in command else [])
    for kind, (command, _) in SERVERS.items()
}


@pytest.fixture(scope="module", params=KINDS.values())
def server(request, tmp_path_factory):
    command, route = SERVERS[request.param]
    env = {"PROMETHEUS_MULTIPROC_DIR": str(tmp_path_factory.mktemp("metrics"))}
    # Started by an agent, which is not its caller.
    with serve(sys.executable, "-m", *command, env=env | {"AI_AGENT": "devin"}) as running:
        running.route, running.kind, running.program = route, request.param, command[0]
        yield running


def only(*kinds):
    return pytest.mark.parametrize("server", [KINDS[kind] for kind in kinds], indirect=True)


def get(server, path, agent):
    return requests.get(server.url + path, headers={"User-Agent": f"a/1 AI-Agent/{agent}"})


def raw_request(start, agent, size=0):
    headers = f"Host: 127.0.0.1\r\nUser-Agent: a/1 AI-Agent/{agent}\r\nContent-Length: {size}"
    return f"{start} HTTP/1.1\r\n{headers}\r\n\r\n".encode() + b"x" * size


def expect_counts(server, agent, wanted):
    def counts():
        families = text_string_to_metric_families(requests.get(f"{server.url}/metrics").text)
        samples = [s for family in families for s in family.samples if s.labels["agent"] == agent]
        return {(s.labels["route"], s.labels["status"]): s.value for s in samples}

    with contextlib.suppress(AssertionError):  # A request is counted after its response is sent.
        eventually(lambda: counts() == wanted)
    assert counts() == wanted


def test_the_log_line_span_and_counter_name_an_instrumented_client(server):
    # gunicorn listens before its workers have loaded the application.
    with instrument(httpx.Client(timeout=PATIENCE), hosts=["127.0.0.1"]) as client:
        assert client.get(f"{server.url}/v1/apps/shop").text == "claude-code"
    server.lines("LOG app caller=claude-code showing")
    server.lines("SPAN SERVER claude-code agent")
    expect_counts(server, "claude-code", {(server.route, "2xx"): 1})


def test_concurrent_callers_stay_apart_and_all_workers_are_counted(server):
    agents = ["codex", "cursor", "pi"] * 20
    with ThreadPoolExecutor(12) as pool:
        assert list(pool.map(lambda a: get(server, "/v1/apps/shop", a).text, agents)) == agents
    expect_counts(server, "cursor", {(server.route, "2xx"): 20})


def test_a_streamed_body_keeps_its_caller(server):
    assert get(server, "/v1/stream", "amp").text == "amp;amp;amp;"
    expect_counts(server, "amp", {("GET /v1/stream", "2xx"): 1})


def test_a_stream_that_fails_is_a_5xx_with_its_caller(server):
    with contextlib.suppress(requests.ConnectionError, requests.exceptions.ChunkedEncodingError):
        get(server, "/v1/stream?fail=1", "goose")
    server.lines(f"LOG {server.program}.error caller=goose")
    expect_counts(server, "goose", {("GET /v1/stream", "5xx"): 1})


def test_a_failing_requests_lines_name_the_caller(server):
    assert get(server, "/v1/apps/raise", "kiro").status_code == 500
    assert get(server, "/v1/apps/down", "kiro").status_code == 503
    lines = {
        "fastapi": ["uvicorn.error caller=kiro Exception", "uvicorn.access caller=kiro"],
        "flask": ["flask_app caller=kiro Exception on"],
    }.get(server.kind, [f"django.request caller=kiro {text}" for text in ("Internal", "Service")])
    for line in lines:
        server.lines(line)
    expect_counts(server, "kiro", {(server.route, "5xx"): 2})
    assert requests.get(f"{server.url}/v1/apps/shop").text == "None"


def test_a_500_handler_knows_the_caller(server):
    assert get(server, "/v1/apps/raise", "cline").text == "sorry, cline"


@only("django", "django-asgi")
def test_djangos_line_for_a_404_names_the_caller(server):
    get(server, "/nowhere", "crush")
    server.lines("django.request caller=crush Not Found: /nowhere")


@only("fastapi")
@pytest.mark.parametrize(
    ("path", "status"),
    [("/v1/apps/shop", 200), ("/nowhere", 404), ("/v1/stream", 200), ("/v1/apps/raise", 500)],
)
def test_uvicorns_access_line_names_the_caller(server, path, status):
    get(server, f"{path}?access", "aider")
    [line] = server.lines(f'"GET {path}?access HTTP/1.1" {status}')
    assert line.startswith("LOG uvicorn.access caller=aider ")


@only("flask", "django")
@pytest.mark.parametrize("path", ["/v1/apps/shop", "/nowhere", "/v1/stream", "/v1/apps/raise"])
def test_gunicorns_access_line_names_the_caller(server, path):
    get(server, f"{path}?access", "aider")
    [line] = server.lines(f'"GET {path}?access HTTP/1.1"')
    assert line.startswith("LOG gunicorn.access caller=aider ")


def test_an_unmatched_path_is_no_label(server):
    get(server, "/v1/CANARY", "roo")
    get(server, "/elsewhere", "roo")
    expect_counts(server, "roo", {("GET unmatched", "4xx"): 1})


@pytest.mark.parametrize(
    "headers",
    [
        b"",
        b"User-Agent: \xff\xfe CANARY\r\nFly-Client-Agent: \xc3\x28\r\n",
        b"User-Agent: CANARY\r\nUser-Agent: CANARY\r\n",
        b"User-Agent: a/1 AI-Agent/codex " + b"CANARY " * 1000 + b"\r\n",
    ],
    ids=["missing", "undecodable", "repeated", "huge"],
)
def test_bad_headers_are_no_agent(server, headers):
    start = b"GET /v1/apps/shop HTTP/1.0\r\nHost: 127.0.0.1\r\n"
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(start + headers + b"\r\n")
        response = connection.makefile("rb").read()
    assert b" 200 " in response
    assert b"None" in response
    assert "=CANARY" not in server.log()
    assert "CANARY" not in requests.get(f"{server.url}/metrics").text


@only("django-asgi")
@pytest.mark.parametrize(
    ("when", "agent", "status"), [("before", "kilo", "4xx"), ("midway", "opencode", "2xx")]
)
def test_a_client_that_leaves_django_is_no_5xx(server, when, agent, status):
    """As in nginx, a response that has begun keeps its status: every event stream ends this way."""
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(raw_request(f"GET /v1/stall/{when}", agent))
        server.lines(f"caller={agent} stalling {when}")
    expect_counts(server, agent, {("GET /v1/stall/<when>", status): 1})


@needs_uwsgi
@pytest.mark.parametrize("module", ["flask_app", "django_app"])
def test_uwsgi_sends_a_file_through_its_file_wrapper(module, tmp_path):
    command = ["uwsgi", "--http-socket=127.0.0.1:{port}", "--die-on-term", f"--home={sys.prefix}"]
    env = {"PROMETHEUS_MULTIPROC_DIR": str(tmp_path)}
    with serve(*command, f"--module={module}:app", env=env) as server:
        assert get(server, "/v1/file", "codex").content == (TESTS / "apps/common.py").read_bytes()
        [line] = server.lines("GET /v1/file => generated")
        assert "via sendfile()" in line
        expect_counts(server, "codex", {("GET /v1/file", "2xx"): 1})


@pytest.fixture(scope="module")
def asyncio_server():
    """This loop starts a connection's next request in the context that last resumed reading."""
    command = [*UVICORN, "--loop=asyncio", "--lifespan=off", "keep_alive_app:app"]
    with serve(sys.executable, "-m", *command) as running:
        yield running


def callers(server, text):
    return {line.split()[2].removeprefix("caller=") for line in server.lines(text)}


@pytest.mark.parametrize("api", ["plain", "decorated"])
@pytest.mark.parametrize("size", [0, 300_000])
@pytest.mark.parametrize("action", ["read", "unread", "stream", "down", "no/route"])
@pytest.mark.parametrize("pipelined", [False, True], ids=["in-turn", "pipelined"])
def test_a_connections_next_request_has_no_earlier_caller(
    asyncio_server, api, size, action, pipelined
):
    server, tag = asyncio_server, f"?{api}-{size}-{action}-{pipelined}"
    messages = [
        raw_request(f"POST /{action}{tag}-1", "codex", size),
        raw_request(f"POST /refused{tag}-2", "pi"),
        raw_request(f"POST /read{tag}-3", "cursor"),
    ]
    with socket.create_connection(("127.0.0.1", server.port), PATIENCE) as connection:
        if pipelined:
            connection.sendall(b"".join(messages))
        else:
            for message in messages:
                connection.sendall(message)
                with http.client.HTTPResponse(connection) as response:
                    response.begin()
                    response.read()
        access = [callers(server, f"{tag}-{number} HTTP") for number in (1, 2, 3)]
    assert callers(server, f"entering {tag}") == {"none"}
    assert access[1] == {"none"}
    # Starlette's decorator starts the response itself, outside the task that knows the caller.
    assert access[::2] == ([{"codex"}, {"cursor"}] if api == "plain" else [{"none"}, {"none"}])


@pytest.mark.parametrize("api", ["plain", "decorated"])
def test_a_request_pipelined_behind_an_exception_has_no_earlier_caller(asyncio_server, api):
    """uvicorn closes the connection after an exception, but has started the next request."""
    server, tag = asyncio_server, f"?{api}-raise"
    with socket.create_connection(("127.0.0.1", server.port), PATIENCE) as connection:
        failing = raw_request(f"POST /raise{tag}-1", "codex")
        connection.sendall(failing + raw_request(f"POST /refused{tag}-2", "pi"))
        assert callers(server, f"entering {tag}-2") == {"none"}


def test_the_example_api_names_the_agent_that_ran_the_example_cli():
    with serve_example_api() as api:
        assert (
            "shop" in run(sys.executable, ROOT / "examples/api/cli.py", api.url, env=CLAUDE).stdout
        )
        api.lines("looked up an app caller=claude-code")
        api.lines("span GET /v1/apps/{name} caller=claude-code")
        counted = (
            'ai_agent_requests_total{agent="claude-code",operator="agent",'
            'route="GET /v1/apps/{name}",service="example-api",status="2xx"} 1.0'
        )
        eventually(lambda: counted in requests.get(f"{api.url}/metrics").text)
