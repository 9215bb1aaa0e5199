"""Writes invented events, for trying the report: `python examples/invent_events.py RUNS FILE`.

The events tell of eight weeks of `shipit`, a CLI with an MCP server. Agents' share of the runs
grows. Version 1.5 adds the option `status --json`, which agents kept guessing, and drops
`deploy --region`, which they still use. The same arguments always give the same file.
The traffic is simulated, and says nothing about real agents.
"""

import argparse
import json
import random
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cache
from typing import NamedTuple

START, PERIOD = datetime(2026, 10, 5), timedelta(weeks=8)
AGENTS = ["claude-code"] * 5 + ["codex"] * 3 + ["cursor"] * 2 + ["gemini-cli"]
USUAL_MS = {"status": 120, "logs": 400, "db migrate": 2500, "build": 6000, "deploy": 14000}
EXIT_CODES = {"ok": 0, "help": 0, "error": 1, "misuse": 2}


class Run(NamedTuple):
    command: str
    options: str = ""
    outcome: str = "ok"
    mistake: str = "none"
    mistake_name: str = "none"


class Conversation(NamedTuple):
    who: str
    id: str
    version: str
    start: datetime


def misuse(command: str, mistake: str, name: str = "none") -> Run:
    return Run(command, "", "misuse", mistake, name)


# Each story is the runs of one conversation, after the story's weight.
OF_PEOPLE = [
    (30, [Run("status")]),
    (25, [Run("build")]),
    (22, [Run("deploy")]),
    (12, [Run("logs", "--follow")]),
    (8, [Run("db migrate")]),
    (2, [Run("deploy", outcome="error")]),
    (1, [Run("build", outcome="error")]),
]
IN_EVERY_VERSION = [
    (38, [Run("build"), Run("deploy")]),
    (5, [Run("build"), Run("deploy", outcome="error")]),
    (8, [Run("logs", "--lines")]),
    (4, [Run("db migrate", "--yes")]),
    (6, [misuse("other", "unknown_command", "list"), Run("status")]),
    (3, [misuse("db migrate", "no_input")] * 3),
    (2, [misuse("logs", "bad_value", "--since"), Run("logs", "--lines")]),
    (2, [Run("logs", "--follow", outcome="unfinished")]),
]
GUESSES_JSON = [misuse("status", "unknown_option", "--json"), Run("status", outcome="help")]
OF_AGENTS = {
    "1.4": [
        *IN_EVERY_VERSION,
        (22, [*GUESSES_JSON, Run("status", "--output")]),
        (10, [Run("deploy", "--region")]),
    ],
    "1.5": [
        *IN_EVERY_VERSION,
        (22, [Run("status", "--json")]),
        (10, [misuse("deploy", "unknown_option", "--region"), Run("deploy", "--zone")]),
    ],
}


def invent_lines(runs: int, chance: random.Random) -> Iterator[str]:
    """The events of this many runs, and of some tool calls, each as a line of JSON."""
    done = 0
    while done < runs:
        age = done / runs
        is_agent = chance.random() < 0.2 + 0.4 * age
        conversation = Conversation(
            who=chance.choice(AGENTS if is_agent else ["interactive", "interactive", "ci"]),
            id=f"{chance.getrandbits(64):016x}" if is_agent else "none",
            version="1.5" if chance.random() < 4 * (age - 0.45) else "1.4",
            start=START + PERIOD * age,
        )
        stories = OF_AGENTS[conversation.version] if is_agent else OF_PEOPLE
        [(_, story)] = chance.choices(stories, [weight for weight, _ in stories])
        for step, run in enumerate(story[: runs - done]):
            yield from run_lines(run, conversation, step, chance)
            done += 1
        if is_agent and chance.random() < 0.2:
            yield tool_call_line(conversation, chance)


def run_lines(
    run: Run, conversation: Conversation, step: int, chance: random.Random
) -> Iterator[str]:
    started, finished = fixed_keys(run, conversation.who)
    ids = f'"run_id": "{chance.getrandbits(128):032x}", '
    ids += f'"ai_agent_conversation": "{conversation.id}"'
    yield line(f"{started}, {ids}", conversation, 60 * step, chance)
    if run.outcome != "unfinished":
        usual_ms = USUAL_MS[run.command] if run.outcome in ("ok", "error") else 80
        duration_ms = usual_ms * (0.5 + chance.expovariate(2))
        keys = f'{finished}, {ids}, "run_duration_ms": {duration_ms:.3f}'
        yield line(keys, conversation, 60 * step + duration_ms / 1000, chance)


@cache
def fixed_keys(run: Run, who: str) -> tuple[str, str]:
    """The keys that all such runs share, at the start and at the finish. Caching saves time."""
    is_agent = who in AGENTS
    shared = {
        "run_program": "shipit",
        "run_command": run.command,
        "run_help": run.outcome == "help",
        "ai_agent_name": who if is_agent else "none",
        "ai_agent_version": "unknown" if is_agent else "none",
        "ai_agent_mode": "agent" if is_agent else "none",
        "ai_agent_confidence": "high" if is_agent else "none",
        "ai_agent_operator": "agent" if is_agent else who,
        "ai_agent_surface": "cli" if is_agent else "none",
        "ai_agent_headless": "false" if is_agent else "none",
    }
    result = {
        "run_exit_code": EXIT_CODES.get(run.outcome),
        "run_error": "none",
        "run_cause": "none",
        "run_outcome": run.outcome,
        "run_options": run.options,
        "run_mistake": run.mistake,
        "run_mistake_name": run.mistake_name,
    }
    return as_text(event="run_started", **shared), as_text(event="run_finished", **shared, **result)


def tool_call_line(conversation: Conversation, chance: random.Random) -> str:
    has_guessed = chance.random() < 0.25  # The SDK drops an unknown argument, and the call works.
    keys = as_text(
        event="tool_finished",
        tool_name="search",
        tool_outcome="ok",
        tool_duration_ms=round(chance.lognormvariate(3.5, 0.7), 3),
        tool_error="none",
        tool_mistake="unknown_argument" if has_guessed else "none",
        tool_mistake_name="limit" if has_guessed else "none",
        ai_agent_caller_name=conversation.who,
        ai_agent_caller_operator="agent",
        ai_agent_caller_conversation=conversation.id,
    )
    return line(keys, conversation, 0, chance)


def as_text(**keys: object) -> str:
    """Keys and values as JSON, without the braces."""
    return json.dumps(keys)[1:-1]


def line(keys: str, conversation: Conversation, seconds: float, chance: random.Random) -> str:
    """An event with a Spool's keys. One in twenty comes twice, as after a lost acknowledgement."""
    time = (conversation.start + timedelta(seconds=seconds)).isoformat(timespec="milliseconds")
    text = (
        f'{{{keys}, "event_id": "{chance.getrandbits(128):032x}", "event_time": "{time}Z", '
        f'"program_version": "{conversation.version}"}}\n'
    )
    return text * 2 if chance.random() < 0.05 else text


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=int, help="how many runs to invent")
    parser.add_argument("file", help="the file of JSON lines to write")
    arguments = parser.parse_args()
    with open(arguments.file, "w", encoding="utf-8") as file:
        file.writelines(invent_lines(arguments.runs, random.Random(1)))
