"""What the README and the recipes for CLIs promise, beyond the output that they show."""

import json
import re
import shutil
import subprocess
import sys
from collections import Counter

import pytest
from support import (
    CLAUDE,
    PATIENCE,
    ROOT,
    clean_env,
    eventually,
    not_on_windows,
    run,
    serve,
    whole_lines,
)
from test_docs import blocks, sending_to

PAGE = (ROOT / "docs/delivery.md").read_text("utf-8")
RECIPES = dict(re.findall(r"```python\n# (\w+)\.py\n(.*?)```", PAGE, re.DOTALL))


@not_on_windows("an append is not atomic on Windows, as the recipe says")
def test_concurrent_runs_share_the_file(tmp_path):
    processes, runs_each = 8, 200
    program = f"""
recipe = compile({RECIPES["to_file"]!r}, "recipe", "exec")
import agent_telemetry
print(end="!")
input()
for _ in range({runs_each}):
    exec(recipe)
"""
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": tmp_path}
    children = [
        subprocess.Popen([sys.executable, "-c", program], env=clean_env(CLAUDE), **options)
        for _ in range(processes)
    ]
    for child in children:  # None starts until all are ready, so that their writes overlap.
        assert child.stdout.read(1) == b"!"
    for child in children:
        child.stdin.write(b"\n")
        child.stdin.flush()
    for child in children:
        child.communicate(timeout=PATIENCE)
        assert child.returncode == 0

    events = [json.loads(line) for line in (tmp_path / "runs.jsonl").read_text().splitlines()]
    total = processes * runs_each
    assert Counter(e["event"] for e in events) == {"run_started": total, "run_finished": total}
    assert set(Counter(e["run_id"] for e in events).values()) == {2}


@pytest.fixture
def receiver():
    with serve(sys.executable, ROOT / "examples/receiver.py", "{port}") as server:
        yield server


@pytest.fixture
def env(tmp_path):
    home = tmp_path / "home"
    home.mkdir(0o700)
    yield CLAUDE | {"HOME": str(home), "LOCALAPPDATA": str(home)}
    shutil.rmtree(home, ignore_errors=True)  # A sender ends when its folder has gone.


def arrived(receiver):
    lines = whole_lines(receiver._log.with_name("runs.jsonl").read_text("utf-8"))
    keys = ("event", "ai_agent_name", "run_command", "run_exit_code")
    return [tuple(map(json.loads(line).get, keys)) for line in lines]


def events_of(command, status):
    return [
        ("run_started", "claude-code", "none", None),  # The parser has not yet chosen a command.
        ("run_finished", "claude-code", command, status),
    ]


def save_the_readmes_cli(receiver, folder):
    """Saves the program with the `url=` that the README says to add, and gives its path."""
    (code,) = [code for _, code, _ in blocks(ROOT / "README.md") if code.startswith("# my_cli.py")]
    code, count = re.subn(r'Spool\("my-cli"', rf'\g<0>, url="{receiver.url}"', code)
    assert count == 1
    (folder / "my_cli.py").write_text(sending_to(receiver.url, code), "utf-8")
    return folder / "my_cli.py"


@pytest.mark.parametrize(("mistake", "status"), [([], 0), (["--wrong"], 2)])
def test_the_readmes_cli_delivers_its_real_command(mistake, status, receiver, env, tmp_path):
    arguments = [save_the_readmes_cli(receiver, tmp_path), "status"]
    run(sys.executable, *arguments, *mistake, env=env, cwd=tmp_path, status=status)
    eventually(lambda: len(arrived(receiver)) >= 2)
    assert arrived(receiver) == events_of("status", status)


def test_the_readmes_cli_delivers_where_no_sender_can_start(receiver, env, tmp_path):
    arguments = [save_the_readmes_cli(receiver, tmp_path), "status"]
    frozen = "import runpy, sys; sys.frozen = True; del sys.argv[0]; "
    frozen += "runpy.run_path(sys.argv[0], run_name='__main__')"
    run(sys.executable, "-c", frozen, *arguments, env=env, cwd=tmp_path)
    assert arrived(receiver) == events_of("status", 0)


@not_on_windows("the recipe is for a POSIX shell")
@pytest.mark.parametrize(
    ("inherited", "expected"),
    [
        ("team=web", {"team=web", "ai_agent.name=claude-code", "ai_agent.version=2.1.358"}),
        ("team=web,ai_agent.name=opencode", {"team=web", "ai_agent.name=opencode"}),
    ],
)
def test_the_wrapper_for_another_language_describes_one_agent(inherited, expected):
    (recipe,) = [code for _, code, _ in blocks(ROOT / "docs/recipes.md") if "--format otel" in code]
    script = f'{recipe}echo "$OTEL_RESOURCE_ATTRIBUTES"'
    output = run("sh", "-ec", script, env=CLAUDE | {"OTEL_RESOURCE_ATTRIBUTES": inherited}).stdout
    assert set(re.findall(r"(?:team|ai_agent\.name|ai_agent\.version)=[^,\n]*", output)) == expected
