"""`AGENT_TELEMETRY_DEBUG=1`."""

import re
import sys

import pytest
from support import needs_linux, python, run

DEBUG = {"AGENT_TELEMETRY_DEBUG": "1"}
FAILING_SINK = """
import agent_telemetry as at
def emit(event):
    raise OSError("CANARY")
for _ in range(3):
    with at.track_run("my-cli", emit=emit):
        pass
"""
OUR_FAULT = """
import logging, agent_telemetry as at
from agent_telemetry._guard import guard
from agent_telemetry._labels import log_keys
from agent_telemetry.testing import override
logging.root.addFilter(at.AgentFilter())
log_keys.log_values = lambda *_: {}["CANARY"]
with override(agent="codex"):
    for _ in range(100):
        logging.root.makeRecord("app", 20, "", 0, "hello", (), None)
guard.faults.clear()
"""


@pytest.mark.parametrize(
    ("program", "line"),
    [
        (FAILING_SINK, "calling emit, so an event is lost: OSError in emit, program.py:4"),
        (OUR_FAULT, "labelling a log record: KeyError in <lambda>, program.py:7"),
    ],
    ids=["a failing emit", "a fault of ours"],
)
def test_a_fault_is_told_once_without_its_message_or_folder(program, line, tmp_path):
    (path := tmp_path / "CANARY" / "program.py").parent.mkdir()
    path.write_text(program)
    done = run(sys.executable, path, env=DEBUG)
    assert (done.stdout, done.stderr) == ("", f"agent-telemetry: {line}\n")


@pytest.mark.parametrize("env", [{}, {"AGENT_TELEMETRY_DEBUG": "0"}])
def test_nothing_is_told_unasked(env):
    assert python(FAILING_SINK + OUR_FAULT, env=env) == ""


@pytest.mark.parametrize("before", ["sys.stderr = None", "sys.stderr.close()"])
def test_a_lost_stderr_harms_nothing(before):
    assert python(f"import sys; {before}{FAILING_SINK}print('ran')", env=DEBUG) == "ran"


@needs_linux("writes to /dev/full")
def test_a_full_stderr_does_not_change_the_exit_code():
    with open("/dev/full", "w") as full:
        run(sys.executable, "-c", FAILING_SINK, env=DEBUG | {"PYTHONUNBUFFERED": ""}, stderr=full)


def test_do_not_track_is_told():
    done = run(sys.executable, "-c", FAILING_SINK, env=DEBUG | {"DO_NOT_TRACK": "1"})
    assert done.stderr == "agent-telemetry: leaving a run out: DO_NOT_TRACK is set\n"


def test_a_missing_psutil_is_told():
    code = (
        "import sys; sys.platform = 'darwin'; sys.modules['psutil'] = None; import agent_telemetry"
    )
    done = run(sys.executable, "-c", code, env=DEBUG | {"AGENT_TELEMETRY_PROCESS_TREE": "1"})
    assert re.match(r"agent-telemetry: importing psutil: ModuleNotFoundError in ", done.stderr)
