"""Checks of forwarding with no code, which patches classes and so needs a process of its own.

This prints the outcome of each check for each client, as JSON.
"""

import asyncio
import json
import os
import threading
import traceback
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock

import httpx
import httpx2
import pytest
import requests
from opentelemetry.instrumentation.requests import RequestsInstrumentor

import _agent_telemetry_start
from agent_telemetry.http import Caller, bind_caller, caller_headers, instrument

CODEX, GOOSE = Caller("codex", "agent", "1.2", "0" * 16), Caller("goose", "ci", None, "f" * 16)
KINDS = {
    "httpx": httpx.Client,
    "httpx, async": httpx.AsyncClient,
    "httpx2": httpx2.Client,
    "httpx2, async": httpx2.AsyncClient,
    "requests": requests.Session,
}


class Echo(BaseHTTPRequestHandler):
    """`/to/HOST/PATH` redirects there, `/drop` hangs up, and any other path says what it got."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if "Transfer-Encoding" in self.headers:
            while size := int(self.rfile.readline(), 16):
                body += self.rfile.read(size + 2)[:-2]
            self.rfile.readline()
        if self.path == "/drop":
            return
        target = self.path.removeprefix("/to/")
        self.send_response(200 if target == self.path else 307)
        self.send_header("Location", f"http://{target}")
        self.end_headers()
        self.wfile.write(
            json.dumps({"ours": ours_in(self.headers), "body": body.decode()}).encode()
        )

    def do_GET(self):
        self.do_POST()

    def log_message(self, *_):
        pass


def ours_in(headers):
    return {name.lower(): value for name, value in headers.items() if "-client-" in name.lower()}


def naming(caller):
    return ours_in(caller_headers(caller))


def start_server():
    server = ThreadingHTTPServer(("127.0.0.1", 0), Echo)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"127.0.0.1:{server.server_port}"


class Client:
    """A client of any kind, whose transport calls `on_send` with each request."""

    def __init__(self, kind, on_send=lambda request: None):
        self.kind = kind
        if kind is requests.Session:
            self.inner = requests.Session()

            class Adapter(requests.adapters.HTTPAdapter):
                def add_headers(self, request, **options):
                    on_send(request)

            self.inner.mount("http://", Adapter())
            return
        library = httpx if kind in (httpx.Client, httpx.AsyncClient) else httpx2

        class Transport(library.HTTPTransport):
            def handle_request(self, request):
                request.read()
                on_send(request)
                return super().handle_request(request)

        class AsyncTransport(library.AsyncHTTPTransport):
            async def handle_async_request(self, request):
                await request.aread()
                on_send(request)
                return await super().handle_async_request(request)

        transport = (Transport if kind is library.Client else AsyncTransport)(verify=False)
        self.inner = kind(transport=transport, follow_redirects=True)

    def build(self, *hosts, path="", headers=None, body=b""):
        url = f"http://{'/to/'.join(hosts)}/{path}"
        if self.kind is requests.Session:
            return self.inner.prepare_request(requests.Request("POST", url, headers, data=body))
        return self.inner.build_request("POST", url, headers=headers, content=body)

    def send(self, request):
        response = self.inner.send(request)
        return asyncio.run(response) if asyncio.iscoroutine(response) else response

    def arrives(self, *hosts, headers=None):
        return self.send(self.build(*hosts, headers=headers)).json()["ours"]


def what_a_transport_changes_reaches_the_programs_request(kind):
    def sign(request):
        request.headers["X-Signed"] = "Zoë"
        request.headers.pop("X-Draft", None)
        request.headers["User-Agent"] += " signer/1"
        request.attempts = getattr(request, "attempts", 0) + 1

    async def parts():
        yield b"payload"

    bodies = {"Session": b"payload", "Client": iter([b"pay", b"load"]), "AsyncClient": parts()}
    client, headers = Client(kind, sign), {"X-Draft": "1", "User-Agent": "shop/1"}
    request = client.build(LISTED, LISTED, headers=headers, body=bodies[kind.__name__])
    response = client.send(request)
    assert response.json()["body"] == "payload"
    assert response.json()["ours"]["fly-client-agent"] == "claude-code"
    assert response.history[0].request is request
    assert (request.headers["X-Signed"], request.attempts) == ("Zoë", 1)
    assert request.headers["User-Agent"] == "shop/1 signer/1"
    assert "X-Draft" not in request.headers
    assert ours_in(request.headers) == ours_in(response.request.headers) == {}


def an_exception_holds_the_programs_request(kind):
    client = Client(kind)
    request = client.build(LISTED, path="drop")
    errors = (httpx.RequestError, httpx2.RequestError, requests.ConnectionError)
    with bind_caller(CODEX), pytest.raises(errors) as caught:
        client.send(request)
    assert caught.value.request is request
    assert ours_in(request.headers) == {}


def one_request_that_two_callers_send_at_once_names_each(kind):
    both = threading.Barrier(2, timeout=60)
    request = Client(kind).build(LISTED)

    def send_for(caller):
        with bind_caller(caller):
            return Client(kind, lambda request: both.wait()).send(request).json()["ours"]

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(send_for, [CODEX, GOOSE])) == [naming(CODEX), naming(GOOSE)]


def headers_by_hand_reach_listed_hosts_and_follow_no_redirect_to_another(kind):
    client, job = Client(kind), caller_headers(CODEX)
    for bound in (None, GOOSE):
        with bind_caller(bound):
            for hosts in ([LISTED], [LISTED, LISTED], [OTHER, LISTED], [LISTED, OTHER, LISTED]):
                assert client.arrives(*hosts, headers=job) == naming(CODEX)
            for hosts in ([LISTED, OTHER], [LISTED, OTHER, OTHER], [OTHER, THIRD]):
                assert client.arrives(*hosts, headers=job) == {}


def an_unlisted_host_gets_what_the_program_addressed_to_it(kind):
    for hosts in ([OTHER], [OTHER, OTHER]):
        assert Client(kind).arrives(*hosts, headers=caller_headers(CODEX)) == naming(CODEX)


def an_instrumented_client_keeps_its_own_hosts(kind):
    client = Client(kind)
    instrument(client.inner, hosts=[OTHER], forward=True, conversation=True)
    with bind_caller(CODEX):
        assert client.arrives(LISTED) == client.arrives(OTHER, LISTED) == {}
        assert client.arrives(LISTED, OTHER) == naming(CODEX)
        assert client.arrives(OTHER, THIRD, OTHER, headers=caller_headers(GOOSE)) == naming(GOOSE)


def a_client_that_is_used_inside_an_instrumented_one_still_forwards(kind):
    seen = []
    client = Client(kind, lambda request: seen.append(Client(requests.Session).arrives(LISTED)))
    instrument(client.inner, hosts=[OTHER])
    with bind_caller(CODEX):
        client.arrives(OTHER)
    assert seen == [naming(CODEX)]


def an_opt_out_counts_from_the_next_request(kind):
    client, job = Client(kind), caller_headers(CODEX)
    assert client.arrives(LISTED)
    with mock.patch.dict(os.environ, DO_NOT_TRACK="1"):
        assert client.arrives(LISTED) == client.arrives(LISTED, headers=job) == {}
        with bind_caller(CODEX):
            assert client.arrives(LISTED) == {}


def opentelemetry_can_take_its_wrapper_off(kind):
    RequestsInstrumentor().uninstrument()
    assert requests.Session.send is BARE_SEND
    with bind_caller(CODEX):
        assert Client(kind).arrives(LISTED) == naming(CODEX)
    RequestsInstrumentor().instrument()


def through_urllib(place):
    """Check the headers that a program puts on the request, or on the opener."""
    opener, job = urllib.request.build_opener(), caller_headers(CODEX)
    if place == "opener":
        opener.addheaders += job.items()

    def arrives(*hosts):
        url = f"http://{'/to/'.join(hosts)}/"
        request = urllib.request.Request(url, headers=job if place == "request" else {})
        return json.load(opener.open(request))["ours"]

    with bind_caller(GOOSE):
        for hosts in ([LISTED], [OTHER], [OTHER, OTHER], [LISTED, OTHER, LISTED]):
            assert arrives(*hosts) == naming(CODEX)
        for hosts in ([LISTED, OTHER], [LISTED, OTHER, OTHER], [OTHER, THIRD]):
            assert arrives(*hosts) == {}
    with mock.patch.dict(os.environ, DO_NOT_TRACK="1"):
        assert arrives(LISTED) == {}
    instrument(opener, hosts=[OTHER])
    assert (arrives(LISTED, OTHER), arrives(OTHER, LISTED)) == (naming(CODEX), {})


CHECKS = [
    what_a_transport_changes_reaches_the_programs_request,
    an_exception_holds_the_programs_request,
    one_request_that_two_callers_send_at_once_names_each,
    headers_by_hand_reach_listed_hosts_and_follow_no_redirect_to_another,
    an_unlisted_host_gets_what_the_program_addressed_to_it,
    an_instrumented_client_keeps_its_own_hosts,
    a_client_that_is_used_inside_an_instrumented_one_still_forwards,
    an_opt_out_counts_from_the_next_request,
    opentelemetry_can_take_its_wrapper_off,
]


def outcome(check, kind):
    try:
        check(kind)
    except Exception:
        return traceback.format_exc()
    return "passed"


if __name__ == "__main__":
    LISTED, OTHER, THIRD = start_server(), start_server(), start_server()
    BARE_SEND = requests.Session.send
    os.environ["AGENT_TELEMETRY_FORWARD_HOSTS"] = LISTED
    RequestsInstrumentor().instrument()  # opentelemetry-instrument does these in this order.
    _agent_telemetry_start.start()
    outcomes = {
        check.__name__: {name: outcome(check, kind) for name, kind in KINDS.items()}
        for check in CHECKS
    }
    outcomes["urllib"] = {place: outcome(through_urllib, place) for place in ("request", "opener")}
    print(json.dumps(outcomes))
