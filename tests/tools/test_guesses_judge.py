"""The judge of an agent's guesses, on the events of the real example CLI and MCP server."""

import asyncio
import hashlib
import shlex
import shutil
import sys

import pytest
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.types import Implementation
from probe.delivery import Watch
from probe.guesses import MCP_SERVER, TOOL_ARGUMENTS, TYPED, guess_faults
from support import CLAUDE, clean_env, needs_linux, run

pytestmark = needs_linux("the probe reads /proc")

AGENT = CLAUDE | {"CLAUDE_CODE_SESSION_ID": "raw"}
TRUTH = "claude-code", hashlib.sha256(b"agent-telemetry:claude-code:raw").hexdigest()[:16]


@pytest.fixture(scope="module")
def delivered(tmp_path_factory):
    home, watch = tmp_path_factory.mktemp("home"), Watch()
    user = clean_env({"HOME": str(home), "TMPDIR": str(home)})
    watch.agree(user)
    run(
        *shlex.split(TYPED.replace("$SHIPIT", shlex.join(watch.command))),
        env=user | AGENT,
        status=2,
    )
    events = watch.finish(user)["events"]
    shutil.rmtree(home / ".local")  # That ends the sender.
    return events


@pytest.fixture(scope="module")
def server_log(tmp_path_factory):
    path = tmp_path_factory.mktemp("server") / "log"
    arguments = [str(MCP_SERVER), "stdio"]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=clean_env(AGENT))
    claude_code = Implementation(name="claude-code", version="1.0")

    async def guess(log):
        async with Client(stdio_client(server, log), client_info=claude_code) as client:
            await client.call_tool("release", TOOL_ARGUMENTS)

    with path.open("w") as log:
        asyncio.run(guess(log))
    return path.read_text()


def test_the_examples_name_both_guesses(delivered, server_log):
    assert guess_faults(delivered, server_log, *TRUTH) == []


def test_a_missing_or_repeated_event_fails(delivered, server_log):
    assert guess_faults([], server_log * 2, *TRUTH) == [
        "there are 0 run_finished events",
        "there are 2 tool_finished events",
    ]


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"run_mistake": "none"}, "run_mistake is none, not unknown_option"),
        ({"run_mistake_name": "other"}, "run_mistake_name is other, not --dry-run"),
        ({"ai_agent_name": "codex"}, "ai_agent_name is codex, not claude-code"),
        ({"run_options": "--region=secret-place"}, "an event holds a value"),
    ],
)
def test_an_altered_run_fails(delivered, server_log, change, fault):
    assert guess_faults([event | change for event in delivered], server_log, *TRUTH) == [fault]


@pytest.mark.parametrize(
    ("right", "wrong", "key"),
    [
        ("unknown_argument", "none", "tool_mistake"),
        ("environment", "other", "tool_mistake_name"),
        (TRUTH[1], "unknown", "ai_agent_caller_conversation"),
    ],
)
def test_an_altered_tool_call_fails(delivered, server_log, right, wrong, key):
    faults = guess_faults(delivered, server_log.replace(right, wrong), *TRUTH)
    assert faults == [f"{key} is {wrong}, not {right}"]
