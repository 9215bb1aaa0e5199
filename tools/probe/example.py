"""What an agent types at the example CLI, mistakes included, and the events that must follow."""

from typing import Any, NamedTuple


class Step(NamedTuple):
    typed: str
    command: str
    exit_code: int | None  # None for a run that is killed, and so has only its start.


SCRIPT = [
    Step("$SHIPIT --help", "none", 0),
    Step("$SHIPIT biuld", "other", 2),
    Step("$SHIPIT build", "build", 0),
    Step("$SHIPIT deploy", "deploy", 2),
    Step("$SHIPIT deploy", "deploy", 2),
    Step("echo n | $SHIPIT deploy --region secret-region --confirm", "deploy", 1),
    Step("sleep 3 | timeout 2 $SHIPIT deploy --region secret-region --confirm", "deploy", None),
    Step("$SHIPIT deploy --region secret-region", "deploy", 0),
    Step("$SHIPIT db migrate", "db migrate", 0),
]


def event_faults(events: list[dict[str, Any]], agent: str, conversation: str | None) -> list[str]:
    """`conversation` is the id that the witness got in the same run."""
    wanted: list[tuple[str, str, int | None]] = []
    for step in SCRIPT:
        wanted.append(("run_started", step.command, None))
        if step.exit_code is not None:
            wanted.append(("run_finished", step.command, step.exit_code))
    found = [(e["event"], e["run_command"], e.get("run_exit_code")) for e in events]
    wrong = [] if found == wanted else [f"the events are {found}"]
    if len({event["run_id"] for event in events}) != len(SCRIPT):
        wrong.append("the events do not have one run id for each command")
    for key, value in {"ai_agent_name": agent, "ai_agent_conversation": conversation}.items():
        if (values := {event[key] for event in events}) != {value}:
            wrong.append(f"{key} is {sorted(values)}, not {value}")
    if any(argument in str(events) for argument in ("biuld", "secret-region")):
        wrong.append("an event holds an argument")
    return wrong
