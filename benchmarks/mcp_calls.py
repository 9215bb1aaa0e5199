"""Measures what `instrument` adds to an empty tool call in memory, where no transport hides it."""

import asyncio
import contextlib
import time
from collections.abc import Iterator

from mcp import Client
from mcp.server import MCPServer
from mcp.types import Implementation
from timing import Row, compare, interleave

from agent_telemetry.mcp import instrument

ROUNDS = 300
CALLS = 10


def rows() -> Iterator[Row]:
    # Each row is a pair of its own. Of three contenders, the middle one would never run twice in a
    # row, and so would always start with cold caches.
    for work, mistakes in [
        ("An in-process MCP tool call, with `instrument` and an empty sink", False),
        ("The same, with `mistakes=True`", True),
    ]:
        yield compare(work, "a bare one", *asyncio.run(_measure(mistakes)).values())


def _server() -> MCPServer:
    server = MCPServer("bench", log_level="WARNING")

    @server.tool()
    async def echo(text: str) -> str:
        return text

    return server


async def _per_call(client: Client) -> float:
    """Return the mean seconds for a tool call, over one round of calls."""
    start = time.perf_counter()
    for _ in range(CALLS):
        await client.call_tool("echo", {"text": "hello"})
    return (time.perf_counter() - start) / CALLS


async def _measure(mistakes: bool) -> dict[str, list[float]]:
    """Time an instrumented server and a bare server in alternating rounds."""
    servers = {
        "ours": instrument(_server(), emit=lambda event: None, mistakes=mistakes),
        "bare": _server(),
    }
    info, loop = Implementation(name="claude-code", version="2.1.358"), asyncio.get_running_loop()
    async with contextlib.AsyncExitStack() as stack:
        contenders = {}
        for name, server in servers.items():
            client = await stack.enter_async_context(Client(server, client_info=info))
            contenders[name] = lambda client=client: asyncio.run_coroutine_threadsafe(
                _per_call(client), loop
            ).result()
        return await asyncio.to_thread(interleave, contenders, ROUNDS)
