"""What `mistakes=True` adds to a whole run of a real CLI, beside `track_run` alone.

The difference is smaller than a timer's noise, so we count instructions with valgrind's callgrind.
Without valgrind, we measure CPU time.
"""

import compileall
import functools
import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from imports import ENV
from timing import Row, compare, interleave

import agent_telemetry

AGAINST = "`track_run` alone"
APP = "import flask\napp = flask.Flask(__name__)"
ENTRY_POINTS = {"flask": "flask.cli import main", "pytest": "pytest import console_main as main"}
SCRIPT = """
import sys, agent_telemetry as at
from {entry_point}
def emit(event):
    print(event["event"], event.get("run_outcome"))
sys.exit(at.track_run("cli", emit=emit, mistakes={mistakes})(main)())
"""
# The work, the command line, and the outcome that shows that the parser was watched.
RUNS = [
    ("A run of Flask's CLI (Click), with `mistakes=True`", "flask routes --sort rule", "ok"),
    ("The same, with a guessed option", "flask routes --json", "misuse"),
    ("A run of pytest (argparse), with `mistakes=True`", "pytest --quiet --maxfail 1", "ok"),
    ("The same, with a bad value", "pytest --maxfail many", "misuse"),
]
# The walk of the process tree has a time limit, so its count of instructions would vary.
STEADY = {"AGENT_TELEMETRY_PROCESS_TREE": "0", "PYTHONHASHSEED": "0"}
NO_PLUGINS = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}  # They would make pytest's own cost larger.


def rows() -> Iterator[Row]:
    compileall.compile_dir(Path(agent_telemetry.__file__).parent, quiet=1)
    valgrind = shutil.which("valgrind")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "app.py").write_text(APP)
        Path(folder, "test_app.py").write_text("def test_nothing(): pass")
        for work, line, outcome in RUNS:
            sides = [functools.partial(_run, folder, line, each) for each in (outcome, None)]
            if valgrind:
                sides[0]()  # This run compiles the CLI's own bytecode.
                ours, theirs = (_instructions(side, valgrind) for side in sides)
                counts = (f"{each / 1e6:.1f} M instructions" for each in (ours, theirs))
                yield work, AGAINST, *counts, f"{ours / theirs:.3f}"
            else:
                timers = [functools.partial(_cpu_time, side) for side in sides]
                samples = interleave({"ours": timers[0], "theirs": timers[1]}, rounds=60)
                yield compare(work, AGAINST, *samples.values())


def _run(folder: str, line: str, outcome: str | None, *launcher: str) -> str:
    """Run the CLI, and return its stderr. With no `outcome`, `mistakes` is off."""
    program, *arguments = line.split()
    script = SCRIPT.format(entry_point=ENTRY_POINTS[program], mistakes=outcome is not None)
    done = subprocess.run(
        [*launcher, sys.executable, "-c", script, *arguments],
        cwd=folder,
        env=ENV | STEADY | NO_PLUGINS | {"HOME": folder},
        capture_output=True,
        text=True,
    )
    assert f"run_finished {outcome}" in done.stdout, done
    return done.stderr


def _instructions(run: functools.partial[str], valgrind: str) -> int:
    report = run(valgrind, "--tool=callgrind", f"--callgrind-out-file={os.devnull}")
    return int(re.findall(r"Collected : (\d+)", report)[-1])


def _cpu_time(run: functools.partial[str]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
