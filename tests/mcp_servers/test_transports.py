"""Each kind of server in a process of its own, on each transport."""

import asyncio
import json
import sys

import mcp_shop
import pytest
from mcp import types
from mcp_clients import call, connect, over_http, over_stdio
from mcp_shop import KINDS, SDK2
from support import CLAUDE, PATIENCE, eventually, serve, whole_lines

AGENTS = {"codex-mcp-client": "codex", "claude-code": "claude-code", "opencode": "opencode"}
HANDSHAKES = [True, False] if SDK2 else [True]

each_kind = pytest.mark.parametrize("kind", KINDS)


class Records:
    def __init__(self, folder):
        self._path = folder / "records"
        self._path.touch()
        self.env = {"RECORDS": str(self._path)}

    def of(self, signal):
        lines = map(json.loads, whole_lines(self._path.read_text("utf-8")))
        return [line for line in lines if line["signal"] == signal]

    def calls(self):
        keys = ("tool_name", "tool_outcome", "ai_agent_caller_name")
        return [tuple(event[key] for key in keys) for event in self.of("event")]


@pytest.fixture
def records(tmp_path):
    return Records(tmp_path)


@pytest.fixture(autouse=True)
def client_waits_for_the_server_to_start(monkeypatch):
    """Make the client wait longer, or it takes a slow server for one that needs a handshake."""
    if SDK2:
        monkeypatch.setattr("mcp.client.session.DISCOVER_TIMEOUT_SECONDS", PATIENCE)


@each_kind
@pytest.mark.parametrize("state", ["stateful", "stateless"])
def test_concurrent_clients_each_get_their_own_name(kind, state, records):
    async def visit(url, name, headers, handshake, expected):
        async with connect(over_http(url, headers), name, handshake) as client:
            await client.list_tools()
            for tool in ("in_task", "in_thread"):
                assert await call(client, tool, f"for {expected}") == expected

    by_header = {"Acme-Client-Agent": "goose", "Acme-Client-Interactive": "false"}
    visits = [("mcp", by_header, True, "goose"), ("x\n" * 5000, None, True, "none")]
    for handshake in HANDSHAKES:
        forgotten = handshake and state == "stateless"
        visits += [(n, None, handshake, "none" if forgotten else a) for n, a in AGENTS.items()]

    async def visit_all(url):
        await asyncio.gather(*(visit(url, *each) for each in visits))

    # The server runs under an agent, which must not pass for a caller over HTTP.
    env = records.env | CLAUDE
    with serve(sys.executable, mcp_shop.__file__, kind, state, "{port}", env=env) as server:
        asyncio.run(visit_all(f"{server.url}/mcp"))
    expected = [(tool, "ok", each[-1]) for each in visits for tool in ("in_task", "in_thread")]
    assert sorted(records.calls()) == sorted(expected)
    for signal in ("log", "structlog", "span"):
        ours = [line for line in records.of(signal) if line["event"].startswith("for ")]
        assert len(ours) == len(expected)
        assert all(line["event"] == f"for {line['ai_agent_caller_name']}" for line in ours)


@each_kind
def test_the_headers_tell_apart_the_products_that_share_a_clients_name(kind, records):
    def serving(product):
        return {"User-Agent": "Claude-User", "x-anthropic-client": product}

    visits = [
        ("claude-code", serving("Cowork"), "cowork"),
        ("claude-code", serving("ClaudeAI"), "claude-ai"),
        ("claude-code", serving("ClaudeCode"), "claude-code"),
        ("claude-code", serving("Unheard-Of"), "claude-code"),
        ("Anthropic/ClaudeAI", serving("Cowork"), "cowork"),
        ("Anthropic/ClaudeAI", serving("ClaudeCode"), "claude-code"),
        ("codex-mcp-client", serving("Cowork"), "codex"),
        ("cursor-vscode", {"User-Agent": "a/1 AI-Agent/grok-bot"}, "grok-bot"),
        ("codex", {"User-Agent": "a/1 AI-Agent/codebuddy"}, "codebuddy"),
    ]

    async def visit(url, name, headers, handshake):
        async with connect(over_http(url, headers), name, handshake) as client:
            return await call(client, "in_thread")

    command = [sys.executable, mcp_shop.__file__, kind, "stateful", "{port}"]
    with serve(*command, env=records.env) as server:
        for handshake in HANDSHAKES:
            found = [asyncio.run(visit(f"{server.url}/mcp", *v[:2], handshake)) for v in visits]
            assert found == [agent for *_, agent in visits]


@each_kind
@pytest.mark.parametrize("handshake", HANDSHAKES)
def test_outcomes_and_the_sdks_own_signals_on_stdio(kind, handshake, records):
    async def visit():
        transport = over_stdio(kind, records.env | CLAUDE | {"NO_SPAN_PROCESSOR": "1"})
        async with connect(transport, "codex-mcp-client", handshake) as client:
            if kind == "low":
                await client.list_tools()
            return [await call(client, tool, "secret") for tool in ("raises", "in_task", "secret")]

    assert asyncio.run(visit()) == ["failed", "codex", "failed"]
    assert records.calls() == [
        ("raises", "error", "codex"),
        ("in_task", "ok", "codex"),
        ("other", "error", "codex"),
    ]
    assert "secret" not in str(records.of("event"))
    assert 45 < records.of("event")[1]["tool_duration_ms"] < 60_000
    if SDK2:  # Version 1 neither logs a tool's error nor makes spans.
        errors = [line for line in records.of("log") if line["levelname"] == "ERROR"]
        assert {line["ai_agent_caller_name"] for line in errors} == {"codex"}
        spans = [s for s in records.of("span") if s["event"].startswith(("tools/call", "init"))]
        assert [span["ai_agent_caller_name"] for span in spans] == ["codex"] * (3 + handshake)


@each_kind
def test_a_cancelled_call_from_an_unnamed_client_of_this_processs_agent(kind, records):
    # With or without us, version 1 crashes if a cancelled tool returns, at times before it replies.
    tools = ["waits", "returns_once_cancelled"] if SDK2 else ["waits"]

    async def cancel(client, request_id):
        params = types.CancelledNotificationParams(requestId=request_id)
        message = types.CancelledNotification(method="notifications/cancelled", params=params)
        await client.send_notification(types.ClientNotification(message))

    async def visit():
        async with connect(over_stdio(kind, records.env | CLAUDE), "mcp") as client:
            await client.list_tools()
            for count, tool in enumerate(tools, 1):
                task = asyncio.create_task(call(client, tool))
                await asyncio.to_thread(eventually, lambda n=count: len(records.of("waiting")) == n)
                if SDK2:  # Only the client of version 2 tells the server by itself.
                    task.cancel()
                else:  # This client raises if the server's reply comes while it is closing.
                    await cancel(client, count + 1)
                    assert await task == "failed"
                await asyncio.to_thread(eventually, lambda n=count: len(records.calls()) == n)

    asyncio.run(visit())
    assert records.calls() == [(tool, "cancelled", "claude-code") for tool in tools]


@pytest.mark.parametrize("transport", ["stdio", "stateful"])
def test_do_not_track_silences_only_stdio(transport, records):
    async def visit(streams):
        async with connect(streams, "codex-mcp-client") as client:
            assert await call(client, "in_task") == "codex"

    env = records.env | {"DO_NOT_TRACK": "1"}
    if transport == "stdio":
        asyncio.run(visit(over_stdio("high", env)))
    else:
        with serve(sys.executable, mcp_shop.__file__, "high", transport, "{port}", env=env) as host:
            asyncio.run(visit(over_http(f"{host.url}/mcp")))
    assert len(records.calls()) == (transport != "stdio")
