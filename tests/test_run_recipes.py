"""What docs/delivery.md promises, beyond the output that it shows."""

import json
import re
import subprocess
import sys
from collections import Counter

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


def test_the_readmes_cli_reaches_the_example_receiver(tmp_path):
    readme = (ROOT / "README.md").read_text("utf-8")
    (program,) = [
        code for code in re.findall(r"```python\n(.*?)```", readme, re.DOTALL) if "Spool" in code
    ]
    with serve(sys.executable, ROOT / "examples/receiver.py", "{port}") as receiver:
        program = program.replace("4318", str(receiver.port))
        env = CLAUDE | {"HOME": str(tmp_path), "LOCALAPPDATA": str(tmp_path)}
        run(sys.executable, "-c", program, "build", env=env)
        arrived = receiver._log.with_name("runs.jsonl")
        lines = eventually(lambda: whole_lines(arrived.read_text())[1:])
        run(
            sys.executable,
            "-c",
            "import agent_telemetry as at; at.Spool('my-cli').clear()",
            env=env,
        )
    finished = json.loads(lines[0])
    assert (finished["run_command"], finished["ai_agent_name"]) == ("build", "claude-code")
