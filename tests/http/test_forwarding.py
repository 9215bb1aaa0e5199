"""Sending the conversation id, and forwarding a caller to the next service."""

import asyncio
import json
import logging
import pickle
import sys

import pytest
import requests
from hypothesis import given
from hypothesis import strategies as st
from support import PATIENCE, needs_linux, serve
from test_clients import KINDS, NOTHING, hosts, identity, make  # noqa: F401 (`hosts` is a fixture)

import agent_telemetry as at
from agent_telemetry.http import (
    Caller,
    bind_caller,
    caller_headers,
    classify_request,
    client_headers,
    identify_caller,
    instrument,
)
from agent_telemetry.structlog import AgentProcessor
from agent_telemetry.testing import override

# ruff: noqa: F811 (a test's argument is the fixture)

ID, OWN_ID = "0123456789abcdef", "f" * 16
CODEX = Caller("codex", "agent", "1.2", ID)
SAYS_CODEX = {"Fly-Client-Interactive": "false", "Fly-Client-Agent": "codex"}
NO_IDS = ["CANARY", ID.upper(), ID[1:], ID + "0", f"{ID[1:]}\n", "\u0661" * 16, "", 7]


def test_the_conversation_is_sent_only_when_asked_for_and_known():
    name = "Fly-Client-Conversation"
    with override(agent="codex", conversation=ID) as found:
        assert client_headers(conversation=True) == client_headers() | {name: ID}
        assert name not in client_headers() | client_headers(found, conversation=True)
    with override(agent="codex", confidence="low", conversation=ID):
        assert name not in client_headers(conversation=True)


@pytest.mark.parametrize("text", NO_IDS)
def test_a_conversation_that_is_no_id_is_dropped(text):
    assert identify_caller(SAYS_CODEX | {"Fly-Client-Conversation": text}).conversation is None
    with bind_caller(Caller("codex", "agent", None, text)) as bound:
        assert bound.conversation is None
    assert caller_headers(Caller("codex", "agent", "CANARY", text)) == SAYS_CODEX


def test_a_conversation_needs_an_agent_and_is_part_of_equality():
    person = {"Fly-Client-Interactive": "true", "Fly-Client-Conversation": ID}
    assert identify_caller(person) == Caller(None, "interactive")
    assert Caller("codex", "agent", "1.2", OWN_ID) != CODEX
    assert {CODEX} == {Caller("codex", "agent", "1.2", ID)}


def test_every_agent_comes_back_from_its_headers_and_client_signals_reads_it_as_before():
    at.register("acme_bot.2", env=["ACME"])
    for agent in (*at.known_agents(), "other"):
        for operator in ("agent", "ci"):
            caller = Caller(agent, operator, "1.2.3", ID)
            own = client_headers(at.Detection(agent, confidence="high", ci=operator == "ci"))
            assert identify_caller(caller_headers(caller)) == caller
            assert classify_request(caller_headers(caller)) == classify_request(own)


WORDS = st.sampled_from(["true", "false", "unknown", "codex", "kilo", "canary", "1.2", ID, ""])
ENDS = ("Interactive", "Agent", "CI", "Agent-Version", "Conversation")
USER_AGENTS = st.sampled_from(["claude-x/1", "codex_exec/0.1", "a agent/canary", "CANARY/1"])


@given(
    st.fixed_dictionaries(
        {}, optional={"User-Agent": USER_AGENTS} | {f"Fly-Client-{end}": WORDS for end in ENDS}
    )
)
def test_any_caller_comes_back_and_no_text_goes_on_as_it_came(headers):
    caller = identify_caller(headers)
    sent = caller_headers(caller, header_prefix="Acme")
    assert identify_caller(sent, header_prefix="Acme") == caller
    assert "canary" not in str(sent).lower()


def test_there_are_no_headers_for_nobody_or_under_do_not_track():
    assert caller_headers() == caller_headers(Caller()) == {}
    with bind_caller(CODEX):
        assert caller_headers() == caller_headers(CODEX)
        with override(do_not_track=True):
            assert caller_headers() == {}
    with pytest.raises(TypeError, match="Caller"):
        caller_headers("codex")


def on_the_wire(headers):
    return [sorted([name.lower(), value] for name, value in headers.items()), ["my-cli/1.0"]]


@pytest.mark.parametrize("kind", KINDS)
def test_a_client_speaks_for_the_caller_to_the_listed_hosts_only(kind, hosts):
    ours, theirs = hosts
    client, build, send = make(kind)
    instrument(client, hosts=[ours], forward=True, conversation=True)
    request = build(f"http://{ours}/")
    with override(agent="claude-code", conversation=OWN_ID):
        with bind_caller(CODEX):
            assert send(request) == on_the_wire(caller_headers())
            assert send(build(f"http://{theirs}/to/{ours}/")) == on_the_wire(caller_headers())
            assert send(build(f"http://{ours}/to/{theirs}/")) == NOTHING
            assert send(build(f"http://{theirs}/")) == NOTHING
        with bind_caller(Caller()):  # The same request again, which keeps nothing of the last.
            assert send(request) == on_the_wire({"Fly-Client-Interactive": "unknown"})
        assert send(request) == identity(conversation=True)
    with override(do_not_track=True), bind_caller(CODEX):
        assert send(request) == NOTHING


@pytest.mark.parametrize("kind", KINDS)
def test_each_switch_is_off_unless_given(kind, hosts):
    client, build, send = make(kind)
    with bind_caller(CODEX):
        instrument(client, hosts=hosts)
        assert send(build(f"http://{hosts[0]}/")) == identity()
        instrument(client, hosts=hosts, forward=True)
        without = caller_headers(Caller("codex", "agent", "1.2"))
        assert send(build(f"http://{hosts[0]}/")) == on_the_wire(without)


def test_a_pickled_session_still_forwards(hosts):
    session = pickle.loads(pickle.dumps(instrument(requests.Session(), hosts=hosts, forward=True)))
    with bind_caller(CODEX):
        assert ["fly-client-agent", "codex"] in session.get(f"http://{hosts[0]}/").json()[0]


def test_a_forwarded_nobody_is_not_guessed_from_the_services_own_name():
    service = {"User-Agent": "claude-gateway/1.0"}
    assert identify_caller(service).agent == "claude-ai"
    assert identify_caller(service | {"Fly-Client-Interactive": "unknown"}) == Caller()


@pytest.mark.parametrize(
    ("caller", "logged"),
    [(CODEX, ID), (Caller("codex", "agent"), "unknown"), (Caller(), "none"), (None, "none")],
)
def test_the_log_outputs(caller, logged):
    logging.root.addFilter(at.AgentFilter(caller=True, conversation=True))
    with bind_caller(caller):
        record = logging.root.makeRecord("app", 20, "", 0, "deleted", (), None)
        event = AgentProcessor(caller=True, conversation=True)(None, "info", {})
        usual = AgentProcessor(caller=True)(None, "info", {})
    assert record.ai_agent_caller_conversation == logged
    assert event == usual | {"ai_agent_caller_conversation": logged}


@pytest.mark.parametrize("output", [at.AgentFilter, AgentProcessor])
def test_a_conversation_without_the_caller_points_to_the_field(output):
    with pytest.raises(ValueError, match=r'fields=\["conversation"\]'):
        output(conversation=True)


@pytest.fixture
def many_sockets():
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(before[0], 2048), before[1]))
    yield
    resource.setrlimit(resource.RLIMIT_NOFILE, before)


@needs_linux("other systems let too few connections wait")
def test_a_thousand_concurrent_callers_are_each_named_after_two_hops(many_sockets):
    def caller_number(n):
        agent = ("codex", "claude-code", "github-copilot", "other", None)[n % 5]
        if agent is None:
            return Caller(None, ("interactive", "uninstrumented", "ci")[n % 3])
        return Caller(agent, "ci" if n % 7 == 0 else "agent", f"1.{n}", f"{n:016x}")

    async def call(port, n):
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        lines = [f"{name}: {value}" for name, value in caller_headers(caller_number(n)).items()]
        path = ("/httpx", "/requests", "/urllib")[n // 5 % 3]
        writer.write("\r\n".join([f"GET {path} HTTP/1.0", *lines, "", ""]).encode())
        response = await reader.read()
        writer.close()
        return Caller(**json.loads(response.partition(b"\r\n\r\n")[2]))

    async def call_all(port):
        calls = asyncio.gather(*(call(port, n) for n in range(1000)))
        return await asyncio.wait_for(calls, PATIENCE)

    # An idle connection is the client's to close, or it could be closed under a request.
    uvicorn = [sys.executable, "-m", "uvicorn", "--port={port}", "--timeout-keep-alive=3600"]
    with (
        serve(*uvicorn, "forwarding_app:app") as second,
        serve(*uvicorn, "forwarding_app:app", env={"NEXT": second.url}) as first,
    ):
        seen = asyncio.run(call_all(first.port))
    assert list(seen) == [caller_number(n) for n in range(1000)]
