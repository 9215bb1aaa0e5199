"""Import and detect, each time in a new interpreter."""

import compileall
import functools
import statistics
import subprocess
import sysconfig
import tempfile
import venv
from collections.abc import Callable, Iterator
from pathlib import Path

from timing import Row, compare, interleave

import agent_telemetry

OURS = "import agent_telemetry"
FIRST_USE = "from agent_telemetry import AgentFilter; logging.root.addFilter(AgentFilter())"
AUTO = "import agent_telemetry.auto"
PEERS = {
    "agent-detector": "import agent_detector; agent_detector.detect_agent()",
    "detect-agent": "import detect_agent; detect_agent.determine_agent()",
    "client-signals": "import client_signals; client_signals.detect()",
}
THROUGH_PSUTIL = (
    f"{OURS}; from agent_telemetry._detection.machine import psutil_tree, this_process;"
    "this_process.walk_proc = psutil_tree.walk_psutil; agent_telemetry.detect()"
)
LOADED_HOST = "import logging, structlog"
UNDER_AN_AGENT = {"AI_AGENT": "claude-code_2-1-358_agent", "CLAUDECODE": "1"}
NO_AGENT = f"import os; [*map(os.environ.pop, {list(UNDER_AN_AGENT)})]"
ENV = UNDER_AN_AGENT | {f"VARIABLE_{index}": "value" for index in range(50)}
PATHS = [str(Path(agent_telemetry.__file__).parent.parent), sysconfig.get_path("purelib")]
# A search lists each folder of the path once, as a program's own import would have done.
SET_UP = f"import sys; sys.path += {PATHS!r}; sys.meta_path[-1].find_spec('no_such_module')"
TIMED = "import time; start = time.perf_counter()\n{}\nprint(time.perf_counter() - start)"
WEIGHED = "import tracemalloc as t; t.start(); {}; print(t.get_traced_memory()[0])"


def rows() -> Iterator[Row]:
    compileall.compile_dir(Path(agent_telemetry.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        # An empty environment, since a `.pth` file in ours could load modules ahead of the timer.
        venv.create(folder, symlinks=True)
        run = functools.partial(_run, f"{folder}/bin/python")
        for work, host, ours in [
            ("Import and detect, in a bare host", "pass", OURS),
            ("The same, with no agent", NO_AGENT, OURS),
            ("Import and `AgentFilter()`, in a host with logging", "import logging", FIRST_USE),
            ("Import and detect, in a host with logging and structlog loaded", LOADED_HOST, OURS),
            ("The same in a bare host, through psutil", "pass", THROUGH_PSUTIL),
        ]:
            codes = {"ours": ours, **PEERS}
            runs = {
                n: functools.partial(run, f"{host}; {TIMED.format(c)}") for n, c in codes.items()
            }
            samples = interleave(runs, rounds=80)
            fastest = min(PEERS, key=lambda peer: statistics.median(samples[peer]))
            yield compare(work, f"the fastest peer, {fastest}", samples["ours"], samples[fastest])

        yield _auto(run)
        yield _track_run(run)

        sizes = {name: run(WEIGHED.format(code)) / 1000 for name, code in PEERS.items()}
        ours_kb, lightest = run(WEIGHED.format(OURS)) / 1000, min(sizes, key=sizes.__getitem__)
        yield (
            "Memory added by the import",
            f"the lightest peer, {lightest}",
            f"{ours_kb:.0f} KB",
            f"{sizes[lightest]:.0f} KB",
            f"{ours_kb / sizes[lightest]:.2f}",
        )


def _auto(run: Callable[[str], float]) -> Row:
    """Compare the import of `auto` with the set-up of a root filter, which it replaces."""
    runs = {
        code: functools.partial(run, f"import logging; {TIMED.format(code)}")
        for code in (AUTO, FIRST_USE)
    }
    samples = interleave(runs, rounds=80)
    work = "Import of `auto`, in a host with logging"
    return compare(work, "our import and `AgentFilter()`", *samples.values())


def _track_run(run: Callable[[str], float]) -> Row:
    """A CLI has loaded argparse or the like. With no id to hash, the conversation costs nothing."""
    tracked = 'with agent_telemetry.track_run("a", commands=["b"], emit=id): pass'
    host = "import argparse; import os; os.environ['AGENT_TELEMETRY_PROCESS_TREE'] = '0'"
    samples = interleave(
        {
            "tracked": lambda: run(f"{host}; {OURS}; {TIMED.format(tracked)}"),
            "import": lambda: run(f"{host}; {TIMED.format(OURS)}"),
        },
        rounds=80,
    )
    return compare("What `track_run` adds, with its modules", "our import", *samples.values())


def _run(python: str, code: str) -> float:
    return float(subprocess.check_output([python, "-c", f"{SET_UP}; {code}"], env=ENV))
