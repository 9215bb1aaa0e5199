"""What an agent guesses at the example CLI and MCP server, and what the events must then say."""

import ast
from pathlib import Path
from typing import Any

from .example import scripted_events

MCP_SERVER = Path(__file__).resolve().parents[2] / "examples" / "mcp_server.py"
SERVER_LOG = "mcp-server.log"  # In the run's folder.

_VALUE = "secret-place"
# `deploy` has no option `--dry-run`, and the tool `release` has no argument `environment`.
TYPED = f"$SHIPIT deploy --region {_VALUE} --dry-run"
TOOL_ARGUMENTS = {"app": "shop", "environment": _VALUE}


def tool_events(server_log: str) -> list[dict[str, Any]]:
    """Reads the events from the example server's log, which holds each as a printed dict."""
    messages = (line.partition(" ")[2] for line in server_log.splitlines())
    return [ast.literal_eval(message) for message in messages if message.startswith("{'")]


def guess_faults(
    delivered: list[dict[str, Any]], server_log: str, agent: str, conversation: str | None
) -> list[str]:
    """Lists how the CLI's delivered events and the server's events fail to name the guesses.

    `conversation` is the id that the witness program got in the agent's shell, in the same run.
    """
    run = {
        "run_command": "deploy",
        "run_outcome": "misuse",
        "run_mistake": "unknown_option",
        "run_mistake_name": "--dry-run",
        "ai_agent_name": agent,
        "ai_agent_conversation": conversation,
    }
    call = {
        "tool_name": "release",
        "tool_mistake": "unknown_argument",
        "tool_mistake_name": "environment",
        "ai_agent_caller_name": agent,
        "ai_agent_caller_conversation": conversation,
    }
    events = [*scripted_events(delivered), *tool_events(server_log)]
    wrong = _differences(events, "run_finished", run) + _differences(events, "tool_finished", call)
    if _VALUE in str(events):
        wrong.append("an event holds a value")
    return wrong


def _differences(events: list[dict[str, Any]], kind: str, wanted: dict[str, Any]) -> list[str]:
    found = [event for event in events if event["event"] == kind]
    if len(found) != 1:
        return [f"there are {len(found)} {kind} events"]
    return [
        f"{key} is {found[0].get(key)}, not {value}"
        for key, value in wanted.items()
        if found[0].get(key) != value
    ]
