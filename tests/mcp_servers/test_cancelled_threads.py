"""A tool in a thread outlives its cancellation. However it then ends, the call was cancelled."""

import asyncio
import contextlib
import threading

import anyio
import pytest
from mcp import types
from mcp_clients import call, connect
from mcp_shop import SDK2, text
from support import PATIENCE
from test_instrument import in_memory, with_handler


@pytest.mark.skipif(not SDK2, reason="mcp 1 itself fails here, as it tries to answer twice")
@pytest.mark.parametrize("fails", [False, True], ids=["returns", "raises"])
def test_the_outcome_is_cancelled(fails):
    events, began, may_end = [], threading.Event(), threading.Event()

    def work():
        began.set()
        may_end.wait(PATIENCE)
        if fails:
            raise ValueError("too late")
        return types.CallToolResult(content=text("too late"))

    async def handler(*request):
        return await anyio.to_thread.run_sync(work)

    async def visit():
        async with connect(in_memory(with_handler(handler, events)), "codex") as client:
            task = asyncio.create_task(call(client, "work"))
            await asyncio.to_thread(began.wait, PATIENCE)
            task.cancel()
            with contextlib.suppress(asyncio.CancelledError):
                await task
            await client.list_tools()  # By its answer, the server has read the cancellation.
            may_end.set()
            with anyio.fail_after(PATIENCE):
                while not events:
                    await anyio.sleep(0.01)

    asyncio.run(visit())
    assert [event["tool_outcome"] for event in events] == ["cancelled"]
