"""Headers that the program passes itself, a request that is shared, and a late opt-out."""

import asyncio
import json
import threading
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
import requests
from support import PATIENCE
from test_clients import KINDS, NOTHING, hosts, identity, make  # noqa: F401 (`hosts` is a fixture)
from test_forwarding import CODEX, on_the_wire

from agent_telemetry.http import Caller, bind_caller, caller_headers, client_headers, instrument

# ruff: noqa: F811 (a test's argument is the fixture)

GOOSE, PERSON = Caller("goose", "ci", "3.0", "f" * 16), Caller(None, "interactive")


def given(request, headers):
    for name, value in headers.items():
        if isinstance(request, urllib.request.Request):
            request.add_header(name, value)
        else:
            request.headers[name] = value
    return request


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("forward", [False, True])
@pytest.mark.parametrize(("named", "bound"), [(CODEX, None), (CODEX, GOOSE), (PERSON, GOOSE)])
def test_headers_by_hand_reach_listed_hosts_unchanged_and_no_other(
    kind, forward, named, bound, hosts
):
    ours, theirs = hosts
    client, build, send = make(kind)
    instrument(client, hosts=[ours], forward=forward)
    job = caller_headers(named)
    with bind_caller(bound):
        for path in ([ours], [ours, ours], [theirs, ours], [ours, theirs, theirs, ours]):
            assert send(given(build(f"http://{'/to/'.join(path)}/"), job)) == on_the_wire(job)
        for path in ([theirs], [ours, theirs], [theirs, ours, theirs]):
            assert send(given(build(f"http://{'/to/'.join(path)}/"), job)) == NOTHING


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("bound", [None, GOOSE])
def test_headers_by_hand_replace_those_of_an_earlier_attempt(kind, bound, hosts):
    client, build, send = make(kind)
    instrument(client, hosts=hosts, forward=True, conversation=True)
    request, job = build(f"http://{hosts[0]}/"), caller_headers(Caller("codex", "agent"))
    with bind_caller(bound):
        send(request)
        given(request, job)
        assert send(request) == send(request) == on_the_wire(job)


def test_an_openers_own_headers_count_as_passed_by_hand(hosts):
    ours, theirs = hosts
    opener = instrument(make("urllib")[0], hosts=[ours])
    opener.addheaders += caller_headers(CODEX).items()
    assert json.load(opener.open(f"http://{ours}/")) == on_the_wire(caller_headers(CODEX))
    assert json.load(opener.open(f"http://{ours}/to/{theirs}/")) == NOTHING


@pytest.mark.parametrize("kind", KINDS)
def test_the_processs_own_headers_give_way_to_the_caller(kind, hosts):
    client, build, send = make(kind)
    instrument(client, hosts=hosts, forward=True, conversation=True)
    request = given(build(f"http://{hosts[0]}/"), client_headers())
    with bind_caller(CODEX):
        assert send(request) == on_the_wire(caller_headers())


@pytest.mark.parametrize("kind", KINDS)
def test_an_opt_out_counts_from_the_next_request(kind, hosts, monkeypatch):
    client, build, send = make(kind)
    instrument(client, hosts=hosts, forward=True)
    url = f"http://{hosts[0]}/"
    request, job = build(url), caller_headers(CODEX)
    assert send(request) == identity()
    monkeypatch.setenv("DO_NOT_TRACK", "1")
    assert send(request) == send(given(build(url), job)) == NOTHING
    with bind_caller(CODEX):
        assert (send(request), caller_headers()) == (NOTHING, {})


@pytest.mark.parametrize("kind", ["requests", "urllib"])
def test_one_request_that_two_callers_send_at_once_names_each(kind, hosts):
    both = threading.Barrier(2, timeout=PATIENCE)

    class Adapter(requests.adapters.HTTPAdapter):
        def send(self, request, **options):
            both.wait()
            return super().send(request, **options)

    class Handler(urllib.request.BaseHandler):
        handler_order = 1

        def http_open(self, request):
            both.wait()

    client, build, send = make(kind)
    client.mount("http://", Adapter()) if kind == "requests" else client.add_handler(Handler())
    instrument(client, hosts=hosts, forward=True, conversation=True)
    request = build(f"http://{hosts[0]}/")

    def send_for(caller):
        with bind_caller(caller):
            return send(request)

    with ThreadPoolExecutor(2) as pool:
        seen = list(pool.map(send_for, [CODEX, GOOSE]))
    assert seen == [on_the_wire(caller_headers(each)) for each in (CODEX, GOOSE)]


def test_a_later_hook_can_still_add_a_header_that_is_not_ascii(hosts):
    async def name_user(request):
        request.headers["X-User"] = "Zoë"

    client = instrument(httpx.AsyncClient(), hosts=hosts)
    client.event_hooks["request"].append(name_user)
    assert asyncio.run(client.get(f"http://{hosts[0]}/")).request.headers["X-User"] == "Zoë"


def test_an_httpx_that_cannot_be_served_is_refused_at_set_up(monkeypatch):
    without_hooks = type("Client", (), {"__module__": "httpx._client"})
    with pytest.raises(TypeError, match="release of httpx"):
        instrument(without_hooks(), hosts=["api.test"])
    monkeypatch.setattr(httpx, "__version__", "0.18.2")
    with pytest.raises(TypeError, match="release of httpx"):
        instrument(httpx.Client(), hosts=["api.test"])
