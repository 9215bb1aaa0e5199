"""`instrument` checks its arguments, and does not change how the server behaves."""

import asyncio
import contextlib
import dataclasses
import functools
import sys

import anyio
import mcp
import pytest
from mcp import types
from mcp.server.lowlevel import Server
from mcp.shared.memory import create_client_server_memory_streams
from mcp_clients import call, connect
from mcp_shop import KINDS, SDK2, build, text
from support import ROOT, python, run

from agent_telemetry._guard import guard
from agent_telemetry.http import current_caller
from agent_telemetry.mcp import _observer, instrument
from agent_telemetry.testing import override

needs_sdk2 = pytest.mark.skipif(not SDK2, reason="new in mcp 2")


@pytest.fixture(autouse=True)
def records(tmp_path, monkeypatch):
    monkeypatch.setenv("RECORDS", str(tmp_path / "records"))


@contextlib.asynccontextmanager
async def in_memory(server):
    async with (
        create_client_server_memory_streams() as (ours, theirs),
        anyio.create_task_group() as tasks,
    ):
        tasks.start_soon(server.run, *theirs, server.create_initialization_options())
        yield ours
        tasks.cancel_scope.cancel()


def answers(server, *tools):
    async def visit():
        async with connect(in_memory(server), "codex-mcp-client") as client:
            await client.list_tools()
            return [await call(client, tool) for tool in tools]

    return asyncio.run(visit())


def with_handler(handler, events):
    server = build("low", functools.partial(instrument, emit=events.append))
    if SDK2:
        server.add_request_handler("tools/call", types.CallToolRequestParams, handler)
    else:
        server.request_handlers[types.CallToolRequest] = handler
    return server


@pytest.mark.parametrize("kind", KINDS)
def test_it_returns_the_server(kind):
    server = build(kind)
    assert instrument(server) is server


@pytest.mark.parametrize("thing", [None, "server", Server, mcp])
def test_anything_else_is_told_what_is_accepted(thing):
    with pytest.raises(TypeError, match=r"MCPServer.*low-level Server.*fastmcp"):
        instrument(thing)


def test_bad_options_are_named():
    with pytest.raises(TypeError, match="emit"):
        instrument(Server("shop"), emit=call)
    with pytest.raises(ValueError, match="prefix"):
        instrument(Server("shop"), header_prefix="no good")


def test_a_changed_hook_fails_at_set_up(monkeypatch):
    server = Server("shop")
    setattr(server, "middleware" if SDK2 else "request_handlers", ())
    with pytest.raises(RuntimeError, match=r"Server\.(middleware|request_handlers)"):
        instrument(server)
    monkeypatch.delattr("mcp.server.session.ServerSession.client_params")
    with pytest.raises(RuntimeError, match=r"ServerSession\.client_params"):
        instrument(Server("shop"))


def test_only_the_given_servers_sdk_is_imported():
    code = """
        import sys
        from agent_telemetry.mcp import instrument
        print(sorted({"mcp", "fastmcp", "anyio", "opentelemetry"} & set(sys.modules)))
        from mcp.server.lowlevel import Server
        server, before = Server("shop"), set(sys.modules)
        instrument(server)
        print(sorted(set(sys.modules) - before))
    """
    assert python(code).split() == ["[]", "[]"]


def test_a_later_call_can_add_the_sink_and_cannot_lose_it():
    events = []
    server = instrument(instrument(build("low"), emit=events.append))
    assert answers(server, "in_task") == ["codex"]
    assert events == [
        {
            "event": "tool_finished",
            "tool_name": "in_task",
            "tool_outcome": "ok",
            "tool_duration_ms": events[0]["tool_duration_ms"],
            "ai_agent_caller_name": "codex",
            "ai_agent_caller_operator": "agent",
        }
    ]
    assert current_caller() is None


def test_the_client_sees_the_same_with_and_without_us():
    async def visit(server):
        async with connect(in_memory(server), "codex-mcp-client") as client:
            seen = [await client.list_tools(), server.create_initialization_options()]
            calls = (client.call_tool(tool, {"note": "a"}) for tool in ("raises", "blocks", "no"))
            return repr(seen + await asyncio.gather(*calls, return_exceptions=True))

    ours = build("low", functools.partial(instrument, emit=[].append))
    assert asyncio.run(visit(ours)) == asyncio.run(visit(build("low", id)))


def test_neither_a_broken_sink_nor_an_internal_error_fails_a_request(monkeypatch):
    server = instrument(build("low"), emit=lambda event: 1 / 0)
    assert answers(server, "in_task") == ["codex"]
    monkeypatch.setattr(_observer, "caller_of_request", None)
    assert answers(server, "in_task") == ["unbound"]
    assert guard.faults
    guard.faults.clear()


def test_a_returned_error_and_a_frozen_exception_are_errors():
    @dataclasses.dataclass(frozen=True)
    class FrozenError(Exception):
        pass

    async def refuses(*request):
        return types.CallToolResult(content=text("no"), isError=True)

    async def freezes(*request):
        raise FrozenError

    events = []
    for handler in (refuses, freezes):
        assert answers(with_handler(handler, events), "in_task") == ["failed"]
    assert [event["tool_outcome"] for event in events] == ["error", "error"]


@pytest.mark.skipif(SDK2, reason="version 2 has middleware for this")
def test_the_hosts_wrapper_of_a_handler_is_counted_once():
    events = []
    server = instrument(build("low"), emit=events.append)
    inner = server.request_handlers.get(types.CallToolRequest)
    server.request_handlers[types.CallToolRequest] = lambda request: inner(request)
    assert answers(server, "in_task") == ["codex"]
    assert len(events) == 1


@needs_sdk2
def test_a_round_that_asks_for_more_input_gives_no_event():
    rounds, events = [], []

    async def asks_first(context, params):
        rounds.append(params.request_state)
        if params.request_state is None:
            return types.InputRequiredResult(request_state="asked")
        return types.CallToolResult(content=text("done"))

    async def visit():
        async with mcp.Client(with_handler(asks_first, events)) as client:
            return await call(client, "in_task")

    assert asyncio.run(visit()) == "done"
    assert rounds == [None, "asked"]
    assert [event["tool_outcome"] for event in events] == ["ok"]


@needs_sdk2
def test_the_hosts_earlier_middleware_has_the_caller_and_its_refusal_counts():
    seen, events = set(), []

    async def refuse_calls(context, call_next):
        seen.add(current_caller().agent)
        if context.method == "tools/call":
            raise mcp.MCPError(code=-32600, message="no")
        return await call_next(context)

    server = build("low", lambda server: server.middleware.append(refuse_calls))
    assert answers(instrument(server, emit=events.append), "in_task") == ["failed"]
    assert (seen, [event["tool_outcome"] for event in events]) == ({"codex"}, ["error"])


@needs_sdk2
def test_the_example_runs():
    output = run(sys.executable, ROOT / "examples/mcp_server.py").stderr
    assert "'tool_outcome': 'error'" in output
    assert "caller=codex looking up shop" in output
    assert "'tool_mistake': 'unknown_argument', 'tool_mistake_name': 'limit'" in output


def test_a_remembered_caller_follows_this_processs_agent():
    async def visit():
        async with connect(in_memory(build("low")), "mcp") as client:
            before = await call(client, "in_task")
            with override(agent="codex"):
                return before, await call(client, "in_task")

    assert asyncio.run(visit()) == ("claude-code", "codex")
