"""Runs the three examples, and then shows what a CLI's maintainer learns from simulated runs."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parent

# The switch hides any real agent above this demo. The rest is what each agent gives its commands.
PERSON = {"AGENT_TELEMETRY_PROCESS_TREE": "0"}
CLAUDE_CODE = PERSON | {
    "AI_AGENT": "claude-code_2-1-358_agent",
    "CLAUDECODE": "1",
    "CLAUDE_CODE_SESSION_ATTENDED": "0",
    "CLAUDE_CODE_SESSION_ID": "5b1f6c1e-8a53-4d0b-9c27-3e7a41d2f690",
}
CODEX = PERSON | {"CODEX_THREAD_ID": "0199c3a4-72de-7b10-a6f5-18c09d4e2b73"}

RUNS = [
    ("Claude Code", CLAUDE_CODE, ["build", "deploy", "deploy eu", "deploy --region eu"]),
    ("Codex", CODEX, ["build", "migrate", "deploy --region us", "deploy --region eu --confirm"]),
    ("A person", PERSON, ["build", "deploy --region eu"]),
]
# Headings in docs/queries.md.
QUESTIONS = [
    "The share of runs by agent",
    "Which commands agents get wrong, beside people",
    "A failing command repeated in one conversation",
    "Runs that never finished",
]


def run_examples(**options):
    for name in ("logging", "structlog", "otel"):
        example = EXAMPLES / f"with_{name}.py"
        print(f"  {name:<10}", end="", flush=True)
        output = subprocess.run([sys.executable, example], check=True, text=True, **options).stdout
        print(output or "", end="")


def run_shipit(command, env, events):
    """Runs the example CLI, in a terminal for the person and on pipes for an agent."""
    screen, terminal = os.openpty()
    stream = terminal if env is PERSON else subprocess.PIPE
    with subprocess.Popen(
        [sys.executable, EXAMPLES / "cli/shipit.py", *command.split()],
        env=env | {"SHIPIT_EVENTS": str(events)},
        stdin=stream,
        stdout=stream,
        stderr=stream,
    ) as child:
        if "--confirm" in command:
            child.stdout.read(1)  # The prompt has come, and the agent cannot answer it.
            child.kill()
        code = child.wait()
    os.close(screen)
    os.close(terminal)
    return "killed at the prompt" if code < 0 else f"exit {code}"


def print_answers(events):
    import duckdb  # Not at the top, since the first part of the demo needs none.

    page = (EXAMPLES.parent / "docs/queries.md").read_text("utf-8")

    def query_under(heading):
        return re.search(rf"# {heading}\n.*?```sql\n(.*?)```", page, re.DOTALL)[1]

    duckdb.execute("SET file_search_path = ?", [str(events.parent)])
    duckdb.sql(query_under("DuckDB"))
    for question in QUESTIONS:
        print(f"\n{question}:\n{str(duckdb.sql(query_under(question))).rstrip()}")


def show_runs():
    print("\nThree callers now use examples/cli/shipit.py. The callers are simulated: an agent is")
    print("its variables, and the person is a pseudo-terminal. The commands are scripted, so the")
    print("figures say nothing of real agents. The CLI, its events and the queries are real.")
    with tempfile.TemporaryDirectory() as folder:
        events = Path(folder, "runs.jsonl")
        for who, env, commands in RUNS:
            for command in commands:
                print(f"  {who:<13}shipit {command:<30}{run_shipit(command, env, events)}")
        print("\nWhat its maintainer learns, with DuckDB and the queries of docs/queries.md.")
        print_answers(events)


print("For whoever runs this:")
run_examples(stderr=subprocess.STDOUT)

print("\nFor a simulated Claude Code:")
windows_needs = {name: os.environ[name] for name in ["SYSTEMROOT"] if name in os.environ}
run_examples(env=windows_needs | CLAUDE_CODE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)

if sys.platform == "win32":
    print("\nThe simulated runs are left out: they need a pseudo-terminal, which Windows lacks.")
else:
    show_runs()
