"""An exit passes through `emit`, as it does through the host's own code."""

import subprocess
import sys
from pathlib import Path

import pytest
from mcp_shop import KINDS
from support import PATIENCE, clean_env

HOST = """
import asyncio, signal, sys
sys.path.insert(0, sys.argv[3])
from mcp_clients import call, connect
from mcp_shop import TOOLS, build
from test_instrument import in_memory
from agent_telemetry.mcp import instrument

def on_sigterm(*details):
    print("exiting")
    sys.exit(143)

def write(event):  # The signal comes during this.
    signal.raise_signal(signal.SIGTERM)

async def work(note: str) -> str:
    if not with_us:
        write({})
    return note

async def visit():
    server = build(kind, lambda server: with_us and instrument(server, emit=write))
    low_level = getattr(server, "_lowlevel_server", None) or getattr(server, "_mcp_server", server)
    async with connect(in_memory(low_level), "codex") as client:
        await call(client, "work")
        print("went on")

kind, with_us, TOOLS["work"] = sys.argv[1], sys.argv[2] == "True", work
signal.signal(signal.SIGTERM, on_sigterm)
asyncio.run(visit())
"""


def ending(kind, with_us):
    folder = Path(__file__).parent
    command = [sys.executable, "-c", HOST, kind, str(with_us), folder]
    options = {"cwd": folder.parent, "env": clean_env(), "timeout": 5 * PATIENCE}
    done = subprocess.run(command, capture_output=True, text=True, **options)
    return done.returncode, done.stdout


@pytest.mark.parametrize("kind", KINDS)
def test_a_sigterm_during_emit_ends_the_host_as_one_during_a_tool_does(kind):
    status, output = ending(kind, with_us=True)
    assert output == "exiting\n"
    # The SDK may wrap the exit in a group, which changes its code.
    assert status == 143 or (status, output) == ending(kind, with_us=False)
