"""Runs the three examples, and then shows what a CLI's maintainer learns from simulated runs."""

import contextlib
import json
import os
import re
import subprocess
import sys
import tempfile
import time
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

KILLED = "deploy --region eu --confirm"  # Its input stays open, so it waits at the prompt.
RUNS = [
    ("Claude Code", CLAUDE_CODE, ["build", "deploy", "deploy eu", "deploy --help"]),
    ("Claude Code", CLAUDE_CODE, ["deploy --region eu"]),
    ("Codex", CODEX, ["build", "migrate", "deploy --region us --confirm", KILLED]),
    ("A person", PERSON, ["build", "deploy --region eu"]),
]
# Headings in docs/queries.md.
QUESTIONS = [
    "The share of runs by agent",
    "Which commands agents get wrong, beside people",
    "A failing command repeated in one conversation",
    "Runs that never finished",
    "Why agents' runs fail",
]


def run_examples(**options):
    for name in ("logging", "structlog", "otel"):
        example = EXAMPLES / f"with_{name}.py"
        print(f"  {name:<10}", end="", flush=True)
        output = subprocess.run([sys.executable, example], check=True, text=True, **options).stdout
        print(output or "", end="")


def run_shipit(command, caller, settings):
    """Runs the example CLI, in a terminal for the person and on pipes for an agent."""
    screen, terminal = os.openpty()
    stream = terminal if caller is PERSON else subprocess.PIPE
    with subprocess.Popen(
        [sys.executable, EXAMPLES / "cli/shipit.py", *command.split()],
        env=caller | settings,
        stdin=stream,
        stdout=stream,
        stderr=stream,
    ) as child:
        if command == KILLED:
            child.stdout.read(1)  # The prompt has come, and the agent cannot answer it.
            child.kill()
        child.communicate()
    os.close(screen)
    os.close(terminal)
    return "killed at the prompt" if child.returncode < 0 else f"exit {child.returncode}"


@contextlib.contextmanager
def receiver(folder):
    """Runs examples/receiver.py on a free port, and gives its url."""
    command = [sys.executable, EXAMPLES / "receiver.py", "0"]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=folder, text=True, **streams) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.terminate()


@contextlib.contextmanager
def home_in(folder):
    """A sender ends when its folder has gone, and holds a lock on a file there until then."""
    import fcntl  # Not at the top, since Windows has none.

    home = Path(folder, "home")
    home.mkdir(0o700)
    try:
        yield str(home)
    finally:
        for path in filter(Path.is_file, home.rename(Path(folder, "gone")).rglob("*")):
            with path.open() as file:
                fcntl.flock(file, fcntl.LOCK_EX)


def wait_for(count, events):
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        lines = events.read_text("utf-8").split("\n")[:-1] if events.exists() else []
        if len({json.loads(line)["event_id"] for line in lines}) >= count:
            return
        time.sleep(0.1)
    sys.exit("The events did not arrive. In an agent's sandbox, a Spool sends nothing.")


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
    print("figures say nothing of real agents. The CLI, the delivery and the queries are real.")
    with tempfile.TemporaryDirectory() as folder:
        events = Path(folder, "runs.jsonl")
        with receiver(folder) as url, home_in(folder) as home:
            settings = {"HOME": home, "SHIPIT_URL": url}

            def show(who, caller, command):
                print(f"  {who:<13}shipit {command:<30}{run_shipit(command, caller, settings)}")

            show("A person", PERSON, "telemetry on")  # It starts with no consent, so has no event.
            count = 0
            for who, caller, commands in RUNS:
                for command in commands:
                    show(who, caller, command)
                    count += 1 if command == KILLED else 2  # A start, and a finish.
            wait_for(count, events)
        print(f"\nThe spool's detached sender delivered {count} events to examples/receiver.py.")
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
