"""What an agent types at the example CLI, mistakes included, and the events that must follow."""

from datetime import datetime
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
    # A sender dies with its sandboxed command. This command lasts long enough for one to send.
    Step("$SHIPIT db migrate && sleep 2", "db migrate", 0),
]
LATER_RUN = "telemetry"  # The command of the user's own run, once the agent has ended.
# A sender stays for 15 s, so a tool call that waited for it would take at least that long.
_PROMPT_SECONDS = 5


def judge_delivery(
    seen: dict[str, Any], agent: str, conversation: str | None, *, sandboxed: bool
) -> tuple[str, list[str]]:
    """Returns how the events were delivered, and the problems. `seen` is from `delivery.Watch`."""
    events = scripted_events(seen["events"])
    if wrong := event_faults(events, agent, conversation):
        return "not as scripted", wrong
    # Turn 0 asks for the witness. The first step starts the sender, and has returned by turn 2.
    turns = seen["turns"][2:]
    finished = datetime.fromisoformat(events[1]["event_time"].replace("Z", "+00:00"))
    lag = turns[0]["time"] - finished.timestamp()
    if lag > _PROMPT_SECONDS:
        wrong.append(f"the tool call returned {lag:.0f} s after the program")
    if sandboxed and seen["early"]:
        wrong.append("events were sent from the sandbox")
    if sandboxed and any(turn["senders"] for turn in turns):
        wrong.append("a sender was started in the sandbox")

    early = len(scripted_events(seen["events"][: seen["early"]]))
    first = set(turns[0]["senders"])
    if first.intersection(seen["senders_left"]):
        sender = "the sender outlived the agent"
    elif first.intersection(turns[1]["senders"]):
        sender = "the sender outlived its tool call"
    else:
        sender = "no sender outlived its tool call"
    arrivals = f"{early} events arrived before the later run and {len(events) - early} after"
    return f"{sender}; {arrivals}; the tool call returned in {lag:.2f} s", wrong


def scripted_events(arrived: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The events of the agent's commands, without repeats and in the order that they happened."""
    distinct = {e["event_id"]: e for e in arrived if e["run_command"] != LATER_RUN}
    return sorted(distinct.values(), key=lambda event: event["event_time"])


def event_faults(events: list[dict[str, Any]], agent: str, conversation: str | None) -> list[str]:
    """Lists how the delivered events differ from the expected events.

    `conversation` is the id that the witness program got in the same run.
    """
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
