"""Runs of the example CLI by simulated callers, and what the report must say about them."""

import hashlib
import json
import re
import subprocess
import sys
from operator import itemgetter

from example_user import SHIPIT
from support import CLAUDE, ROOT, at_a_terminal, clean_env, cli, run

FIRST_ID = "11111111-5a0e-4c53-9d0b-7f1c2e8a6b41"
SECOND_ID = "22222222-5a0e-4c53-9d0b-7f1c2e8a6b41"
CODEX_ID = "0199a213-81c0-7800-8aa1-bbab2a035a53"

IN_TERMINAL = CLAUDE | {"CLAUDE_CODE_SESSION_ID": FIRST_ID, "CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}
IN_EDITOR = CLAUDE | {
    "CLAUDE_CODE_SESSION_ID": SECOND_ID,
    "CLAUDE_CODE_ENTRYPOINT": "claude-vscode",
}
CODEX = {"CODEX_THREAD_ID": CODEX_ID, "CODEX_INTERNAL_ORIGINATOR_OVERRIDE": "codex_exec"}
WITHOUT_ID = {"GEMINI_CLI": "1"}
CI = {"CI": "true"}
PERSON = None

# Who ran it, the arguments, and the exit code.
RUNS = [
    (IN_TERMINAL, "build", 0),
    (IN_TERMINAL, "deploy", 2),
    (IN_TERMINAL, "deploy eu", 2),
    (IN_TERMINAL, "deploy --region eu", 0),
    (IN_EDITOR, "deploy", 2),  # The same agent and command, but in another conversation.
    (IN_EDITOR, "db migrate", 0),
    (IN_EDITOR, "deploy --help", 0),  # A run, but no success of `deploy`.
    (CODEX, "deploy", 2),  # Two failures in one conversation, but of different commands.
    (CODEX, "migrate", 2),
    (WITHOUT_ID, "deploy", 2),  # Repeated, but `unknown` is no conversation.
    (WITHOUT_ID, "deploy", 2),
    (PERSON, "build", 0),
    (PERSON, "deploy --region eu", 0),
    (PERSON, "deploy --region eu --confirm", 1),
    (CI, "deploy", 2),  # Neither an agent nor a person. Repeated, but `none` is no conversation.
    (CI, "deploy", 2),
]

FIRST = hashlib.sha256(f"agent-telemetry:claude-code:{FIRST_ID}".encode()).hexdigest()[:16]
ANSWERS = {
    "by_who": {"claude-code": 7, "interactive": 3, "ci": 2, "codex": 2, "gemini-cli": 2},
    "by_outcome": {"misuse": 9, "ok": 5, "error": 1, "help": 1},
    "conversations": 3,
    # The command, the kind of mistake, its name, and then its runs and its conversations.
    "mistakes": [
        ("deploy", "missing_value", "--region", 6, 3),
        ("other", "unknown_command", "migrate", 1, 1),
    ],
    "then": [{"command": "deploy", "options": "--region"}, None],
    # The failures and the runs of agents, and then of people.
    "commands": {
        "deploy": [(6, 7), (1, 2)],
        "other": [(1, 1), None],
        "build": [(0, 1), (0, 1)],
        "db migrate": [(0, 1), None],
    },
    "repeats": [{"command": "deploy", "conversations": 1, "count": 2, "most": 2}],
    "stalls": [],
}
# Version 0.3.0 recorded no mistakes, so a wrong command line is an error like any other.
ANSWERS_OF_0_3_0 = ANSWERS | {
    "by_outcome": {"error": 10, "ok": 5, "help": 1},
    "mistakes": [],
    "then": [],
}


def play(program, env):
    for caller, arguments, status in RUNS:
        command = [sys.executable, program, *arguments.split()]
        if caller is PERSON:
            at_a_terminal(*command, env=env, typed=b"n\n", status=status)
        else:
            run(*command, env=caller | env, status=status)


def kill_at_the_prompt(env):
    command = [sys.executable, SHIPIT, "deploy", "--region=eu", "--confirm"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=clean_env(env), **pipes) as child:
        assert child.stdout.read(6) == b"Deploy"
        child.kill()


def blocks(language, name="queries.md", section=None):
    page = (ROOT / "docs" / name).read_text("utf-8")
    if section is not None:
        page = page.split(f"\n## {section}\n")[1].partition("\n## ")[0]
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


def as_0_3_0_recorded(events):
    added = {"run_outcome", "run_options", "run_mistake", "run_mistake_name"}
    return [{key: event[key] for key in event if key not in added} for event in events]


def saved(events, folder):
    file = folder / "events.jsonl"
    file.write_text("".join(f"{json.dumps(event)}\n" for event in events), "utf-8")
    return file


def report_on(file):
    return json.loads(cli("report", file, "--format", "json").stdout)


def answers_in(report):
    """What a report says about runs, in the shape of ANSWERS."""
    runs = report["runs"]
    mistake = itemgetter("command", "mistake", "name", "count", "conversations")
    return {key: runs[key] for key in ANSWERS if key in runs} | {
        "mistakes": list(map(mistake, runs["mistakes"])),
        "then": [row["then"] for row in runs["mistakes"]],
        "commands": {
            row["command"]: [
                side and (side["failed"], side["count"]) for side in (row["agents"], row["people"])
            ]
            for row in runs["commands"]
        },
    }
