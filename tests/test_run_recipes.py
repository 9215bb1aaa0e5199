"""What docs/run-recipes.md promises, beyond the output that it shows."""

import json
import re
import subprocess
import sys
from collections import Counter

import pytest
from support import CLAUDE, PATIENCE, ROOT, clean_env, not_on_windows, run

PAGE = (ROOT / "docs/run-recipes.md").read_text("utf-8")
RECIPES = dict(re.findall(r"```python\n# (\w+)\.py\n(.*?)```", PAGE, re.DOTALL))
WORK = 'print("built")'
SET_UP_IN_MID_RUN = {
    "to_structlog": "structlog.configure([], structlog.make_filtering_bound_logger(40))",
    "to_logging": (
        "import logging.config; logging.config.dictConfig({'version': 1}); logging.basicConfig()"
    ),
}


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


@pytest.mark.parametrize("name", SET_UP_IN_MID_RUN)
def test_both_events_survive_a_cli_that_sets_up_its_logging_and_fails(name):
    program = RECIPES[name].replace(WORK, f"{SET_UP_IN_MID_RUN[name]}; raise SystemExit(3)")
    done = run(sys.executable, "-c", program, "build", env=CLAUDE, status=3)
    events = [json.loads(line) for line in done.stderr.splitlines()]
    assert [(e["event"], e["run_command"], e.get("run_exit_code")) for e in events] == [
        ("run_started", "build", None),
        ("run_finished", "build", 3),
    ]
    assert not done.stdout
