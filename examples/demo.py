"""Runs the three examples, and then makes the report on a CLI that simulated callers have used."""

import contextlib
import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parent
PAGE = Path("demo-report.html").resolve()

# The switch hides any real agent above this demo. The rest is what each agent gives its commands.
PERSON = {"AGENT_TELEMETRY_PROCESS_TREE": "0"}
CLAUDE_CODE = PERSON | {
    "AI_AGENT": "claude-code_2-1-358_agent",
    "CLAUDECODE": "1",
    "CLAUDE_CODE_SESSION_ATTENDED": "0",
}
# Each simulated agent's variables, under the variable that holds the id of its conversation.
AGENTS = {
    "CLAUDE_CODE_SESSION_ID": CLAUDE_CODE,
    "CODEX_THREAD_ID": PERSON,
    "CURSOR_CONVERSATION_ID": PERSON | {"CURSOR_AGENT": "1"},
}

DEPLOY = "deploy --region eu"
UNANSWERED = "deploy --region eu --confirm"  # Its input is closed, so the prompt gets no answer.
KILLED = "deploy --region us --confirm"  # Its input stays open, so it waits at the prompt.
# The agents take turns, and each list is the commands of one conversation.
CONVERSATIONS = [
    ["build", "deploy --region eu --yes", DEPLOY],
    ["build", "migrate", "db migrate", KILLED],
    ["deploy --region eu --yes", DEPLOY],
    ["build", "deploy", "deploy eu", "deploy --help", DEPLOY],
    ["build", "deploy --region us --yes", DEPLOY],
    ["migrate", "db migrate", UNANSWERED, DEPLOY],
    ["build", "migrate", "db migrate", "deploy --region eu --yes", DEPLOY],
    [UNANSWERED, UNANSWERED, DEPLOY],
    ["build", DEPLOY, "deploy --region us"],
    ["build", "deploy --region us --yes", DEPLOY],
]
BY_A_PERSON = ["build", DEPLOY, "db migrate", "build", "deploy", DEPLOY, "build", DEPLOY]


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


def scripted_runs():
    """Gives each run's command and its caller's variables."""
    for commands, (id_name, agent) in zip(CONVERSATIONS, itertools.cycle(AGENTS.items())):
        caller = agent | {id_name: str(uuid.uuid4())}
        yield from ((command, caller) for command in commands)
    yield from ((command, PERSON) for command in BY_A_PERSON)


def show_report():
    runs = list(scripted_runs())
    print(f"\nThree agents and a person now run examples/cli/shipit.py {len(runs)} times.")
    print("The callers are simulated and their commands are scripted, so the figures say")
    print("nothing of real agents. The CLI, the delivery and the report are real.\n", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        events = Path(folder, "runs.jsonl")
        with receiver(folder) as url, home_in(folder) as home:
            settings = {"HOME": home, "SHIPIT_URL": url}
            run_shipit(
                "telemetry on", PERSON, settings
            )  # It starts with no consent, so has no event.
            for command, caller in runs:
                run_shipit(command, caller, settings)
            # Each run has a start and a finish, but a killed run has only a start.
            wait_for(sum(1 if command == KILLED else 2 for command, _ in runs), events)
        print(f"$ agent-telemetry report {events.name} -o {PAGE.name}", flush=True)
        report = [sys.executable, "-m", "agent_telemetry", "report", events, "-o", PAGE.name]
        subprocess.run(report, check=True)
    print(f"\nOpen the page in a browser: {PAGE}")


print("For whoever runs this:")
run_examples(stderr=subprocess.STDOUT)

print("\nFor a simulated Claude Code:")
windows_needs = {name: os.environ[name] for name in ["SYSTEMROOT"] if name in os.environ}
run_examples(env=windows_needs | CLAUDE_CODE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)

if sys.platform == "win32":
    print("\nThe report is left out: its runs need a pseudo-terminal, which Windows lacks.")
else:
    show_report()
