"""Runs of the example CLI by simulated callers, and what the queries must say about them."""

import hashlib
import re
import subprocess
import sys

from example_user import SHIPIT
from support import CLAUDE, ROOT, at_a_terminal, clean_env, run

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
    "share": [
        ("claude-code", 7, 0.44),
        ("none", 5, 0.31),
        ("codex", 2, 0.13),
        ("gemini-cli", 2, 0.13),
    ],
    "mistakes": [
        ("other", 1, 1, 1, 0, None),
        ("deploy", 7, 0.86, 0.86, 2, 0.5),
        ("build", 1, 0, 0, 1, 0),
        ("db migrate", 1, 0, 0, 0, None),
    ],
    "repeats": [("claude-code", FIRST, "deploy", 2)],
    "conversations": [("claude-code", 2, 0), ("codex", 1, 0), ("gemini-cli", 0, 2)],
    "surfaces": [
        ("claude-code", "cli", 4),
        ("claude-code", "editor", 3),
        ("codex", "cli", 2),
        ("gemini-cli", "unknown", 2),
    ],
    "unfinished": [],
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


def answers(folder):
    """What each query says about the `runs.jsonl` in that folder, but for the causes."""
    return dict(zip(ANSWERS, _ask_duckdb(folder)[:-1], strict=True))


def causes(folder):
    """Not among the known answers, since argparse's differ between releases of Python."""
    return _ask_duckdb(folder)[-1]


def _ask_duckdb(folder):
    import duckdb  # Not at the top, so that it is not loaded where these tests are skipped.

    view, *queries = blocks("sql", section="DuckDB")
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        database.execute(view.replace("'runs.jsonl'", f"'{folder}/runs.jsonl'"))
        return [database.sql(query).fetchall() for query in queries]
