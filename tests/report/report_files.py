"""A few events with known counts, the files that hold them, and the command that reads those."""

import csv
import io
import json
from contextlib import redirect_stderr, redirect_stdout

from agent_telemetry._cli.main import main


def finished(number, **changes):
    return {
        "event": "run_finished",
        "event_id": f"e{number}",
        "event_time": f"2026-10-0{number}T12:00:00.000Z",
        "program_version": "1.10",
        "run_id": f"r{number}",
        "run_program": "shipit",
        "run_command": "status",
        "run_exit_code": 0,
        "run_duration_ms": 12.5,
        "run_help": False,
        "run_outcome": "ok",
        "run_options": "",
        "run_mistake": "none",
        "run_mistake_name": "none",
        "ai_agent_name": "codex",
        "ai_agent_operator": "agent",
        "ai_agent_conversation": "00e5",
    } | changes


MISUSE = {"run_outcome": "misuse", "run_mistake": "unknown_option", "run_mistake_name": "--json"}
PERSON = {"ai_agent_name": "none", "ai_agent_operator": "interactive"}
EVENTS = [
    finished(1, run_exit_code=2, **MISUSE),
    finished(2, run_options="--output"),
    finished(3, run_command='say "é", twice', program_version="1.1", **PERSON),
    # With no id, this call counts twice if its file is read twice.
    {"event": "tool_finished", "tool_name": "search", "tool_outcome": "ok"},
]


def json_lines(events=EVENTS):
    return "".join(json.dumps(event) + "\n" for event in events)


def table(events=EVENTS, **options):
    keys = list(dict.fromkeys(key for event in events for key in event))
    writer = csv.DictWriter(text := io.StringIO(), keys, lineterminator="\n", **options)
    writer.writeheader()
    writer.writerows(events)
    return text.getvalue()


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def report(*arguments, status=0):
    """What the command prints: stdout on a success, or else stderr. The other must be empty."""
    with redirect_stdout(io.StringIO()) as output, redirect_stderr(io.StringIO()) as errors:
        assert main(["report", *map(str, arguments)]) == status, errors.getvalue()
    assert not (output if status else errors).getvalue()
    return (errors if status else output).getvalue()


def answers(*arguments):
    return json.loads(report(*arguments, "--format=json"))
