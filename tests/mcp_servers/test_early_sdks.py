"""What holds in every release of mcp 1. This file uses only what 1.2 has, to run on that too."""

import asyncio
import json
import sys
from importlib.metadata import version

import mcp
import pytest
from mcp import types
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from support import CLAUDE, clean_env, serve

RELEASE = tuple(int(part) for part in version("mcp").split(".")[:3] if part.isdigit())

pytestmark = pytest.mark.skipif(RELEASE >= (2,), reason="for mcp 1")

SERVER = """
import json, sys, threading
from mcp.server.fastmcp import FastMCP
from agent_telemetry.http import current_caller
from agent_telemetry.mcp import instrument

events, server = [], FastMCP("shop", host="127.0.0.1", port=int(sys.argv[2]))
instrument(server, emit=events.append)

@server.tool()
def fails() -> str:
    raise ValueError("no")

@server.tool()
def report() -> str:
    calls = [[e["tool_name"], e["tool_outcome"], e["ai_agent_caller_name"]] for e in events]
    return json.dumps({"caller": current_caller().agent, "calls": calls})

# An early SDK never ends an SSE request. Off the main thread, uvicorn cannot wait for that.
thread = threading.Thread(target=server.run, args=[sys.argv[1]])
thread.start()
thread.join()
"""


async def report(transport, name):
    async with transport as streams, mcp.ClientSession(*streams) as session:
        send = session.send_request

        async def send_with_name(request, *rest, **options):  # An early client takes no name.
            if request.root.method == "initialize":
                request.root.params.clientInfo = types.Implementation(name=name, version="1")
            return await send(request, *rest, **options)

        session.send_request = send_with_name
        await session.initialize()
        assert (await session.call_tool("fails", {})).isError
        return json.loads((await session.call_tool("report", {})).content[0].text)


def on_stdio(name, env):
    arguments = ["-c", SERVER, "stdio", "0"]
    server = mcp.StdioServerParameters(command=sys.executable, args=arguments, env=clean_env(env))
    return asyncio.run(report(stdio_client(server), name))


def after_one_failure(agent):
    return {"caller": agent, "calls": [["fails", "error", agent or "none"]]}


def test_a_named_client_is_bound_and_counted():
    assert on_stdio("codex-mcp-client", CLAUDE) == after_one_failure("codex")


def test_this_processs_agent_stands_in_only_if_the_sdk_can_tell_stdio_from_http():
    assert on_stdio("mcp", CLAUDE) == after_one_failure(
        "claude-code" if RELEASE >= (1, 9, 3) else None
    )


def test_do_not_track_silences_stdio():
    assert on_stdio("codex", {"DO_NOT_TRACK": "1"}) == {"caller": "codex", "calls": []}


def test_an_http_client_is_not_taken_for_this_processs_agent():
    with serve(sys.executable, "-c", SERVER, "sse", "{port}", env=CLAUDE) as server:
        assert asyncio.run(report(sse_client(f"{server.url}/sse"), "mcp")) == after_one_failure(
            None
        )
