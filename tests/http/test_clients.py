"""Real clients, against two servers that say what they received."""

import asyncio
import json
import threading
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import httpx2
import pytest
import requests

from agent_telemetry.http import client_headers, instrument
from agent_telemetry.testing import override


class Echo(BaseHTTPRequestHandler):
    """`/to/HOST/PATH` redirects there."""

    def do_GET(self):
        target = self.path.removeprefix("/to/")
        self.send_response(200 if target == self.path else 302)
        self.send_header("Location", f"http://{target}")
        self.end_headers()
        ours = [(k.lower(), v) for k, v in self.headers.items() if "-client-" in k.lower()]
        self.wfile.write(json.dumps([sorted(ours), self.headers.get_all("User-Agent")]).encode())

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def hosts():
    servers = [ThreadingHTTPServer(("127.0.0.1", 0), Echo) for _ in range(2)]
    for server in servers:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield [f"127.0.0.1:{server.server_port}" for server in servers]
    for server in servers:
        server.shutdown()
        server.server_close()


def make(kind):
    """A client, and a function from a URL to a way of sending that one request, again and again."""
    headers = {"User-Agent": "my-cli/1.0"}
    if kind == "urllib":
        opener = urllib.request.build_opener()
        opener.addheaders = list(headers.items())
        return opener, urllib.request.Request, lambda request: json.load(opener.open(request))
    if kind == "requests":
        session = requests.Session()
        return (
            session,
            lambda url: session.prepare_request(requests.Request("GET", url, headers)),
            lambda request: session.send(request).json(),
        )
    client = kind(headers=headers, follow_redirects=True)

    def send(request):
        response = client.send(request)
        return (asyncio.run(response) if asyncio.iscoroutine(response) else response).json()

    return client, lambda url: client.build_request("GET", url), send


KINDS = [httpx.Client, httpx.AsyncClient, httpx2.Client, httpx2.AsyncClient, "requests", "urllib"]
NOTHING = [[], ["my-cli/1.0"]]


def identity(suffix="AI-Agent/claude-code", **options):
    headers = sorted([name.lower(), value] for name, value in client_headers(**options).items())
    return [headers, [f"my-cli/1.0 {suffix}"]]


@pytest.mark.parametrize("kind", KINDS)
def test_only_named_hosts_get_the_identity_also_after_a_redirect(kind, hosts):
    ours, theirs = hosts
    client, build, send = make(kind)
    assert instrument(client, hosts=[ours]) is client
    for path in (ours, f"{theirs}/to/{ours}", f"{ours}/to/{ours}"):
        assert send(build(f"http://{path}/")) == identity()
    for path in (theirs, f"{ours}/to/{theirs}"):
        assert send(build(f"http://{path}/")) == NOTHING


@pytest.mark.parametrize("kind", KINDS)
def test_a_retry_or_a_second_call_adds_nothing_twice(kind, hosts):
    client, build, send = make(kind)
    for _ in range(2):
        instrument(client, hosts=["127.0.0.1"], style="client-signals", header_prefix="Acme")
    request = build(f"http://{hosts[0]}/")
    wanted = identity("(interactive=false; parent=other; agent=claude-code)", header_prefix="Acme")
    assert send(request) == send(request) == wanted
    with override(agent="codex", do_not_track=True):
        assert send(request) == NOTHING


def test_a_urllib_requests_own_user_agent_is_not_changed_for_the_next_host(hosts):
    ours, theirs = hosts
    opener = instrument(urllib.request.build_opener(), hosts=[ours])
    for path, wanted in [(ours, identity()), (f"{ours}/to/{theirs}", NOTHING)]:
        request = urllib.request.Request(f"http://{path}/", headers={"User-Agent": "my-cli/1.0"})
        assert json.load(opener.open(request)) == wanted


@pytest.mark.parametrize(
    ("host", "url", "sent"),
    [
        ("API.example.test", "https://api.EXAMPLE.test:8443/", True),
        ("api.example.test:443", "https://api.example.test/", True),
        ("api.example.test:443", "http://api.example.test/", False),
        ("example.test", "https://api.example.test/", False),
        ("example.test", "https://example.test@other.test/", False),
        ("bücher.test", "https://bücher.test/", True),
        ("::1", "http://[::1]:8000/", True),
    ],
)
def test_hosts_match_exactly(host, url, sent):
    transport = httpx.MockTransport(lambda request: httpx.Response(200))
    response = instrument(httpx.Client(transport=transport), hosts=[host]).get(url)
    assert ("Fly-Client-Agent" in response.request.headers) is sent


@pytest.mark.parametrize("wrong", ["a.test", [], ["https://a.test"], ["*.test"], ["a/b"], [None]])
def test_wrong_hosts(wrong):
    with pytest.raises((TypeError, ValueError), match="hosts"):
        instrument(requests.Session(), hosts=wrong)


def test_wrong_client():
    with pytest.raises(TypeError, match=r"requests\.Session"):
        instrument(requests, hosts=["a.test"])
