"""Real clients, against two servers that say what they received."""

import asyncio
import copy
import functools
import gc
import json
import pickle
import threading
import urllib.request
import weakref
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock

import httpx
import httpx2
import pytest
import requests
import requests_mock
from opentelemetry.instrumentation.requests import RequestsInstrumentor
from opentelemetry.sdk.trace import TracerProvider
from support import PATIENCE, python

from agent_telemetry.http import client_headers, instrument
from agent_telemetry.testing import override


class Echo(BaseHTTPRequestHandler):
    """A test server, on which `/to/HOST/PATH` redirects to that host and path."""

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
    """Return a client, and a function that turns a URL into a request that can be resent."""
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
    client = kind(headers=headers, follow_redirects=True, timeout=PATIENCE)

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


def received(client, host):
    """Whether the server at `host` gets the identity from that client."""
    url = f"http://{host}/"
    if isinstance(client, urllib.request.OpenerDirector):
        return bool(json.load(client.open(url))[0])
    response = client.get(url)
    return bool((asyncio.run(response) if asyncio.iscoroutine(response) else response).json()[0])


def response_of(text):
    response = requests.Response()
    response._content = text.encode()
    return response


def mocker(**options):
    patch = requests_mock.Mocker(**options)
    patch.get(requests_mock.ANY, text="mock")
    return patch


PATCHES = {
    "requests_mock": lambda session: mocker(),
    "requests_mock on the session": lambda session: mocker(session=session),
    "class": lambda session: mock.patch("requests.Session.send", return_value=response_of("mock")),
    "session": lambda session: mock.patch.object(session, "send", return_value=response_of("mock")),
    "session, with autospec": lambda session: mock.patch.object(
        session, "send", autospec=True, return_value=response_of("mock")
    ),
}


@pytest.mark.parametrize("patch", PATCHES)
@pytest.mark.parametrize("instrument_first", [True, False])
def test_a_patch_of_send_holds_until_it_ends(patch, instrument_first, hosts):
    session = requests.Session()
    if instrument_first:
        instrument(session, hosts=hosts)
    with PATCHES[patch](session):
        if not instrument_first:
            instrument(session, hosts=hosts)
        response = session.get(f"http://{hosts[0]}/")
        assert response.text == "mock"
    assert received(session, hosts[0])


@pytest.mark.parametrize("on_class", [True, False])
def test_a_mock_is_still_reached_through_the_session(on_class):
    session = instrument(requests.Session(), hosts=["127.0.0.1"])
    with mock.patch.object(requests.Session if on_class else session, "send") as send:
        session.send.return_value = "answer"
        assert session.send(request="anything") == "answer"
        session.send.assert_called_once_with(request="anything")
        assert session.send == send


@pytest.mark.parametrize("instrument_first", [True, False])
def test_a_sessions_own_send_keeps_the_identity(instrument_first, hosts):
    session = requests.Session()
    if instrument_first:
        instrument(session, hosts=hosts[:1])
    session.send = functools.partial(session.send, timeout=PATIENCE)
    if not instrument_first:
        instrument(session, hosts=hosts[:1])
    assert received(session, hosts[0])
    assert not received(session, f"{hosts[0]}/to/{hosts[1]}")


def test_opentelemetry_comes_and_goes(hosts):
    url, instrumentor = f"http://{hosts[0]}/", RequestsInstrumentor()
    sessions = [instrument(requests.Session(), hosts=hosts)]
    instrumentor.instrument(tracer_provider=TracerProvider())
    try:
        sessions.append(instrument(requests.Session(), hosts=hosts))
        for session in sessions:
            assert {"traceparent", "Fly-Client-Agent"} <= set(session.get(url).request.headers)
    finally:
        instrumentor.uninstrument()
    for session in sessions:
        assert "traceparent" not in session.get(url).request.headers
        assert received(session, hosts[0])


@pytest.mark.parametrize("kind", KINDS)
def test_every_client_follows_a_patch_of_its_class(kind, hosts):
    client = make(kind)[0]
    method, original = "open" if kind == "urllib" else "send", type(client)
    with mock.patch.object(original, method, side_effect=LookupError):
        instrument(client, hosts=hosts)
        with pytest.raises(LookupError):
            received(client, hosts[0])
    assert received(client, hosts[0])
    with mock.patch.object(original, method, side_effect=LookupError), pytest.raises(LookupError):
        received(client, hosts[0])


def test_a_session_subclass_behaves_as_before(hosts):
    class Plugin(requests.Session):
        def __init_subclass__(cls, *, name):
            cls.name = name

    class Counting(Plugin, name="counting"):
        __slots__ = ("sent",)

        def send(self, request, **options):
            self.sent += 1
            return super().send(request, **options)

    session = Counting()
    session.sent, before = 0, repr(session)
    instrument(session, hosts=hosts)
    assert received(session, hosts[0])
    assert (session.sent, repr(session), session.name) == (1, before, "counting")
    assert isinstance(copy.copy(session), Counting)


def test_requests_own_errors_are_unchanged():
    session = instrument(requests.Session(), hosts=["127.0.0.1"])
    request = requests.Request("GET", "http://127.0.0.1/")
    with pytest.raises(ValueError, match="only send PreparedRequests"):
        session.send(request)
    assert request.headers == {}


@pytest.mark.parametrize("kind", [*KINDS[:4], requests.Session, urllib.request.OpenerDirector])
def test_a_client_is_freed_without_the_garbage_collector(kind):
    kind()  # The first client imports modules, and a failed optional import can hold on to it.
    reference = weakref.ref(instrument(kind(), hosts=["127.0.0.1"]))
    assert reference() is None
    assert not gc.isenabled()


def through_pickle(client, protocol=None):
    return pickle.loads(pickle.dumps(client, protocol))


@pytest.mark.parametrize(
    ("kind", "duplicate"),
    [
        *((kind, copy.copy) for kind in KINDS),
        ("requests", copy.deepcopy),
        ("requests", through_pickle),
        ("requests", functools.partial(through_pickle, protocol=0)),
    ],
)
def test_a_copy_keeps_the_hosts_and_then_has_its_own(kind, duplicate, hosts):
    first, second = hosts
    original = instrument(make(kind)[0], hosts=[first])
    extended, untouched = instrument(duplicate(original), hosts=[second]), duplicate(original)
    assert [received(extended, host) for host in hosts] == [True, True]
    assert [received(original, host) for host in hosts] == [True, False]
    instrument(original, hosts=[second])
    assert [received(untouched, host) for host in hosts] == [True, False]


def test_a_pickled_session_names_the_agent_of_the_process_that_loads_it(hosts):
    session = instrument(requests.Session(), hosts=hosts)
    session.headers["User-Agent"] = "my-cli/1.0"
    code = f"""
        import pickle
        print(pickle.loads({pickle.dumps(session)!r}).get("http://{hosts[0]}/").json()[1])
    """
    assert python(code, env={"AI_AGENT": "codex"}) == "['my-cli/1.0 AI-Agent/codex']"


class NamesItsOwnClass(requests.Session):
    def request(self, *arguments, **options):
        return super(self.__class__, self).request(*arguments, **options)

    def send(self, *arguments, **options):
        return super(type(self), self).send(*arguments, **options)


class KeepsAllItsState(requests.Session):
    def __getstate__(self):
        return vars(self)


class Delegates(requests.Session):
    def __getattr__(self, name):
        return getattr(object.__getattribute__(self, "headers"), name)


@pytest.mark.parametrize("cls", [requests.Session, NamesItsOwnClass, KeepsAllItsState, Delegates])
@pytest.mark.parametrize("duplicate", [lambda same: same, copy.copy, copy.deepcopy, through_pickle])
def test_a_session_keeps_its_class_and_its_copy_sends_for_itself(cls, duplicate, hosts):
    session = duplicate(original := instrument(cls(), hosts=hosts[:1]))
    assert (type(session), type(original), session.send.__self__) == (cls, cls, session)
    assert received(session, hosts[0])
    assert not received(session, f"{hosts[0]}/to/{hosts[1]}")


def test_a_send_that_replaces_ours_keeps_the_identity(hosts):
    session = instrument(requests.Session(), hosts=hosts[:1])
    session.send = functools.partial(requests.Session.send, session)
    assert received(session, hosts[0])
    assert not received(session, f"{hosts[0]}/to/{hosts[1]}")


@pytest.mark.parametrize("on_session", [True, False])
def test_requests_mock_sees_the_identity(on_session):
    session = instrument(requests.Session(), hosts=["api.test"])
    with mocker(session=session if on_session else None) as patch:
        session.get("http://api.test/")
    assert patch.last_request.headers["Fly-Client-Agent"] == "claude-code"


def test_send_works_when_nothing_else_holds_its_session(hosts):
    ours, theirs = hosts
    send = instrument(requests.Session(), hosts=[ours]).send
    request = requests.Request("GET", f"http://{theirs}/to/{ours}/", {"User-Agent": "my-cli/1.0"})
    assert send(request.prepare()).json() == identity()


def test_a_sessions_connections_are_freed_without_the_garbage_collector():
    session = instrument(requests.Session(), hosts=["127.0.0.1"])
    adapter = weakref.ref(session.get_adapter("http://"))
    del session
    assert adapter() is None
