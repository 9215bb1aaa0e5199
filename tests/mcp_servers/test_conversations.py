"""The conversation of an MCP server's caller."""

import asyncio
import os
from hashlib import sha256

import pytest
from mcp import types
from mcp_clients import connect
from mcp_shop import KINDS, build, text
from test_instrument import in_memory, with_handler

import agent_telemetry as at
from agent_telemetry._detection import state
from agent_telemetry.http import current_caller
from agent_telemetry.mcp import instrument
from agent_telemetry.mcp._instrument import _low_level
from agent_telemetry.testing import override

CODEX = "codex-mcp-client"


@pytest.fixture(autouse=True)
def records(tmp_path, monkeypatch):
    monkeypatch.setenv("RECORDS", str(tmp_path / "records"))


def conversations(client_name, *metas, kind="low"):
    """Return the conversation of each tool call in one session, as `emit` sees it."""
    seen = []
    server = instrument(build(kind), emit=lambda _: seen.append(current_caller().conversation))

    async def visit():
        async with connect(in_memory(_low_level(server)), client_name) as client:
            for meta in metas:
                await client.call_tool("in_thread", {"note": "a"}, meta=meta)

    asyncio.run(visit())
    return seen


def in_codexs_shell(thread, monkeypatch):
    with monkeypatch.context() as shell:
        shell.setenv("CODEX_THREAD_ID", thread)
        shell.setattr(state, "active", at.detect({"CODEX_THREAD_ID": thread}))
        return at.conversation_id()


@pytest.mark.parametrize("kind", ["high", "low"])
def test_codexs_thread_is_read_for_each_call_and_joins_its_commands(kind, monkeypatch):
    metas = [{"threadId": thread, "sessionId": "root"} for thread in ("root", "subagent")]
    wanted = [in_codexs_shell(thread, monkeypatch) for thread in ("root", "subagent")]
    assert conversations(CODEX, *metas, None, kind=kind) == [*wanted, None]
    assert None not in wanted


@pytest.mark.parametrize(
    ("name", "thread"), [("opencode", "one"), (CODEX, 7), (CODEX, ""), (CODEX, "x" * 200)]
)
def test_only_codexs_short_string_counts(name, thread):
    assert conversations(name, {"threadId": thread}) == [None]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("name", "agent", "key"),
    [
        ("Visual Studio Code", "github-copilot", "vscode.conversationId"),
        ("chatgpt", "chatgpt", "openai/session"),
        (CODEX, "codex", "openai/session"),
        ("claude-code", "claude-code", "com.anthropic/session"),
        ("cowork", "cowork", "com.anthropic/session"),
        ("Anthropic/ClaudeAI", "claude-ai", "com.anthropic/session"),
        ("cursor-vscode", "cursor", "gen_ai.conversation.id"),
    ],
)
def test_each_clients_own_key_names_its_conversation(kind, name, agent, key):
    digests = [sha256(f"agent-telemetry:{agent}:{raw}".encode()).hexdigest() for raw in "ab"]
    found = conversations(name, {key: "a"}, {key: "b"}, {key: 7}, {"threadid": "a"}, kind=kind)
    assert found == [digests[0][:16], digests[1][:16], None, None]


def test_codexs_thread_outranks_its_vendors_key(monkeypatch):
    meta = {"openai/session": "chat", "threadId": "root"}
    assert conversations(CODEX, meta) == [in_codexs_shell("root", monkeypatch)]


def test_claude_codes_key_outranks_the_variable_that_the_server_started_with(monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "first")
    found = conversations("claude-code", {"com.anthropic/session": "second"})
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "second")
    assert found == [at.conversation_id()]


def test_on_stdio_it_is_this_processs_if_that_is_the_callers_own_id(monkeypatch):
    monkeypatch.setattr(state, "agent_pid", os.getpid())
    assert at.conversation_id() is not None
    assert conversations("claude-code", None) == [None]  # A launch's id would join nothing.
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "one")
    assert conversations("claude-code", None) == [at.conversation_id()]
    assert conversations("opencode", None) == [None]


def test_under_do_not_track_a_caller_on_stdio_has_none():
    seen = []

    async def note(*_):
        seen.append(current_caller())
        return types.CallToolResult(content=text("no"), isError=True)

    async def visit():
        async with connect(in_memory(with_handler(note, [])), CODEX) as client:
            await client.call_tool("in_task", {}, meta={"threadId": "one"})

    with override(agent="codex", conversation="c" * 16, do_not_track=True):
        asyncio.run(visit())
    assert [(caller.agent, caller.conversation) for caller in seen] == [("codex", None)]


def test_do_not_track_counts_from_the_call_after_it_is_set(monkeypatch):
    events = []
    server = instrument(build("high"), emit=events.append)

    async def visit():
        async with connect(in_memory(_low_level(server)), CODEX) as client:
            await client.call_tool("in_thread", {"note": "a"})
            monkeypatch.setenv("DO_NOT_TRACK", "1")
            await client.call_tool("in_thread", {"note": "a"})

    asyncio.run(visit())
    assert len(events) == 1
